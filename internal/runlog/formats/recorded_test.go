package formats_test

import (
	"math"
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
)

// The figures were summed from the files' own fields by a program that shares no code with the readers.
func TestPublishedRunsHaveTheirRecordedTotals(t *testing.T) {
	type totals struct{ runs, calls, input, output, cached, priced, hundredthsOfCents int }
	for set, want := range map[string]totals{
		"atif":           {6, 86, 1431188, 39296, 1326175, 6, 26050},
		"claude-code":    {20, 672, 44182373, 1149676, 42169659, 0, 0},
		"codex":          {22, 307, 12437769, 174807, 10564224, 0, 0},
		"mini-swe-agent": {87, 2826, 43998834, 948819, 37222940, 87, 307400},
		"openhands":      {2, 97, 2738620, 19957, 2624742, 2, 18546},
		"swe-agent":      {2, 23, 122612, 1369, 0, 2, 12672},
	} {
		t.Run(set, func(t *testing.T) {
			files, err := formats.Finder{}.Find(filepath.Join(testenv.Data(t, "traces"), set))
			if err != nil {
				t.Fatal(err)
			}
			var got totals
			var usd float64
			for _, path := range files {
				record := checkCalls(t, path)
				got.runs++
				got.calls += record.Calls
				got.input += record.Usage.Input()
				got.output += record.Usage.Output
				got.cached += record.Usage.CacheRead
				if cost := record.Cost(); cost != nil {
					got.priced++
					usd += *cost
				}
			}
			if got.hundredthsOfCents = int(math.Round(usd * 1e4)); got != want {
				t.Errorf("got %+v, want %+v", got, want)
			}
		})
	}
}

// checkCalls keeps a file's stated totals from hiding a call that was lost or counted twice.
func checkCalls(t *testing.T, path string) (record formats.Record) {
	t.Helper()
	for run, err := range formats.Read(path) {
		if err != nil {
			t.Fatal(err)
		}
		var sum runlog.Summary
		asked := 0
		for event := range run.Events {
			if sum.Apply(event); event.Type == runlog.TypeReply {
				asked += len(event.Message.Calls)
			}
		}
		record = run.Record()
		if run.Format == formats.SWEAgent && sum.Usage == (model.Usage{}) {
			sum.Usage = record.Usage
		}
		if sum.Calls != record.Calls || sum.Usage != record.Usage || asked-sum.ToolCalls > 1 || record.Start.Task == "" || record.Warnings != nil {
			t.Errorf("%s: %d calls with %+v, but %d with %+v are stated; %d of %d tool calls answered; warnings %q",
				path, sum.Calls, sum.Usage, record.Calls, record.Usage, sum.ToolCalls, asked, record.Warnings)
		}
	}
	return record
}

func TestPublishedTracesAreAllWhole(t *testing.T) {
	rows := 0
	for trace, err := range formats.ReadTraces(filepath.Join(testenv.Data(t, "react"), "fireact-hotpotqa.json")) {
		if err != nil {
			t.Fatal(err)
		}
		if trace.Question == "" || trace.Answer == "" || len(trace.Steps) < 2 {
			t.Errorf("row %d: %+v", rows, trace)
		}
		rows++
	}
	if rows != 500 {
		t.Errorf("%d rows, want 500", rows)
	}
}
