package swebench

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/text/script"
	"twa/internal/verify/testlog"
)

// Instance returns the task's row.
func (t *Task) Instance() Instance { return t.in }

// TestFiles returns the files of the tests that grade the task.
func (t *Task) TestFiles() []string {
	files := patchedFiles(t.in.TestPatch)
	if t.recipe.Log == "pytest" {
		return lists.Distinct(pytestTargets(t.in, files))
	}
	return files
}

// Unmended returns the FAIL_TO_PASS tests that did not pass in a run.
func (t *Task) Unmended(log testlog.Log) []string {
	return Instance{FailToPass: t.in.FailToPass}.grade(outcomesOf(log, "")).Failures
}

// RunFiles runs test files as they are in a place that Prepare made, in a shell that the
// command line in wrapper starts. It reports whether the runner found nothing wrong.
func (t *Task) RunFiles(ctx context.Context, place isolate.Place, files, wrapper []string) (log testlog.Log, ok bool, err error) {
	runner, err := runnerNamed(t.recipe.Log)
	if err != nil {
		return log, false, err
	}
	exists := func(file string) bool {
		_, err := os.Stat(filepath.Join(place.Dir, file))
		return err == nil
	}
	files = lists.Keep(files, exists)
	if len(runner.targets(Instance{}, files)) == 0 && strings.Contains(t.recipe.Test, "{tests}") {
		return log, true, nil // the runner would take that for all
	}
	command := runner.command(script.MapPath(t.recipe.Test, isolate.Testbed, place.Workspace()), Instance{}, files, exists)
	command = script.Join(slices.Concat(wrapper, []string{"bash", "-c", command})...)
	run := bench.TestRun{Script: command, Parse: runner.parse, Timeout: t.options.TestTimeout}
	log, exit, err := run.Run(ctx, place, io.Discard)
	if exit.TimedOut {
		err = fmt.Errorf("the tests took more than %s", run.Timeout)
	}
	return log, exit.OK(), err
}
