package bench

import (
	"context"
	"errors"
	"io"
	"os"
	"time"

	"twa/internal/config"
	"twa/internal/isolate"
	"twa/internal/verify/testlog"
)

// TestRun is a script that runs tests, and the way to read what it prints.
type TestRun struct {
	Script  string
	Parse   func(io.Reader) testlog.Log
	Timeout time.Duration
}

// Run runs the tests and copies their output. They are the agent's code, so they get no keys.
func (r TestRun) Run(ctx context.Context, place isolate.Place, output io.Writer) (testlog.Log, isolate.Exit, error) {
	// Unlike a pipe, a file is not held open by a server that a test leaves running.
	file, err := os.CreateTemp(place.Aside(), "tests-")
	if err != nil {
		return testlog.Log{}, isolate.Exit{}, err
	}
	defer file.Close()
	process := isolate.Script(r.Script)
	process.Stdout, process.Stderr, process.Timeout = file, file, r.Timeout
	process.Env = []string{"PYTHONUNBUFFERED=1"}
	process.DropEnv = append(config.KeyVariables(), "PYTEST_ADDOPTS")
	exit, runErr := place.Run(ctx, process)
	_, err = file.Seek(0, io.SeekStart)
	return r.Parse(io.TeeReader(file, output)), exit, errors.Join(runErr, err)
}
