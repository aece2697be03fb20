package formats

import (
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/compress"

	"twa/internal/base/testenv"
	"twa/internal/runlog"
)

func TestParseSteps(t *testing.T) {
	for text, want := range map[string]string{
		"Thought 1: a\nAction 1: Search[b]\nObservation 1: c\nThought 2: d":    "T1 a|A1 Search[b]|O1 c|T2 d",
		"Thought: a\nAction: b\nObservation: c\nAction: d\nThought: e":         "T1 a|A1 b|O1 c|A2 d|T3 e",
		"Question: q Thought 1: a":                                             "T1 a",
		"Thought 1:\nAction 1: b":                                              "T1 |A1 b",
		"Thought 1: a\r\n\r\nb\r\n  Action 7 : c":                              "T1 a\n\nb|A7 c",
		"Observation 1: the film Last Action 2: Hero\nThought 2: Action: none": "O1 the film Last Action 2: Hero|T2 Action: none",
		"Afterthought: a\nthought 1: b":                                        "",
	} {
		var got []string
		for _, step := range ParseSteps(text) {
			got = append(got, fmt.Sprintf("%.1s%d %s", step.Kind, step.Number, step.Text))
		}
		if strings.Join(got, "|") != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}

func TestCallOfAStep(t *testing.T) {
	for text, want := range map[string][2]string{
		"Search[a [b] c] and so on": {"Search", "a [b] c"},
		"finish[]":                  {"finish", ""},
		"I will look at [2]":        {"", "I will look at [2]"},
		"Search[a":                  {"", "Search[a"},
		"":                          {"", ""},
	} {
		if name, argument := (Step{Text: text}).Call(); [2]string{name, argument} != want {
			t.Errorf("%q: got %q and %q", text, name, argument)
		}
	}
}

func parquetTable(t testing.TB, codec compress.Codec) string {
	t.Helper()
	type row struct {
		ID       int64   `parquet:"id"`
		Question string  `parquet:"question"`
		Answer   string  `parquet:"correct_answer"`
		Trace    *string `parquet:"trajectory,optional"`
	}
	var file strings.Builder
	rows := []row{{7, " Why?", "So", new("Action 1: Finish[so]")}, {8, "How?", "Thus", nil}}
	if err := parquet.Write(&file, rows, parquet.Compression(codec), parquet.MaxRowsPerRowGroup(1)); err != nil {
		t.Fatal(err)
	}
	return file.String()
}

func TestRowsKeepTheirPositionsInEveryContainer(t *testing.T) {
	const one, two = `{"question":" Why?","correct_answer":"So","trajectory":"Action 1: Finish[so]"}`, `{"question":"How?","correct_answer":"Thus"}`
	want := []Trace{{"Why?", "So", []Step{{Action, 1, "Finish[so]"}}}, {"How?", "Thus", nil}}
	files := map[string]string{
		"array": "[" + one + ",\n" + two + "]", "lines": one + "\n\n" + two + "\n",
		"snappy": parquetTable(t, &parquet.Snappy), "zstd": parquetTable(t, &parquet.Zstd), "gzipped": zipped(parquetTable(t, nil)),
	}
	dir := testenv.Dir(t, files)
	for name := range files {
		var got []Trace
		for trace, err := range ReadTraces(filepath.Join(dir, name)) {
			if err != nil {
				t.Fatal(err)
			}
			got = append(got, trace)
		}
		if !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestTracesEndWithTheirFault(t *testing.T) {
	last := func(text string) (err error) {
		for _, fault := range DecodeTraces("file", strings.NewReader(text)) {
			err = fault
		}
		return err
	}
	if err := last(samples(t)["atif.json"]); !errors.Is(err, ErrNotTraces) {
		t.Errorf("an agent's run: %v", err)
	}
	if err := last(`[{"output":"Thought: a"}`); !errors.Is(err, runlog.ErrCutOff) {
		t.Errorf("a list without its end: %v", err)
	}
	if err := last(parquetTable(t, nil)[:200]); err == nil || !strings.Contains(err.Error(), "damaged Parquet") {
		t.Errorf("half a table: %v", err)
	}
}
