// Package formats is the border between twa's run log and other programs' files.
// It reads any agent's run as events, and writes events as the files that others read.
package formats

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/tidwall/gjson"

	"twa/internal/host/disk"
	"twa/internal/runlog"
)

// ErrUnknown marks a file that holds no run in any format that twa reads.
var ErrUnknown = errors.New("not a run in a known format")

// Format names a kind of file.
type Format string

// The formats that can be read.
const (
	Log        Format = "twa"
	Trajectory Format = "token-wise-agent"
	Mini       Format = "mini-swe-agent"
	SWEAgent   Format = "swe-agent"
	OpenHands  Format = "openhands"
	ClaudeCode Format = "claude-code"
	Codex      Format = "codex"
	ATIF       Format = "atif"
	ReAct      Format = "react"
)

// A parser reads one run, and no further than its end.
type parser func(in *input, out *builder) error

// detect goes by the first JSON value, of which head may be only the start.
func detect(head gjson.Result) (Format, parser) {
	for _, f := range []struct {
		format  Format
		matches func(gjson.Result) bool
		parse   parser
	}{
		{Log, isLog, readLog},
		{Codex, isCodex, readCodex},
		{ClaudeCode, isClaudeCode, readClaudeCode},
		{ATIF, isATIF, readATIF},
		{ReAct, isReAct, readReAct},
		{SWEAgent, isSWEAgent, readSWEAgent},
		{OpenHands, isOpenHands, readOpenHands},
		{Trajectory, isTrajectory, readTrajectory},
		{Mini, isMini, readMini},
	} {
		if f.matches(head) {
			return f.format, f.parse
		}
	}
	return "", nil
}

// Record is what a file says of a run as a whole.
type Record struct {
	// Summary has the file's own totals where it states any, since some
	// formats record usage or cost for the run and not for each call.
	runlog.Summary

	Benchmark string   // the data set that the task is from, if that is known
	Resolved  *bool    // a benchmark's own judgement
	Patch     string   // the whole change
	Warnings  []string // how the file is damaged
	Empty     bool     // it gave no event
}

// Run is one run of a file that is being read.
type Run struct {
	Path   string
	Index  int // among the runs of the file, from 0
	Format Format
	// History, if set before the run is read, leaves out what it has copied from a run that had the same set.
	History *Seen

	in      *input
	parse   parser
	out     *builder // nil until the run is read
	stopped bool
}

// Name tells the run from the others of its file.
func (r *Run) Name() string {
	if r.Index == 0 {
		return r.Path
	}
	return fmt.Sprintf("%s#%d", r.Path, r.Index)
}

// Events streams the run, in the order in which twa would have logged it. It
// works once, before the next run is taken; to leave it early is to leave the
// file. A damaged run gives what it holds, and Record says what is wrong.
func (r *Run) Events(yield func(runlog.Event) bool) {
	if r.out != nil {
		return
	}
	r.out = newBuilder(r.Format, yield)
	r.out.history = r.History
	err := r.parse(r.in, r.out)
	r.stopped = err != nil || r.out.stopped
	r.out.finish(err)
}

// Record sums the run up, reading it first if Events has not.
func (r *Run) Record() Record {
	r.Events(func(runlog.Event) bool { return true })
	return r.out.record
}

// Read yields the runs in the file at path, which may be gzipped. Most files
// hold one. Memory does not grow with a file's length.
func Read(path string) iter.Seq2[*Run, error] {
	return fromFile(path, Decode)
}

// Decode is Read for the content of a file.
func Decode(name string, r io.Reader) iter.Seq2[*Run, error] {
	return func(yield func(*Run, error) bool) {
		in, err := openInput(r)
		if err != nil {
			yield(nil, fmt.Errorf("%s: %w", name, err))
			return
		}
		defer in.close()
		for index := 0; index == 0 || in.more(); index++ {
			run := &Run{Path: name, Index: index, Format: in.format, in: in, parse: in.parse}
			if !yield(run, nil) {
				return
			}
			if run.Record(); run.stopped {
				return
			}
		}
	}
}

func fromFile[T any](path string, decode func(string, io.Reader) iter.Seq2[T, error]) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		file, err := disk.OpenInput(path)
		if err != nil {
			var none T
			yield(none, err)
			return
		}
		defer file.Close()
		decode(path, file)(yield)
	}
}
