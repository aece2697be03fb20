package batch

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
)

// flakyTries is the least number of runs in which a flaky test may show both its faces.
const flakyTries = 100

// survey runs the checks before any change. It either finishes the job for
// nothing, or notes what the agent should know of them.
func (w *worker) survey(ctx context.Context) error {
	tries := w.job.Reruns
	if w.job.Flaky {
		tries = max(tries, flakyTries)
	}
	var passing, failing *outcome
	for try := 1; try <= tries && (failing == nil || w.job.Flaky && passing == nil); try++ {
		w.say("checking the commit%s", ofRuns(try, tries))
		last, err := w.verifyOnce(ctx)
		switch {
		case err != nil:
			return err
		case last.passed():
			passing = &last
		default:
			failing = &last
		}
	}
	if failing != nil {
		w.Before = failing.excerpt()
	} else if !w.job.Guard {
		if err := w.checkUncommitted(ctx); err != nil {
			return err
		}
	}
	switch {
	case w.job.Flaky && failing == nil:
		w.finish(Unchanged, fmt.Sprintf("passed %d times in a row; raise reruns to look for a rarer failure", tries))
	case w.job.Flaky && passing == nil:
		w.finish(Failed, fmt.Sprintf("failed %d times in a row, so it is broken, not flaky: %s", tries, failing.problem()))
	case w.job.Flaky:
		w.Opening = fmt.Sprintf("A run that passed:\n%s\n\nA run that failed:\n%s", passing, failing)
	case failing != nil:
		w.Opening = "This fails now:\n" + failing.String()
	case w.job.Guard:
		w.Opening = "They pass now."
	default:
		w.finish(Unchanged, "the checks already pass")
	}
	return nil
}

// verifyOnce returns the first check that fails, or else the last. One that cannot start, or that checks nothing, is an error.
func (w *worker) verifyOnce(ctx context.Context) (shown outcome, err error) {
	var passed []outcome
	for i, command := range w.job.Verify {
		if !shown.passed() && w.willStart(w.job.Verify[i:]) {
			break
		}
		ran, err := w.console.runAll(ctx, []string{command})
		// After a failure, a check may lack what an earlier one would have built.
		if err = cmp.Or(err, w.cannotStart(ran, !shown.passed())); err != nil {
			return ran, err
		}
		if ran.passed() && (shown.passed() || w.itemIsMissing()) {
			passed = append(passed, ran)
		}
		if shown.passed() {
			shown = ran
		}
	}
	w.startable.Store(cmp.Or(w.job.Series, w.job.ID), true)
	hasWork := w.job.Guard || !shown.passed()
	for _, ran := range passed {
		if err := cmp.Or(w.checkFiles(ctx, ran, hasWork), w.checkTestsRan(ran, hasWork)); err != nil {
			return ran, err
		}
	}
	return shown, nil
}

// willStart spares the checks after a failed one, if they have started for a job of the entry and this job has their files too.
func (w *worker) willStart(commands []string) bool {
	_, started := w.startable.Load(cmp.Or(w.job.Series, w.job.ID))
	tests := lists.Keep(wordsOf(strings.Join(commands, " ")), index.IsTestFile)
	return started && !w.itemIsMissing() && len(lists.Keep(tests, w.has)) == len(tests)
}

func (w *worker) itemIsMissing() bool {
	return w.job.Item != "" && !w.has(w.job.Item) && w.othersExist()
}

func ofRuns(run, runs int) string {
	if runs == 1 {
		return ""
	}
	return fmt.Sprintf(", run %d of %d", run, runs)
}
