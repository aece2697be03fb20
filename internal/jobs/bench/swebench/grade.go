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
	"strings"

	"twa/internal/base/lists"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

const evalFile = "eval.sh"

// Grade implements bench.Task by the official rules.
func (t *Task) Grade(ctx context.Context, patch string, output io.Writer) (bench.Grade, error) {
	var printed strings.Builder
	log, problem, err := t.RunTests(ctx, patch, io.MultiWriter(output, &printed))
	if err != nil {
		return bench.Grade{}, err
	}
	grade := t.in.grade(outcomesOf(log, testOutput(printed.String())))
	grade.Passed, grade.Problem = grade.Passed && problem == "", problem
	return grade, nil
}

// testOutput leaves out what an eval_script prints before and after the tests, such as diffs.
func testOutput(printed string) string {
	if tests, marked := betweenMarks(printed); marked {
		return tests
	}
	return printed
}

func (in Instance) grade(found outcomes) bench.Grade {
	grade := bench.Grade{Total: len(in.FailToPass) + len(in.PassToPass)}
	for i, name := range slices.Concat(in.FailToPass, in.PassToPass) {
		status, mayBeSkipped := found.status(name), i >= len(in.FailToPass)
		if status == testlog.Passed || status == testlog.ExpectedFailure || status == testlog.Skipped && mayBeSkipped {
			grade.PassedCount++
		} else {
			grade.Failures = append(grade.Failures, name)
		}
	}
	grade.Passed = len(grade.Failures) == 0
	return grade
}

// RunTests runs the instance's tests on a clean copy with the patch applied.
// If the patch kept them from running to their end, problem says how.
func (t *Task) RunTests(ctx context.Context, patch string, output io.Writer) (log testlog.Log, problem string, err error) {
	runner, err := runnerNamed(t.recipe.Log)
	if err != nil {
		return log, "", err
	}
	place, err := t.prepare(ctx)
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
	run := bench.TestRun{Timeout: t.options.TestTimeout, Parse: func(printed io.Reader) testlog.Log {
		all, _ := io.ReadAll(printed) // what was read holds all the tests that can count
		return runner.parse(strings.NewReader(testOutput(string(all))))
	}}
	exists := func(file string) bool {
		_, err := root.Stat(file)
		return err == nil
	}
	if t.inOwnImage() && t.recipe.EvalScript != "" { // it holds the test patch, and may be too long for an argument
		run.Script = "bash " + script.Quote(place.Aside(evalFile))
		if err := os.WriteFile(place.Aside(evalFile), []byte(t.recipe.EvalScript), 0o644); err != nil {
			return log, "", err
		}
	} else if err := isolate.Apply(ctx, place.Dir, t.in.TestPatch); err != nil {
		return log, "the test patch does not apply: " + err.Error(), ctx.Err()
	} else {
		run.Script = runner.command(script.MapPath(t.recipe.Test, isolate.Testbed, place.Workspace()), t.in, lists.Keep(testFiles, exists), exists)
	}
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
