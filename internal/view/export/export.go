// Package export writes a run for other programs, with its secrets removed.
package export

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"os"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/secret"
)

// Format is a kind of file that a run can be written as.
type Format struct {
	Name   string
	Ending string // of a file's name
	Lines  bool   // one file can hold many runs
	Write  func(io.Writer, *Run) error
}

// Formats lists them. The first whose ending fits a file's name is the one that it suggests.
func Formats() []Format {
	return []Format{
		{"chat", ".jsonl", true, writeChat},
		{"traj", ".traj.json", false, writeTrajectory},
		{"atif", ".json", false, writeATIF},
	}
}

// Run is a run without its secrets. Formats state the outcome before the
// messages, so it is kept in a temporary file that can be read more than once.
type Run struct {
	formats.Record

	// VerifiedOnly leaves out the conversations whose work was thrown away.
	VerifiedOnly bool

	name   string
	spool  *os.File
	counts map[runlog.Type]int
}

// Load reads a run, and removes the known secrets and all that looks like one.
func Load(source *formats.Run, known *secret.Masker) (*Run, error) {
	secrets := cmp.Or(known, secret.New()).Strict()
	spool, err := os.CreateTemp("", "twa-export-*")
	if err != nil {
		return nil, err
	}
	run := &Run{name: secrets.Mask(formats.Title(source.Path)), spool: spool, counts: map[runlog.Type]int{}}
	if err := errors.Join(os.Remove(spool.Name()), run.fill(source, secrets)); err != nil {
		return nil, errors.Join(err, run.Close())
	}
	run.Benchmark = cmp.Or(run.Benchmark, benchmarkOf(run.Start.TaskID, run.Start.Workspace, run.name))
	if run.Grade != nil {
		run.Benchmark = cmp.Or(run.Benchmark, "twa bench")
	}
	return run, nil
}

func (r *Run) fill(source *formats.Run, secrets *secret.Masker) error {
	out := bufio.NewWriter(r.spool)
	for event := range source.Events {
		r.counts[event.Type]++
		if event.Message != nil && event.Message.Native != nil { // no format has a place for signed reasoning
			event.Message = new(*event.Message)
			event.Message.Native = nil
		}
		line, err := compact(event)
		if err != nil {
			return err
		}
		if _, err := out.WriteString(secrets.MaskJSON(line)); err != nil {
			return err
		}
	}
	r.Record = source.Record()
	record, err := compact(r.Record)
	if err != nil {
		return err
	}
	return errors.Join(out.Flush(), json.Unmarshal([]byte(secrets.MaskJSON(record)), &r.Record))
}

// Close frees the temporary file.
func (r *Run) Close() error { return r.spool.Close() }

// Verified reports whether the change is known to work: by a benchmark's own
// tests if they ran, else by twa's gate, unless the user took a turn back.
func (r *Run) Verified() bool {
	if r.Resolved != nil {
		return *r.Resolved
	}
	return r.End.Stop.Done() && r.Verdict() == runlog.Passed && r.counts[runlog.TypeUndo] == 0
}

// Takes reports whether the run has anything to write in this format. A log that a proxy kept has only the bill.
func (f Format) Takes(run *Run) bool {
	return run.counts[runlog.TypeReply] > 0 || !f.Lines && run.counts[runlog.TypeMessage] > 0
}

func (r *Run) events() iter.Seq2[runlog.Event, error] {
	return runlog.Read(io.NewSectionReader(r.spool, 0, 1<<62))
}

// outcome is how a run ended. No field is ever null, since loaders of data sets
// take a column's type from its first rows.
type outcome struct {
	TaskID     string `json:"task_id"`
	Benchmark  string `json:"benchmark"` // empty unless the task is from one
	ExitStatus string `json:"exit_status"`
	Verdict    string `json:"verdict"`
	Verified   bool   `json:"verified"`
}

func (r *Run) outcome() outcome {
	return outcome{r.Start.TaskID, r.Benchmark, formats.ExitStatus(r.End.Stop), string(r.Verdict()), r.Verified()}
}

var (
	sweBenchID = lazy.Regexp(`[\w.-]+__[\w.-]+-\d+\b`)
	ownTaskID  = lazy.Regexp(`\btask_\d{3}_\w+`)
)

// benchmarkOf knows a benchmark by the shape of its tasks' ids, which harnesses put in names and paths.
func benchmarkOf(names ...string) string {
	for _, name := range names {
		switch {
		case sweBenchID().MatchString(name):
			return "SWE-bench"
		case ownTaskID().MatchString(name):
			return "twa"
		}
	}
	return ""
}

func writeTrajectory(w io.Writer, run *Run) error {
	summary := run.Summary
	summary.End.Answer = cmp.Or(summary.End.Answer, run.Patch)
	return formats.WriteTrajectory(w, "", summary, run.events())
}

// toolDefinition is a tool as Chat Completions describes it.
type toolDefinition struct {
	Type     string `json:"type"`
	Function struct {
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
	} `json:"function"`
}

func definitions(tools []model.Tool) []toolDefinition {
	list := make([]toolDefinition, len(tools))
	for i, tool := range tools {
		list[i].Type = "function"
		list[i].Function.Name, list[i].Function.Description, list[i].Function.Parameters = tool.Name, tool.Description, tool.Schema
	}
	return list
}

// compact is a value as one line of JSON.
func compact(value any) (string, error) {
	var line strings.Builder
	err := rawjson.NewEncoder(&line).Encode(value)
	return line.String(), err
}
