package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/git"
	"twa/internal/host/snapshot"
	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/secret"
	"twa/internal/view/term"
)

// change is what the agent handed in.
type change struct {
	isolate.Applied
	omitted  []snapshot.Omission
	evidence *runlog.Evidence // nil unless the agent's own gate ran
	// origin and steps say how a change was made with no model.
	origin string
	steps  []string
}

// refusal says why a change is not accepted. It is empty if it is.
type refusal struct {
	problem  string // a line for people
	feedback string // for the model
}

func refuse(problem, advice string) refusal {
	return refusal{problem, "Refused: the work " + problem + ". " + advice}
}

// judge checks the change that the agent handed in, and decides what comes next.
func (w *worker) judge(ctx context.Context, run jobs.Run) (err error) {
	var c change
	if run.Verification != nil {
		c.evidence = run.Verification.Evidence
	}
	if c.Patch, c.omitted, err = w.start.Patch(ctx); err != nil {
		return err
	}
	refused, err := w.validate(ctx, &c, fmt.Sprint("checking attempt ", len(w.Result.Attempts)+1))
	if err != nil {
		return err
	}
	w.Result.Files = c.Files
	attempts := append(w.Result.Attempts, Attempt{Explanation: run.End.Answer, Problem: refused.problem})
	if refused.problem == "" {
		return w.accept(c, attempts)
	}
	w.Site.Judged++
	w.Result.Attempts, w.Feedback = attempts, refused.feedback
	w.letOthersGo() // a job that needs several attempts is unlikely to be mechanical
	switch lack := w.stillLacks(refused.feedback); {
	case lack != "":
		return w.fail(ctx, "a check cannot start, before the change or after it: "+lack+". Install it in `setup`, or name it in the task")
	case len(attempts) >= w.job.MaxIterations:
		return w.fail(ctx, fmt.Sprintf("%s (after %s)", refused.problem, term.Plural(len(attempts), "attempt")))
	case w.job.Flaky: // a wrong guess at the cause should leave nothing behind but its notes
		w.start = nil
		return w.leave()
	}
	return nil
}

// validate tries the patch as its reader will: on a fresh checkout, before
// set-up. Whatever else the agent did, to ignored files or to .git, cannot help it.
func (w *worker) validate(ctx context.Context, c *change, label string) (refusal, error) {
	if c.Patch == "" && !w.job.Guard {
		return refuse("changed no file that a patch can carry", "Ignored files and build products do not count."), nil
	}
	if w.leaksSecret(ctx, c.Patch) {
		return refuse("put a secret into a file", "Remove it, and have the code read it from the environment."), nil
	}
	w.say("%s", label)
	return w.onFreshCheckout(ctx, func() (_ refusal, err error) {
		if c.Applied, err = isolate.ApplyExactly(ctx, w.Site.Place.Dir, c.Patch); err != nil {
			problem := "changed what set-up wrote, so the patch does not apply to the commit: " + jobs.FirstLine(err.Error(), 200)
			return refuse(problem, "Undo that, and change the sources instead."), ctx.Err()
		}
		if problem := outOfScope(w.job, w.Protected, c.Files); problem != "" {
			return refuse(problem, "Undo that."), nil
		}
		return w.runChecks(ctx, label, w.checksNothing)
	})
}

// secrets are the user's, such as those of an ignored .env. They go by value, since a patch may well add a made-up key to a test.
func (w *worker) secrets() *secret.Masker {
	dir := w.job.Repo
	if w.job.IsRemote() {
		dir = filepath.Dir(w.File)
	}
	return run.Secrets(w.Machine.Settings, dir).Known()
}

// leaksSecret reports whether a patch adds a secret. What the commit holds already is the repository's own.
func (w *worker) leaksSecret(ctx context.Context, patch string) bool {
	secrets, repo := w.secrets(), git.Repo{GitDir: w.job.GitDir}
	isNew := func(part string) bool {
		_, err := repo.Pipe(ctx, strings.NewReader(part), "grep", "-qF", "-f", "-", w.Result.Commit)
		return err != nil
	}
	found := secrets.Added("", strings.ReplaceAll(patch, "\n+", "\n")) // a key has several lines
	return secrets.AddedByPatch(patch) && slices.ContainsFunc(strings.Fields(strings.Join(found, " ")), isNew)
}

// onFreshCheckout puts a checkout of the commit in the place of the agent's, for as long as check runs.
func (w *worker) onFreshCheckout(ctx context.Context, check func() (refusal, error)) (_ refusal, err error) {
	w.closeConsole()
	defer func() {
		w.closeConsole()
		err = errors.Join(err, w.Site.restoreCheckout())
	}()
	if err := w.Site.saveCheckout(); err != nil {
		return refusal{}, err
	}
	if err := w.checkOut(ctx); err != nil {
		return refusal{}, err
	}
	return check()
}

// checksNothing says why a check that passed shows nothing: the change has taken away what it looks at.
func (w *worker) checksNothing(ctx context.Context, o outcome) string {
	if _, line := o.unfoundTarget(); line != "" {
		return "runs no test: " + line
	}
	for _, name := range w.missingFiles(ctx, o) {
		if !w.expectsAbsence(name) {
			return "passes only because " + name + " is gone"
		}
	}
	return ""
}

// runChecks runs the set-up and the checks. Doubt, if not nil, may object to a check that passed.
func (w *worker) runChecks(ctx context.Context, label string, doubt func(context.Context, outcome) string) (refusal, error) {
	if last, err := w.console.runAll(ctx, w.job.Setup); err != nil || !last.passed() {
		return refusal{"setup: " + last.problem(), "Set-up fails with this change:\n" + last.String()}, err
	}
	for run := 1; run <= w.job.Reruns; run++ {
		progress := ofRuns(run, w.job.Reruns)
		w.say("%s%s", label, progress)
		for _, command := range w.job.Verify {
			ran, err := w.console.runAll(ctx, []string{command})
			if err != nil || !ran.passed() {
				return refusal{ran.problem() + progress, fmt.Sprintf("A check failed%s:\n%s", progress, ran)}, err
			}
			if doubt == nil || run > 1 {
				continue
			}
			if why := doubt(ctx, ran); why != "" {
				problem := fmt.Sprintf("`%s` %s", jobs.FirstLine(ran.command, 100), why)
				return refusal{problem, "Refused: " + problem + "."}, nil
			}
		}
	}
	return refusal{}, nil
}

func (w *worker) accept(c change, attempts []Attempt) (err error) {
	result := w.Result
	result.Attempts, result.Status, result.Reason = attempts, Unchanged, "the agent found nothing to change"
	if c.Patch != "" {
		result.Status, result.Reason, result.ChangedChecks = Validated, "", checksAmong(c.Files)
		var remarks []string
		if result.Files, result.Origin = c.Files, c.origin; c.origin != "" {
			remarks = append(remarks, "made by "+c.origin)
		}
		if result.ChangedChecks != nil {
			remarks = append(remarks, "changes its checks: "+listSome(result.ChangedChecks))
		}
		result.Reason = strings.Join(remarks, "; ")
		result.Patch, result.Description = w.job.ID+PatchSuffix, w.job.ID+DescriptionSuffix
		err = w.publish(c.Patch, w.Machine.mask(describe(w.record, result, c)))
	}
	if err == nil {
		w.Result, w.PatchDigest = result, digestOf([]byte(c.Patch))
	}
	return err
}

// fail keeps the refused change among the logs, for a person to look at.
func (w *worker) fail(ctx context.Context, reason string) error {
	patch, _, err := w.start.Patch(ctx)
	if err == nil && patch != "" {
		err = jobs.WriteFile(w.path("refused.diff"), []byte(w.secrets().Mask(patch)))
	}
	if err == nil {
		w.finish(Failed, reason)
	}
	return err
}
