package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/text/secret"
)

// The files of an attempt's folder.
const (
	journalFile = "run.jsonl"
	outputFile  = "agent.log"
	PatchFile   = "patch.diff"  // there once the agent's work is safe
	omittedFile = "omitted.txt" // what changed, but is not in the patch
	testsFile   = "tests.log"
	siteFile    = "workspace.json" // there while a workspace is
)

// errPaused says that an attempt was stopped, and that a later run takes it up.
var errPaused = errors.New("paused")

// attempt takes one arm through one task. Each stage leaves a file, so a run
// that is killed repeats none that was finished.
type attempt struct {
	*runner
	arm     Arm
	task    *checkedTask
	dir     string
	result  Result
	journal *journal // nil for an arm without an agent
}

func (a *attempt) path(name string) string { return filepath.Join(a.dir, name) }

// id names the attempt on the screen.
func (a *attempt) id() string { return a.result.name() + " (" + a.arm.Name + ")" }

// run returns an error only if the attempt has no result. A fault of the environment is a result.
func (a *attempt) run(ctx context.Context) (Result, error) {
	a.Screen.Working(a.id(), "setting up", 0)
	if err := os.MkdirAll(a.dir, 0o755); err != nil {
		return Result{}, err
	}
	if a.arm.Agent != nil {
		var err error
		if a.journal, err = openJournal(a.path(journalFile), a.Hidden); err != nil {
			return Result{}, err
		}
		defer a.journal.lines.Close()
	}
	err := a.solveAndGrade(ctx)
	if ctx.Err() != nil {
		return Result{}, errPaused
	}
	a.judge()
	if _, ok := errors.AsType[jobs.EnvironmentError](err); ok {
		a.result.Status, a.result.Error, err = Environment, err.Error(), nil
	}
	if err == nil && a.journal != nil && a.journal.ended() {
		err = a.journal.grade(a.result.Status)
	}
	return a.result, err
}

func (a *attempt) solveAndGrade(ctx context.Context) error {
	if !a.NoGrade {
		if err := a.task.check(ctx); err != nil {
			return jobs.InEnvironment(err)
		}
	}
	patch, err := a.patch(ctx)
	switch {
	case err != nil || a.journal != nil && !a.journal.ended():
		return err
	case a.NoGrade:
		return a.tryPatch(ctx, patch)
	}
	return a.grade(ctx, patch)
}

// tryPatch finds a prediction that the official harness could not apply.
func (a *attempt) tryPatch(ctx context.Context, patch string) error {
	if patch == "" {
		return nil
	}
	place, err := a.task.Prepare(ctx)
	if err != nil {
		return jobs.InEnvironment(err)
	}
	defer place.Discard()
	if err := isolate.Apply(ctx, place.Dir, patch); err != nil {
		a.result.Problem = "the patch does not apply: " + err.Error()
	}
	return nil
}

func (a *attempt) grade(ctx context.Context, patch string) error {
	log, err := os.Create(a.path(testsFile))
	if err != nil {
		return err
	}
	defer log.Close()
	a.Screen.Working(a.id(), "grading", jobs.ReadRun(a.path(journalFile)).CostUSD)
	var tail jobs.Tail
	began := time.Now()
	a.result.Grade, err = a.task.Grade(ctx, patch, io.MultiWriter(log, &tail))
	a.result.TestOutput, a.result.GradingTime = tail.String(), seconds(time.Since(began))
	if err != nil {
		return jobs.InEnvironment(err)
	}
	return nil
}

func (a *attempt) patch(ctx context.Context) (string, error) {
	if a.arm.Agent == nil {
		patch, err := a.arm.Patches(ctx, a.task.Task)
		if err != nil {
			return "", jobs.InEnvironment(err)
		}
		return patch, jobs.WriteFile(a.path(PatchFile), []byte(patch))
	}
	if saved, err := os.ReadFile(a.path(PatchFile)); !errors.Is(err, fs.ErrNotExist) {
		return string(saved), errors.Join(err, a.leave())
	}
	return a.solve(ctx)
}

// solve has the agent finish its work, and keeps the patch.
func (a *attempt) solve(ctx context.Context) (string, error) {
	s, err := a.finishWork(ctx)
	if a.resumes() && errors.Is(err, errPaused) && a.journal.summary.Calls > 0 {
		return "", err // the workspace waits for the next run
	}
	if err != nil || !a.journal.ended() {
		return "", errors.Join(err, a.leave())
	}
	// What was paid for is kept, even after Ctrl+C.
	patch, err := a.keepWork(context.WithoutCancel(ctx), s)
	if err != nil {
		return "", err
	}
	return patch, a.leave()
}

// withoutSecrets masks what an agent's command has copied from the environment, since predictions are published.
func withoutSecrets(patch string) string {
	secrets := secret.New().Known()
	if secrets.LearnVariables(os.Environ()); secrets.AddedByPatch(patch) {
		return secrets.Mask(patch)
	}
	return patch
}

// keepWork saves what the workspace holds of the agent's. The patch comes last, since it marks the stage as done.
func (a *attempt) keepWork(ctx context.Context, s jobs.Site) (string, error) {
	start, err := s.Start()
	if err != nil {
		return "", jobs.InEnvironment(err)
	}
	patch, omitted, err := start.UTF8Patch(ctx)
	if err != nil {
		return "", jobs.InEnvironment(fmt.Errorf("read the agent's changes: %w", err))
	}
	patch = withoutSecrets(patch)
	var omissions []byte
	for _, file := range omitted {
		omissions = fmt.Appendf(omissions, "%s: %s\n", file.Path, file.Reason)
	}
	trajectory, _ := os.ReadFile(s.Place.Aside(jobs.TrajectoryFile)) // an agent need not leave one
	for name, data := range map[string][]byte{omittedFile: omissions, jobs.TrajectoryFile: trajectory} {
		if len(data) == 0 {
			continue
		}
		if err := jobs.WriteFile(a.path(name), data); err != nil {
			return "", err
		}
	}
	return patch, jobs.WriteFile(a.path(PatchFile), []byte(patch))
}

// resumes reports whether the agent can go on with a run that was cut short.
func (a *attempt) resumes() bool {
	_, isTwa := a.arm.Agent.(*jobs.Twa)
	return isTwa
}

// finishWork takes up what an earlier process left, and starts anew only if it must.
func (a *attempt) finishWork(ctx context.Context) (jobs.Site, error) {
	s, found := a.findSite()
	if found && a.journal.ended() {
		return s, nil
	}
	if found && a.resumes() && a.journal.summary.Calls > 0 {
		if err := a.work(ctx, s); !errors.Is(err, jobs.ErrNoStart) {
			return s, err
		}
	}
	s, err := a.newSite(ctx)
	if err != nil {
		return s, err
	}
	return s, a.work(ctx, s)
}

// catchUp records what an agent did after the process that watched it was killed.
func (a *attempt) catchUp(ctx context.Context) error {
	s, found := a.findSite()
	if !found || !a.resumes() {
		return nil
	}
	s.Place.AwaitIdle(ctx)
	journal, err := openJournal(a.path(journalFile), nil)
	if err != nil {
		return err
	}
	seen := journal.summary.Latest
	for event, err := range runlog.ReadFile(s.Run().Log) {
		if err == nil && event.Time.After(seen) {
			journal.record(jobs.AsPause(event)) // if the limit was its own, it meets it again at no cost
		}
	}
	return errors.Join(journal.err, journal.lines.Close())
}

func (a *attempt) work(ctx context.Context, s jobs.Site) error {
	output, err := os.OpenFile(a.path(outputFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer output.Close()
	show, done := a.Screen.Follow(a.id(), "working", a.journal.summary.CostUSD)
	defer done()
	job := jobs.Job{Site: s, Pool: a.pool, Shared: a.Dir, RunID: a.store.RunID, TaskID: a.task.ID(), Output: output}
	job.Record = func(event runlog.Event) {
		a.journal.record(event)
		show(event)
	}
	err = a.arm.Agent.Solve(ctx, job)
	if ctx.Err() != nil || a.pool.IsHalt(err) {
		if err = nil; !a.journal.ended() {
			return errPaused
		}
	}
	if err = errors.Join(err, a.journal.err); err != nil {
		return fmt.Errorf("%s: %w", a.arm.Name, err)
	}
	return nil
}

// judge fills in the result from the agent's log and the grade.
func (a *attempt) judge() {
	r := &a.result
	r.Submitted = true
	if j := a.journal; j != nil {
		end := j.summary.End
		// A run that fails its own checks has still handed in its work.
		r.Submitted = end.Stop.Done() || end.Stop == runlog.VerifyFailed
		r.Stop, r.Explanation, r.Error = end.Stop, end.Answer, end.Reason
		r.Latency, r.Peeks = seconds(j.worked), j.peeks
		if j.summary.Verification != nil {
			r.Verdict = j.summary.Verdict()
		}
		if j.summary.Calls > 0 {
			r.Usage = usageOf(j.summary)
			r.ToolCalls = max(r.ToolCalls, j.toolCalls) // a proxy sees calls, but not their results
		}
	}
	switch {
	case a.journal != nil && !a.journal.ended():
		r.Status = Errored
	case !r.Submitted:
		r.Status = NotSubmitted
	case a.NoGrade:
		r.Status = Ungraded
	case r.Passed:
		r.Status = Pass
	default:
		r.Status = Fail
	}
}

func seconds(d time.Duration) formats.Float { return formats.Float(math.Round(d.Seconds()*100) / 100) }
