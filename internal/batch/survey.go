package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"twa/internal/bench"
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
		last, err := w.console.runAll(ctx, w.job.Verify)
		switch {
		case err != nil:
			return err
		case last.missing():
			return errors.New("verify: " + last.problem())
		case last.passed():
			passing = &last
		default:
			failing = &last
		}
	}
	switch {
	case w.job.Flaky && failing == nil:
		w.finish(Unchanged, fmt.Sprintf("passed %d times in a row; raise reruns to look for a rarer failure", tries))
	case w.job.Flaky && passing == nil:
		w.finish(Failed, fmt.Sprintf("failed %d times in a row, so it is broken, not flaky: %s", tries, failing.problem()))
	case w.job.Flaky:
		w.Opening = new(fmt.Sprintf("A run that passed:\n%s\n\nA run that failed:\n%s", passing, failing))
	case failing != nil:
		w.Opening = new("This fails now:\n" + failing.String())
	case w.job.Guard:
		w.Opening = new("They pass now.")
	default:
		w.finish(Unchanged, "the checks already pass")
	}
	return nil
}

func ofRuns(run, runs int) string {
	if runs == 1 {
		return ""
	}
	return fmt.Sprintf(", run %d of %d", run, runs)
}

// refusal says why a change is not accepted. It is empty if it is.
type refusal struct {
	problem  string // a line for people
	feedback string // for the model
}

// validate looks at the scope before the checks, which is cheap, and after
// them, since a check may itself change files.
func (w *worker) validate(ctx context.Context) (refused refusal, err error) {
	if refused, err = w.checkScope(ctx); err != nil || refused.problem != "" {
		return refused, err
	}
	err = w.tidily(ctx, func() error {
		refused, err = w.checkRuns(ctx)
		return err
	})
	if err != nil || refused.problem != "" {
		return refused, err
	}
	if refused, err = w.checkScope(ctx); refused.problem == "" && len(w.Result.Files) == 0 && !w.job.Guard {
		const problem = "the checks passed, but no file of the repository changed"
		refused = refusal{problem, "Refused: " + problem + ". The fix must be one that a patch can carry."}
	}
	if err == nil && refused.problem == "" && len(w.job.Setup) > 0 {
		return w.checkApplies(ctx)
	}
	return refused, err
}

// checkApplies refuses a change to what set-up wrote, since the commit lacks that.
func (w *worker) checkApplies(ctx context.Context) (refusal, error) {
	patch, _, err := w.start.Patch(ctx)
	g := openCommit(ctx, w.job.GitDir, w.Result.Commit)
	defer g.close()
	path := filepath.Join(g.dir, "patch")
	if err = cmp.Or(err, g.err); err != nil || patch == "" {
		return refusal{}, err
	}
	if err := bench.WriteFile(path, []byte(patch)); err != nil {
		return refusal{}, err
	}
	if g.run("apply", "--cached", "--check", "--whitespace=nowarn", path); g.err == nil {
		return refusal{}, nil
	}
	problem := "changed what set-up wrote, so the patch does not apply to the commit: " + firstLine(g.err.Error(), 200)
	return refusal{problem, "Refused: the work " + problem + ". Undo that, and change the sources instead."}, ctx.Err()
}

func (w *worker) checkScope(ctx context.Context) (refusal, error) {
	deltas, _, err := w.start.Source(ctx)
	var outside []string
	w.Result.Files = nil
	for _, delta := range deltas {
		w.Result.Files = append(w.Result.Files, delta.Path)
		if !w.job.Allows(delta.Path) {
			outside = append(outside, delta.Path)
		}
	}
	if len(outside) == 0 {
		return refusal{}, err
	}
	const shown = 10
	if len(outside) > shown {
		outside = append(outside[:shown], fmt.Sprintf("and %d more", len(outside)-shown))
	}
	problem := "changed paths outside its scope: " + strings.Join(outside, ", ")
	return refusal{problem, "Refused: the work " + problem + ". Undo that."}, err
}

func (w *worker) checkRuns(ctx context.Context) (refusal, error) {
	for run := 1; run <= w.job.Reruns; run++ {
		progress := ofRuns(run, w.job.Reruns)
		w.say("checking attempt %d%s", len(w.Result.Attempts)+1, progress)
		if last, err := w.console.runAll(ctx, w.job.Verify); err != nil || !last.passed() {
			return refusal{last.problem() + progress, fmt.Sprintf("A check failed%s:\n%s", progress, last)}, err
		}
	}
	return refusal{}, nil
}
