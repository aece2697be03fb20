package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"twa/internal/agent/brief"
	"twa/internal/host/commit"
	"twa/internal/host/disk"
	"twa/internal/model"
	"twa/internal/run/strategy"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
)

// Job is a one-shot run.
type Job struct {
	Options

	// Input may be empty in a resumed run, and is otherwise added to the task that it had.
	Input Input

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
	// SetupFailed says that it ended on a SetupError, which only a Fix finds after its start.
	SetupFailed bool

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
	s, err := assemble(ctx, job.Options, runlog.Start{}, job.ownPaths()...)
	if err != nil {
		return Result{}, err
	}
	given, err := s.compose(ctx, job.Input)
	if job.Fix {
		given.text = s.fixTask(ctx)
	}
	if err == nil && len(given.images) > 0 && method.Name != strategy.Default {
		err = fmt.Errorf("the strategy %s takes no images; the loop does", method.Name)
	}
	if err != nil {
		return Result{}, errors.Join(SetupError{err}, s.Close())
	}
	start, addition := job.start(method, given.text)
	if err := s.startLog(job.Options, start); err != nil {
		return Result{}, errors.Join(err, s.Close())
	}
	s.deliver(given)
	outputDir := cmp.Or(job.OutputDir, s.env.Workspace.Root())
	if err = job.prepare(ctx, s.env.Workspace.Root(), outputDir); err == nil && !job.Fix {
		err = s.clearResults(outputDir, job.Trajectory)
	}
	if err != nil {
		return Result{}, errors.Join(SetupError{err}, s.discard(job.Options))
	}
	if err := s.connectOthers(ctx, method.Models); err != nil && s.noModel == nil {
		return Result{}, errors.Join(err, s.discard(job.Options))
	}

	result := Result{Log: s.logPath}
	t := s.beginTurn(ctx, brief.Paragraphs(start.Task, addition), false)
	switch {
	case t == nil:
	case job.Fix:
		result.SetupFailed = s.fix(ctx, t, method)
	case start.Strategy == "" && len(t.Main.Conversation().Messages) > 0:
		s.endRun(ctx, t, s.resume(ctx, t, addition), outputDir)
	default:
		s.endRun(ctx, t, method.Run(ctx, t), outputDir)
	}
	result.Accepted = s.summary.End.Stop.Done() && (s.summary.Verdict() == runlog.Passed || !job.Settings.RequireVerified)

	var commitErr error
	if job.Commit && result.Accepted {
		result.Commit, commitErr = s.commit(context.WithoutCancel(ctx), t.Task)
	}
	closeErr := s.Close()
	result.Summary = s.summary
	return result, errors.Join(commitErr, closeErr, job.save(result, outputDir))
}

// endRun writes the results before the log's end, since a run whose log has ended is not taken up again after a kill.
func (s *session) endRun(ctx context.Context, t *turn.Turn, end runlog.End, outputDir string) {
	t.End(ctx)
	ended := s.summary
	ended.Apply(runlog.Masked(s.env.Secrets, runlog.Event{Type: runlog.TypeEnd, Time: time.Now(), End: &end}))
	_ = formats.SaveResults(outputDir, ended) // Solve saves them again, and reports an error then
	s.end(end)
}

// method returns the job's strategy, and gives the settings its step limit. A resumed run keeps its own.
func (job *Job) method() (strategy.Method, error) {
	if job.Resume != nil {
		job.Settings.Strategy, job.Settings.Plan = job.Resume.Start.Strategy, job.Resume.Start.Plan
		if job.Settings.Strategy == "" { // the loop goes on with one conversation, and so one model
			job.Settings.Escalate, job.Settings.CheapFirst = "", false
		}
	}
	method, err := strategy.Choose(job.Settings)
	if !job.Settings.StepLimitGiven {
		job.Settings.StepLimit = method.Steps
	}
	return method, err
}

// resume goes on with the main conversation of an earlier process, after addition if there is one.
func (s *session) resume(ctx context.Context, t *turn.Turn, addition string) runlog.End {
	t.Main.Begin()
	messages := t.Main.Conversation().Messages
	last := messages[len(messages)-1]
	s.announceUndone()
	switch {
	case addition != "":
		t.Main.Say(addition, addition)
	case last.Role == model.Assistant && len(last.Calls) == 0:
		t.Main.Say("The run was interrupted. Go on.", "")
	}
	return t.Main.Run(ctx, t.Hooks())
}

// start describes the run for its log. A resumed run keeps its task, to which the new one is an addition.
func (job Job) start(method strategy.Method, task string) (start runlog.Start, addition string) {
	if start.Task = task; job.Resume != nil {
		start.Task, addition = job.Resume.Start.Task, task
	}
	if method.Name != strategy.Default {
		start.Strategy, start.Plan = method.Name, job.Settings.Plan
	}
	return start, addition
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
func (s *session) clearResults(dir, trajectory string) error {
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
		s.log.Notice(fmt.Sprintf("%s is not twa's, and has moved to %s. %s would leave it alone.", path, kept, flag))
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
	if job.Fix {
		return nil
	}
	err := formats.SaveResults(outputDir, result.Summary)
	if job.Trajectory != "" {
		err = errors.Join(err, formats.SaveTrajectory(job.Trajectory, result.Summary, runlog.ReadFile(result.Log)))
	}
	return err
}
