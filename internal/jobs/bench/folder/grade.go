package folder

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"twa/internal/jobs"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/verify/testlog"
)

// Grade implements bench.Task. The gold tests must pass, and the visible ones,
// as the task has them, must not break.
func (t *Task) Grade(ctx context.Context, patch string, output io.Writer) (bench.Grade, error) {
	place, err := t.Prepare(ctx)
	if err != nil {
		return bench.Grade{}, err
	}
	defer place.Discard()
	if err := isolate.Apply(ctx, place.Dir, bench.EndPatch(patch)); err != nil {
		return bench.Grade{Problem: "the patch does not apply: " + err.Error()}, ctx.Err()
	}
	if err := t.restoreTests(place.Dir); err != nil {
		return bench.Grade{Problem: "the patch is in the way of the tests: " + err.Error()}, ctx.Err()
	}
	var tail jobs.Tail
	gold, err := t.test(ctx, place, goldTests, io.MultiWriter(output, &tail))
	grade, skipped := gold.Grade, gold.log.With(testlog.Skipped)
	untouched := sync.OnceValues(func() (outcome, error) { return t.atStart(ctx, goldTests, io.Discard) })
	switch {
	case err != nil:
		return grade, err
	case len(skipped) > 0 && !meansToSkip(skipped, tail.String(), untouched):
		grade.Passed, grade.Total = false, grade.Total+len(skipped)
		grade.Problem = cmp.Or(grade.Problem, fmt.Sprintf("the gold test %s was skipped", skipped[0]))
		return grade, t.diagnoseSkips(ctx, patch, skipped, tail.String(), untouched)
	case !grade.Passed:
		return grade, t.diagnose(ctx, tail.String())
	case t.hasVisibleTests():
		return t.withRegressions(ctx, place, grade, output)
	}
	return grade, nil
}

func (t *Task) hasVisibleTests() bool {
	names, _ := fileNames(t.files, visibleTests) // a task need not have any
	return t.runner.runs(names)
}

// restoreTests puts the tests in place, and takes back any change to what controls them.
func (t *Task) restoreTests(dir string) error {
	isRestored := func(name string) bool {
		return name == goldTests || name == visibleTests || matchesAny(t.runner.controls, name)
	}
	patched, err := fileNames(os.DirFS(dir), ".")
	for _, name := range patched {
		if isRestored(name) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, name)))
		}
	}
	original, listErr := fileNames(t.files, ".")
	for _, name := range original {
		// The agent may have deleted a folder, or left a link in its place.
		parent := filepath.Dir(filepath.Join(dir, name))
		if resolved, _ := filepath.EvalSymlinks(parent); isRestored(name) && resolved == parent {
			err = errors.Join(err, copyFiles(t.files, name, dir, func(string) bool { return false }))
		}
	}
	if err = errors.Join(err, listErr); err != nil || !t.runner.silent {
		return err
	}
	return mendScripts(dir)
}

// outcome is how one folder of tests went.
type outcome struct {
	bench.Grade
	log testlog.Log
}

func (t *Task) test(ctx context.Context, place isolate.Place, tests string, output io.Writer) (outcome, error) {
	var grade bench.Grade
	run := bench.TestRun{Script: t.runner.command(tests), Parse: t.runner.parse,
		Timeout: cmp.Or(t.set.TestTimeout, defaultTimeout+t.runner.compiles), Network: isolate.NoNetwork}
	log, exit, err := run.Run(ctx, place, output)
	for _, id := range log.With(testlog.Failed) {
		grade.Failures = append(grade.Failures, id.String())
	}
	grade.PassedCount = len(log.With(testlog.Passed))
	if t.runner.silent && len(log.Tests) == 0 {
		if exit.OK() {
			grade.PassedCount = 1
		} else {
			grade.Failures = []string{tests + "/run.sh"}
		}
	}
	grade.Total = grade.PassedCount + len(grade.Failures)
	switch {
	case exit.TimedOut:
		grade.Problem = fmt.Sprintf("%s took more than %s", tests, run.Timeout)
	case grade.Total == 0:
		grade.Problem = "no test in " + tests + " ran"
	case len(grade.Failures) == 0 && !exit.OK():
		grade.Problem = fmt.Sprintf("%s ended with status %d", tests, exit.Code)
	}
	grade.Passed = len(grade.Failures) == 0 && grade.Problem == ""
	return outcome{grade, log}, err
}

// atStart runs tests on the task as it was given.
func (t *Task) atStart(ctx context.Context, tests string, output io.Writer) (outcome, error) {
	place, err := t.Prepare(ctx)
	if err != nil {
		return outcome{}, err
	}
	defer place.Discard()
	if err := t.restoreTests(place.Dir); err != nil {
		return outcome{}, err
	}
	return t.test(ctx, place, tests, output)
}

func (t *Task) withRegressions(ctx context.Context, place isolate.Place, grade bench.Grade, output io.Writer) (bench.Grade, error) {
	after, err := t.test(ctx, place, visibleTests, output)
	if err != nil || after.Passed {
		return grade, err
	}
	before, err := t.atStart(ctx, visibleTests, io.Discard)
	grade.Failures = slices.DeleteFunc(after.Failures, func(name string) bool { return slices.Contains(before.Failures, name) })
	if len(grade.Failures) > 0 {
		grade.Passed, grade.Problem = false, "the patch breaks the visible test "+grade.Failures[0]
	} else if after.Problem != "" && before.Problem == "" {
		grade.Passed, grade.Problem = false, after.Problem
	}
	return grade, err
}
