package swebench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"

	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/verify/testlog"
)

// Grade implements bench.Task by the official rules.
func (t *Task) Grade(ctx context.Context, patch string, output io.Writer) (bench.Grade, error) {
	log, problem, err := t.RunTests(ctx, patch, output)
	if err != nil {
		return bench.Grade{}, err
	}
	statuses := log.ByName()
	grade := bench.Grade{Total: len(t.in.FailToPass) + len(t.in.PassToPass), Problem: problem}
	for i, name := range slices.Concat(t.in.FailToPass, t.in.PassToPass) {
		status, mayBeSkipped := statuses[name], i >= len(t.in.FailToPass)
		if status == testlog.Passed || status == testlog.ExpectedFailure || status == testlog.Skipped && mayBeSkipped {
			grade.PassedCount++
		} else {
			grade.Failures = append(grade.Failures, name)
		}
	}
	grade.Passed = len(grade.Failures) == 0 && problem == ""
	return grade, nil
}

// RunTests runs the instance's tests on a clean copy with the patch applied.
// If the patch kept them from running to their end, problem says how.
func (t *Task) RunTests(ctx context.Context, patch string, output io.Writer) (log testlog.Log, problem string, err error) {
	runner, err := runnerNamed(t.recipe.Log)
	if err != nil {
		return log, "", err
	}
	place, err := t.Prepare(ctx)
	if err != nil {
		return log, "", err
	}
	defer place.Discard()
	root, err := os.OpenRoot(place.Dir)
	if err != nil {
		return log, "", err
	}
	defer root.Close()

	testFiles := patchedFiles(t.in.TestPatch)
	restore := remember(root, testFiles)
	if err := isolate.Apply(ctx, place.Dir, bench.EndPatch(patch)); err != nil {
		return log, "the patch does not apply: " + err.Error(), ctx.Err()
	}
	if err := restore(); err != nil {
		return log, "the patch is in the way of the tests: " + err.Error(), ctx.Err()
	}
	if err := isolate.Apply(ctx, place.Dir, t.in.TestPatch); err != nil {
		return log, "the test patch does not apply: " + err.Error(), ctx.Err()
	}
	testFiles = slices.DeleteFunc(testFiles, func(file string) bool {
		_, err := root.Stat(file)
		return err != nil
	})
	run := bench.TestRun{Script: runner.command(t.recipe.Test, t.in, testFiles), Parse: runner.parse, Timeout: t.options.TestTimeout}
	log, exit, err := run.Run(ctx, place, output)
	if exit.TimedOut {
		problem = fmt.Sprintf("the tests took more than %s", run.Timeout)
	}
	return log, problem, err
}

// remember returns a function that puts files back as they are now, so that an
// agent's own edits to them do not collide with the test patch.
func remember(root *os.Root, files []string) (restore func() error) {
	type original struct {
		data []byte
		mode fs.FileMode
	}
	originals := map[string]original{}
	for _, file := range files {
		if info, err := root.Stat(file); err == nil {
			data, _ := root.ReadFile(file) // an unreadable file makes the test patch fail, which is reported
			originals[file] = original{data, info.Mode().Perm()}
		}
	}
	return func() error {
		var err error
		for _, file := range files {
			err = errors.Join(err, root.RemoveAll(file))
			if o, ok := originals[file]; ok {
				err = errors.Join(err, root.MkdirAll(path.Dir(file), 0o755), root.WriteFile(file, o.data, o.mode))
			}
		}
		return err
	}
}
