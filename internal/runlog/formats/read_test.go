package formats

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/runlog"
)

func samples(t testing.TB) map[string]string {
	t.Helper()
	texts := map[string]string{}
	for _, path := range list("testdata/runs", "") {
		texts[filepath.Base(path)] = testenv.Read(t, path)
	}
	return texts
}

// retell writes out all that a file gives.
func retell(content string) string {
	var out strings.Builder
	for run, err := range Decode("file", strings.NewReader(content)) {
		if err != nil {
			return err.Error()
		}
		fmt.Fprintf(&out, "%s is %s\n", run.Name(), run.Format)
		for event := range run.Events {
			fmt.Fprintln(&out, " ", strings.Join(strings.Fields(fmt.Sprint(event.Conversation, " ", event.Type, " ", gist(event))), " "))
		}
		r := run.Record()
		fmt.Fprintf(&out, "  = %s %s, task %q of %q: %d calls, %+v, cost %s, %s, warnings %q\n",
			r.Start.Agent, r.Start.Model, r.Start.TaskID, r.Benchmark, r.Calls, cacheTokens(r.Usage), amount(r.Cost()), r.Duration(), r.Warnings)
	}
	return out.String()
}

func amount(usd *float64) string {
	if usd == nil {
		return "unknown"
	}
	return fmt.Sprint(*usd)
}

func gist(e runlog.Event) string {
	switch e.Type {
	case runlog.TypeStart:
		return fmt.Sprintf("%q", e.Start.Task)
	case runlog.TypeOpen:
		return fmt.Sprintf("%q, %d tools", e.Open.System, len(e.Open.Tools))
	case runlog.TypeSpend:
		return fmt.Sprint(e.Spend.Model, " in=", e.Spend.Usage.Input(), " out=", e.Spend.Usage.Output, " cost=", amount(e.Spend.CostUSD), " failed=", e.Spend.Failed)
	case runlog.TypeMessage, runlog.TypeReply:
		return fmt.Sprintf("%q, %d calls", e.Message.Text, len(e.Message.Calls))
	case runlog.TypeCall:
		return e.Call.Name + " " + string(e.Call.Args)
	case runlog.TypeResult:
		return fmt.Sprintf("%s %q error=%t diff=%q", e.Message.Tool, e.Message.Text, e.Message.IsError, e.Outcome.Diff)
	case runlog.TypeEnd:
		return fmt.Sprintf("{%q %q %q}", e.End.Stop, e.End.Answer, e.End.Reason)
	default:
		return ""
	}
}

func zipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return out.String()
}

func TestEachFormatBecomesEvents(t *testing.T) {
	for name, text := range samples(t) {
		t.Run(name, func(t *testing.T) {
			want := retell(text)
			testenv.Golden(t, "events/"+name+".txt", want)
			for form, text := range map[string]string{
				"gzip": zipped(text), "a byte order mark": "\uFEFF" + text,
				"CRLF": strings.ReplaceAll(text, "\n", "\r\n"), "no last newline": strings.TrimSpace(text),
			} {
				if got := retell(text); got != want {
					t.Errorf("with %s:\n%s\nwant\n%s", form, got, want)
				}
			}
		})
	}
}

func TestAFileThatIsCutOffGivesWhatItHoldsWithAWarning(t *testing.T) {
	for name, text := range samples(t) {
		whole := strings.TrimSpace(text)
		for size := len(whole) * 4 / 5; size < len(whole); size += 3 {
			if strings.HasSuffix(name, ".jsonl") && (whole[size] == '\n' || whole[size-1] == '\n') {
				continue // a log that ends with a line is whole
			}
			if got := retell(whole[:size]); !strings.Contains(got, runlog.ErrCutOff.Error()) {
				t.Fatalf("%s, cut at %d:\n%s", name, size, got)
			}
		}
		if got := retell(whole[:len(whole)-2]); !strings.Contains(got, "main reply") {
			t.Errorf("%s loses its replies with its end:\n%s", name, got)
		}
		if short := zipped(text); !strings.Contains(retell(short[:len(short)-20]), runlog.ErrCutOff.Error()) {
			t.Errorf("%s, gzipped and cut:\n%s", name, retell(short[:len(short)-20]))
		}
	}
}

func TestADamagedLineLosesOnlyItself(t *testing.T) {
	text := samples(t)["codex.jsonl"]
	got := retell(strings.Replace(text, "\n", "\n{\"type\":\"resp\n", 1))
	if want := strings.Replace(retell(text), "warnings []", `warnings ["line 2 is not JSON, and was left out"]`, 1); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestAnEmptyKeyIsNotTheTopOfADocument(t *testing.T) {
	text := samples(t)["mini-2.traj.json"]
	if got, want := retell(strings.Replace(text, "{", `{"":[{"role":"user","content":"stray"}],`, 1)), retell(text); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOtherFilesAreUnknown(t *testing.T) {
	for _, text := range []string{"", " \n", "notes", "{}", "[]", "[1]", `{"type":"user"}`, `{"model":"a","llm_calls":1}`, "\x00\x01", zipped("notes")} {
		for _, err := range Decode("file", strings.NewReader(text)) {
			if !errors.Is(err, ErrUnknown) || !strings.HasPrefix(err.Error(), "file: ") {
				t.Errorf("%q: %v", text, err)
			}
		}
	}
}

func TestAFormatShowsAfterALongFirstValue(t *testing.T) {
	text := strings.Replace(samples(t)["mini-2.traj.json"], `{"info":{`, `{"info":{"notes":"`+strings.Repeat("x", 4*shortHead)+`",`, 1)
	if got := retell(text); !strings.Contains(got, "is mini-swe-agent") {
		t.Error(got)
	}
}

func TestOwnTrajectoryReadsBackWithItsTotals(t *testing.T) {
	want, log := logOf(recoveringRun(), nil)
	var file bytes.Buffer
	if err := WriteTrajectory(&file, "", want, log); err != nil {
		t.Fatal(err)
	}
	for run, err := range Decode("file", &file) {
		if err != nil {
			t.Fatal(err)
		}
		if got := run.Record(); got.Calls != want.Calls || got.Usage != want.Usage || got.End != want.End || got.CostUSD != 0.300001 {
			t.Errorf("got %+v\nwant %+v", got.Summary, want)
		}
	}
}

// repeated reads as a piece so many times, and takes no memory for it.
func repeated(piece string, times int) io.Reader {
	readers := make([]io.Reader, times)
	for i := range readers {
		readers[i] = strings.NewReader(piece)
	}
	return io.MultiReader(readers...)
}

func TestMemoryDoesNotGrowWithTheFile(t *testing.T) {
	const steps, limit = 400, 4 << 20
	text := strings.Repeat("x", 32<<10) // 13 MB in all
	for format, parts := range map[Format][3]string{
		Mini:       {`{"info":{"mini_version":"1"},"messages":[`, `{"role":"assistant","content":"%s"},`, `{}]}`},
		Trajectory: {`{"info":{"run_id":"a"},"messages":[`, `{"role":"assistant","content":"%s"},`, `{}]}`},
		SWEAgent:   {`{"trajectory":[],"history":[`, `{"role":"assistant","content":"%s"},`, `{}]}`},
		OpenHands:  {`{"history":[`, `{"source":"agent","action":"message","args":{"content":"%s"}},`, `{}]}`},
		ATIF:       {`{"schema_version":"ATIF-v1.7","steps":[`, `{"source":"agent","message":"%s"},`, `{"source":"user"}]}`},
		ClaudeCode: {"", `{"type":"assistant","sessionId":"a","message":{"content":"%s"}}` + "\n", ""},
		Codex: {"", `{"type":"response_item","payload":{"type":"message","content":"%s"}}` + "\n" +
			`{"type":"event_msg","payload":{"type":"token_count","info":{"last_token_usage":{"input_tokens":1}}}}` + "\n", ""},
	} {
		file := io.MultiReader(strings.NewReader(parts[0]), repeated(fmt.Sprintf(parts[1], text), steps), strings.NewReader(parts[2]))
		before, replies := heapInUse(), 0
		for run, err := range Decode("file", file) {
			if err != nil || run.Format != format {
				t.Fatalf("%s: %v, %v", format, run, err)
			}
			for event := range run.Events {
				if event.Type != runlog.TypeReply {
					continue
				}
				if replies++; replies%100 == 1 && heapInUse()-before > limit {
					t.Fatalf("%s: %d bytes in use at reply %d", format, heapInUse()-before, replies)
				}
			}
		}
		if replies != steps {
			t.Errorf("%s: %d replies", format, replies)
		}
	}
}

func heapInUse() int {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int(stats.HeapAlloc)
}
