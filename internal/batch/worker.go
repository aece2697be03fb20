package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"twa/internal/bench"
	"twa/internal/ui"
	"twa/internal/workspace/snapshot"
)

const checksFile = "checks.log"

// worker takes one job from wherever its record stands to a result.
type worker struct {
	*batch
	*record

	log     *os.File
	console *console
	start   *snapshot.Snapshot
}

// run returns nil once the job is finished. After an error, a rerun goes on from the same point.
func (w *worker) run(ctx context.Context) (err error) {
	w.Result.Status, w.Result.Reason = Unfinished, ""
	if err := w.save(); err != nil {
		return err
	}
	if w.log, err = os.OpenFile(w.path(checksFile), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644); err != nil {
		return err
	}
	defer w.log.Close()
	for err == nil && !w.Result.Status.Finished() {
		if err = w.step(ctx); err == nil {
			err = w.save()
		}
	}
	w.closeConsole()
	// A checkout is kept only for the sake of work that was paid for.
	if err == nil || w.Result.Calls == 0 {
		err = errors.Join(err, w.leave())
	}
	return err
}

// step does the next thing that the record lacks.
func (w *worker) step(ctx context.Context) error {
	switch {
	case w.console == nil:
		return w.enter(ctx)
	case w.Opening == nil:
		return w.tidily(ctx, func() error { return w.survey(ctx) })
	}
	run, err := w.collect()
	switch {
	case err != nil:
		return err
	case run.handedIn > w.Site.Judged:
		return w.judge(ctx, run.End.Answer)
	default:
		return w.attempt(ctx, run)
	}
}

func (w *worker) say(format string, args ...any) {
	w.Display.Working(w.job.ID, fmt.Sprintf(format, args...), w.Result.CostUSD)
}

func (w *worker) finish(status Status, reason string) {
	w.Result.Status, w.Result.Reason = status, reason
}

// enter opens the job's checkout, and makes one if none stands.
func (w *worker) enter(ctx context.Context) (err error) {
	w.say("setting up")
	if w.Site == nil || !w.Site.stands() {
		if err := w.leave(); err != nil {
			return err
		}
		if w.Site, err = w.Machine.newSite(); err != nil {
			w.Site = nil
			return err
		}
		if err := w.save(); err != nil {
			return err
		}
	}
	if w.console, err = w.Machine.open(w.Site.Place, w.job, w.log); err != nil {
		return err
	}
	if w.Site.Snapshot != "" {
		if w.start, err = w.Site.store().Open(w.Site.Snapshot); err != nil {
			return err
		}
		return w.tidy(ctx)
	}
	if err := w.console.setUp(ctx, w.job, w.Result.Commit); err != nil {
		return err
	}
	if w.start, err = w.Site.store().Take(ctx); err == nil {
		w.Site.Snapshot = w.start.ID
	}
	return err
}

func (w *worker) closeConsole() {
	if w.console != nil {
		w.console.close()
		w.console = nil
	}
}

// judge checks the change that the agent handed in, and decides what comes next.
func (w *worker) judge(ctx context.Context, explanation string) error {
	refused, err := w.validate(ctx)
	if err != nil {
		return err
	}
	attempts := append(w.Result.Attempts, Attempt{Explanation: explanation, Problem: refused.problem})
	if refused.problem == "" {
		return w.accept(ctx, attempts)
	}
	w.Site.Judged++
	w.Result.Attempts, w.Feedback = attempts, refused.feedback
	if len(attempts) >= w.job.MaxIterations {
		return w.fail(ctx, fmt.Sprintf("%s (after %s)", refused.problem, ui.Plural(len(attempts), "attempt")))
	}
	if w.job.Flaky {
		// A wrong guess at the cause should leave nothing behind but its notes.
		w.closeConsole()
		return w.leave()
	}
	return nil
}

func (w *worker) accept(ctx context.Context, attempts []Attempt) error {
	patch, omitted, err := w.start.Patch(ctx)
	if err != nil {
		return err
	}
	result := w.Result
	result.Attempts, result.Status, result.Reason = attempts, Unchanged, "the agent found nothing to change"
	if patch != "" {
		result.Status, result.Reason = Validated, ""
		result.Patch, result.Description = w.job.ID+".patch", w.job.ID+".md"
		err = cmp.Or(
			bench.WriteFile(w.inOutput(result.Description), []byte(w.Machine.mask(describe(w.job, result, omitted)))),
			bench.WriteFile(w.inOutput(result.Patch), []byte(patch)),
		)
	}
	if err == nil {
		w.Result = result
	}
	return err
}

// fail keeps the refused change among the logs, for a person to look at.
func (w *worker) fail(ctx context.Context, reason string) error {
	patch, _, err := w.start.Patch(ctx)
	if err == nil && patch != "" {
		err = bench.WriteFile(w.path("refused.diff"), []byte(patch))
	}
	if err == nil {
		w.finish(Failed, reason)
	}
	return err
}
