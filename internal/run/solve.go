package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/base/lists"
	"twa/internal/host/commit"
	"twa/internal/host/disk"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
)

// Job is a one-shot run.
type Job struct {
	Options

	// Task may be empty in a resumed run, and is otherwise added to the task that it had.
	Task string

	// Commit commits twa's own change once the run is done.
	Commit bool

	// OutputDir gets METRICS.json and SUBMISSION.json, which otherwise go into the workspace.
	OutputDir string

	// Trajectory, if set, is the path of the .traj.json to write.
	Trajectory string
}

// Result is what came of a Job.
type Result struct {
	runlog.Summary

	// Accepted says that the run is done and verified as far as the settings require.
	Accepted bool

	Log    string // the path of the run log
	Commit string // the id of the commit, if one was made
}

// Solve runs a job to its end. However the run ends, the Result says so and its
// files are written. An error means that it could not start, in which case
// Result.Log is empty, or that something could not be saved afterwards.
func Solve(ctx context.Context, job Job) (Result, error) {
	ctx, release := withinTimeLimit(ctx, job.Settings.TimeLimit)
	defer release()
	method, err := job.method()
	if err != nil {
		return Result{}, SetupError{err}
	}
	start := runlog.Start{Task: job.Task}
	if method.Name != strategy.Default {
		start.Strategy, start.Plan = method.Name, job.Settings.Plan
	}
	if job.Resume != nil {
		start.Task = job.Resume.Start.Task
	}
	s, err := open(ctx, job.Options, start, job.ownPaths()...)
	if err != nil {
		return Result{}, err
	}
	outputDir := cmp.Or(job.OutputDir, s.Workspace.Root())
	if err = job.prepare(ctx, s.Workspace.Root(), outputDir); err == nil {
		err = s.clearResults(outputDir, job.Trajectory)
	}
	if err != nil {
		return Result{}, errors.Join(SetupError{err}, s.discard(job.Options))
	}
	others, err := s.connectOthers(ctx, method.Models)
	if err != nil {
		return Result{}, errors.Join(err, s.discard(job.Options))
	}

	result := Result{Log: s.logPath}
	t, err := s.beginTurn(ctx, brief.Paragraphs(start.Task, job.addition()))
	switch {
	case err != nil:
		s.end(agent.Ending(ctx, err))
	case job.Resume != nil && start.Strategy == "":
		t.finish(ctx, t.resume(ctx, method, job.Task))
	default:
		t.finish(ctx, method.Run(ctx, t.kit(others)))
	}
	result.Accepted = s.summary.End.Stop.Done() && (s.summary.Verdict() == runlog.Passed || !job.Settings.RequireVerified)

	var commitErr error
	if job.Commit && result.Accepted {
		result.Commit, commitErr = t.commit(context.WithoutCancel(ctx))
	}
	closeErr := s.Close()
	result.Summary = s.summary
	return result, errors.Join(commitErr, closeErr, job.save(result, outputDir))
}

func (job Job) addition() string {
	if job.Resume == nil {
		return ""
	}
	return job.Task
}

func (job Job) ownPaths() (paths []string) {
	for _, path := range []string{job.OutputDir, job.Trajectory} {
		if absolute, err := filepath.Abs(path); path != "" && err == nil {
			paths = append(paths, absolute)
		}
	}
	return paths
}

// prepare finds out, before anything is paid for, whether the outcome can be kept.
func (job Job) prepare(ctx context.Context, root, outputDir string) error {
	if job.Commit {
		if err := commit.Check(ctx, root); err != nil {
			return fmt.Errorf("--commit: %w", err)
		}
	}
	if err := makeWritable(outputDir, 0o777); err != nil {
		return fmt.Errorf("%w; choose another place for %s with --output-dir", err, formats.MetricsFile)
	}
	switch info, err := os.Stat(job.Trajectory); {
	case job.Trajectory == "":
	case err == nil && info.IsDir():
		return fmt.Errorf("the trajectory's path %s is a folder", job.Trajectory)
	case err != nil: // what exists may be a device, such as /dev/stdout
		if err := makeWritable(filepath.Dir(job.Trajectory), 0o700); err != nil {
			return fmt.Errorf("%w; choose another place for the trajectory with --traj-output", err)
		}
	}
	return nil
}

// clearResults makes room for the run's results. A file of the user's own that
// has one of their names is copied first, since undo does not cover those names.
func (s *Session) clearResults(dir, trajectory string) error {
	foreign := formats.ForeignResults(dir)
	if formats.IsForeignTrajectory(trajectory) {
		foreign = append(foreign, trajectory)
	}
	for _, path := range foreign {
		kept := filepath.Join(s.settings.Folders.State, "replaced", s.summary.Start.ID+"-"+filepath.Base(path))
		flag := "--output-dir"
		if path == trajectory {
			flag = "Another --traj-output"
		}
		data, err := os.ReadFile(path)
		if err == nil {
			err = formats.Save(kept, func(w io.Writer) error { _, err := w.Write(data); return err })
		}
		if err != nil {
			return fmt.Errorf("%w; choose another place for twa's results with --output-dir", err)
		}
		s.notice(fmt.Sprintf("%s is not twa's, and has moved to %s. %s would leave it alone.", path, kept, flag))
	}
	return formats.ClearResults(dir)
}

// makeWritable creates a folder if need be, and tries it: modes do not tell all.
func makeWritable(dir string, mode os.FileMode) error {
	probe := disk.TemporaryBeside(filepath.Join(dir, "file"))
	err := os.MkdirAll(dir, mode)
	if err == nil {
		err = os.WriteFile(probe, nil, 0o600)
	}
	if err != nil {
		return fmt.Errorf("cannot write in %s: %w", dir, cmp.Or(errors.Unwrap(err), err))
	}
	return os.Remove(probe)
}

func (job Job) save(result Result, outputDir string) error {
	err := formats.SaveResults(outputDir, result.Summary)
	if job.Trajectory != "" {
		err = errors.Join(err, formats.SaveTrajectory(job.Trajectory, result.Summary, runlog.ReadFile(result.Log)))
	}
	return err
}

// commit returns the id of a new commit of the turn's change, or "" if there was none.
func (t *turn) commit(ctx context.Context) (string, error) {
	text := strings.TrimSpace(cmp.Or(t.summary.End.Answer, t.task))
	message := subject(text)
	if message != text {
		message = brief.Paragraphs(message, strings.TrimSpace(strings.TrimPrefix(text, message)))
	}
	var made commit.Result
	foreign, shared, err := t.snapshots.Interleaved(t.turns)
	if len(shared) > 0 {
		err = fmt.Errorf("%s also changed while the run was stopped, which may be your work", lists.Some(shared, ", ", 5))
	} else if err == nil {
		made, err = commit.Create(ctx, t.base, message, foreign...)
	}
	switch {
	case errors.Is(err, commit.ErrNothing):
		t.notice("There is nothing to commit.")
		return "", nil
	case err != nil: // it quotes what the hooks printed
		return "", errors.New("the change is in the workspace, but was not committed: " + t.Secrets.Mask(err.Error()))
	}
	for _, omitted := range made.Omitted {
		t.notice(fmt.Sprintf("Left out of the commit: %s (%s).", omitted.Path, omitted.Reason))
	}
	return made.ID, nil
}
