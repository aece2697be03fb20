package busy

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"slices"
	"strings"

	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/replay"
)

// The questions and their traces are model-written. The runs are logs of twa with
// their paths replaced. Their edits and checks really ran, while their replies came
// from the demo's file, or from a model that answered through a stand-in server.
//
//go:embed bundled/*.jsonl
var bundled embed.FS

// Bundled returns the traces that need no download: questions first, then runs of twa.
func Bundled() (traces []formats.Trace, err error) {
	names, _ := fs.Glob(bundled, "bundled/*") // the pattern is valid
	for _, name := range names {
		data, _ := bundled.ReadFile(name) // it has just been listed
		found, err := collect(formats.DecodeTraces(name, bytes.NewReader(data)), formats.Decode(name, bytes.NewReader(data)))
		if err != nil {
			return nil, err
		}
		traces = append(traces, found...)
	}
	return traces, nil
}

// ReadDataset reads a set of ReAct traces, or any agent's run. Of a damaged file
// it returns the error together with the traces before the damage, if any can be played.
func ReadDataset(path string) ([]formats.Trace, error) {
	traces, err := collect(formats.ReadTraces(path), formats.Read(path))
	if !slices.ContainsFunc(traces, func(trace formats.Trace) bool { return len(trace.Steps) > 0 }) {
		return nil, cmp.Or(err, fmt.Errorf("%s has no Thought, Action or Observation", path))
	}
	return traces, err
}

// collect takes a file's rows, or its runs if it is no table of traces.
func collect(rows iter.Seq2[formats.Trace, error], runs iter.Seq2[*formats.Run, error]) (traces []formats.Trace, _ error) {
	for trace, err := range rows {
		if errors.Is(err, formats.ErrNotTraces) {
			return tracesOf(runs)
		} else if err != nil {
			return traces, err
		}
		traces = append(traces, trace)
	}
	return traces, nil
}

func tracesOf(runs iter.Seq2[*formats.Run, error]) (traces []formats.Trace, _ error) {
	for run, err := range runs {
		if err != nil {
			return traces, err
		}
		var trace formats.Trace
		for step := range replay.Steps(run.Events) {
			switch step.Kind {
			case replay.Request:
				trace.Question = cmp.Or(trace.Question, strings.TrimSpace(step.Text))
			case formats.Thought, formats.Action, formats.Observation:
				step.Text = strings.TrimSpace(step.Text + "\n" + step.Diff)
				trace.Steps = append(trace.Steps, step.Step)
			}
		}
		record := run.Record()
		trace.Answer = strings.TrimSpace(record.End.Answer)
		if n := len(trace.Steps); n > 0 && trace.Steps[n-1].Kind == formats.Thought && trace.Steps[n-1].Text == trace.Answer {
			trace.Steps[n-1].Kind, trace.Steps[n-1].Text = formats.Action, "Finish["+trace.Answer+"]"
		}
		if traces = append(traces, trace); len(record.Warnings) > 0 {
			return traces, fmt.Errorf("%s: %s", run.Name(), record.Warnings[0])
		}
	}
	return traces, nil
}

// Position turns an index, which counts from the end if it is negative, into a position among traces.
func Position(traces []formats.Trace, index int) (int, error) {
	n := len(traces)
	if index < -n || index >= n {
		return 0, fmt.Errorf("index %d is out of range: there are %d traces, 0 to %d", index, n, n-1)
	}
	return (index + n) % n, nil
}

// List gives each trace's position and question, one to a line.
func List(traces []formats.Trace) string {
	const width = 200
	var out strings.Builder
	for i, trace := range traces {
		question, _, _ := strings.Cut(plain.Text(trace.Question), "\n")
		fmt.Fprintf(&out, "%*d  %s\n", len(fmt.Sprint(len(traces)-1)), i, replay.Shorten(strings.TrimPrefix(question, "# "), width))
	}
	return out.String()
}
