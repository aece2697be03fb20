package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/host/disk"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/report"
)

const runsHelp = "RUN is a file, a folder, a run id or a log's id, and by default the last run. A file may be gzipped, and may " +
	"come from twa, token-wise-agent, mini-swe-agent, SWE-agent, OpenHands, Claude Code, Codex, Harbor or a ReAct data set."

// recordedRuns reads files of runs, and tells the user of those that are unknown or damaged.
type recordedRuns struct {
	files   []string
	stderr  io.Writer
	used    int
	skipped []report.Skipped
	bills   map[folderBill]origin
	// replaceable are the formats that the command writes.
	replaceable []formats.Format
}

// folderBill is shared by the records of one run, such as the log and the trajectory that a benchmark keeps side by side.
type folderBill struct {
	folder               string
	calls, input, output int
}

type origin struct {
	path   string
	format formats.Format
}

// findRuns refuses an output that would take the place of a run.
func findRuns(cmd *cobra.Command, folders config.Folders, names []string, output string, replaceable ...formats.Format) (*recordedRuns, error) {
	files, err := formats.Finder{Logs: runlog.Folder(folders.Runs()), Trajectories: folders.Trajectories}.Find(names...)
	if err != nil {
		return nil, err
	}
	runs := &recordedRuns{files: files, stderr: cmd.ErrOrStderr(), bills: map[folderBill]origin{}, replaceable: replaceable}
	return runs, runs.protect(output)
}

// protect lets an output replace a run only if it may be an earlier export, and is not to be read.
// A pattern such as "--html *.jsonl" takes its first run for the output.
func (r *recordedRuns) protect(output string) error {
	target, err := os.Stat(output)
	if err != nil || !target.Mode().IsRegular() {
		return nil
	}
	isInput := slices.ContainsFunc(r.files, func(path string) bool {
		info, err := os.Stat(path)
		return err == nil && os.SameFile(info, target)
	})
	for run, err := range formats.Read(output) {
		switch {
		case err != nil:
		case isInput:
			return usageErrorf("%s is one of the runs to be read: name another output", output)
		case slices.Contains(r.replaceable, run.Format):
			return nil
		default:
			return usageErrorf("%s holds a run: name another output", output)
		}
	}
	return nil
}

func (r *recordedRuns) all(ctx context.Context) iter.Seq[*formats.Run] {
	return func(yield func(*formats.Run) bool) {
		for _, path := range r.files {
			if !r.each(ctx, path, yield) {
				return
			}
		}
	}
}

func (r *recordedRuns) each(ctx context.Context, path string, yield func(*formats.Run) bool) bool {
	file, err := disk.OpenInput(path)
	if err != nil {
		r.skip(path, errors.Unwrap(err).Error())
		return true
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { _ = file.Close() })() // Ctrl+C need not wait for the end of a long log
	for run, err := range formats.Decode(path, file) {
		if ctx.Err() != nil || err == nil && !yield(run) {
			return false
		}
		if err != nil {
			r.skip(path, strings.TrimPrefix(err.Error(), path+": "))
		}
	}
	return true
}

// usable reports, once a run has been read, whether it held anything new.
func (r *recordedRuns) usable(run *formats.Run) bool {
	record := run.Record()
	if record.Empty {
		r.skip(run.Name(), strings.Join(append(record.Warnings, "it holds no messages"), "; "))
		return false
	}
	if run.Index == 0 && !record.Usage.Zero() {
		bill := folderBill{filepath.Dir(run.Path), record.Calls, record.Usage.Input(), record.Usage.Output}
		if first, seen := r.bills[bill]; !seen {
			r.bills[bill] = origin{run.Path, run.Format}
		} else if first.format != run.Format {
			r.skip(run.Path, "it is the same run as "+filepath.Base(first.path))
			return false
		}
	}
	for _, warning := range record.Warnings {
		r.warn(run.Name() + ": " + warning)
	}
	r.used++
	return true
}

func (r *recordedRuns) skip(path, reason string) {
	r.warn("skipped " + path + ": " + reason)
	r.skipped = append(r.skipped, report.Skipped{Path: path, Reason: reason})
}

func (r *recordedRuns) err(ctx context.Context) error {
	if ctx.Err() == nil && r.used == 0 {
		return errors.New("found no run that twa can read")
	}
	return ctx.Err()
}

func (r *recordedRuns) warn(text string) { fmt.Fprintln(r.stderr, "twa:", plain.Visible(text)) }
