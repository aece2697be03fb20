package bench

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"time"

	"twa/internal/config"
	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
	"twa/internal/verify/testlog"
)

// TestRun is a script that runs tests, and the way to read what it prints.
type TestRun struct {
	Script  string
	Parse   func(io.Reader) testlog.Log
	Timeout time.Duration
	Network isolate.Network
}

// withheld names the variables that a task's code does not inherit.
func withheld() []string { return append(config.KeyVariables(), "PYTEST_ADDOPTS") }

// Run runs the tests and copies their output.
func (r TestRun) Run(ctx context.Context, place isolate.Place, output io.Writer) (testlog.Log, isolate.Exit, error) {
	// Unlike a pipe, a file is not held open by a server that a test leaves running.
	file, err := os.CreateTemp(place.Aside(), "tests-")
	if err != nil {
		return testlog.Log{}, isolate.Exit{}, err
	}
	defer file.Close()
	process := isolate.Script(r.Script)
	process.Stdout, process.Stderr, process.Timeout, process.Network = file, file, r.Timeout, r.Network
	process.Env = []string{"PYTHONUNBUFFERED=1"}
	process.DropEnv = withheld()
	exit, runErr := place.Run(ctx, process)
	_, err = file.Seek(0, io.SeekStart)
	return r.Parse(io.TeeReader(file, output)), exit, errors.Join(runErr, err)
}

// Require runs a script that the environment depends on. An error names it as what.
func Require(ctx context.Context, place isolate.Place, what, script string) error {
	const timeout = 30 * time.Minute // set-up may compile a large project
	var output jobs.Tail
	process := isolate.Script("set -e\n" + script)
	process.Stdout, process.Stderr, process.Timeout, process.DropEnv = &output, &output, timeout, withheld()
	switch exit, err := place.Run(ctx, process); {
	case err != nil:
		return fmt.Errorf("%w: %s", err, output.Cause())
	case !exit.OK():
		return fmt.Errorf("%s failed with status %d: %s", what, exit.Code, output.Cause())
	}
	return nil
}
