package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"twa/internal/isolate"
	"twa/internal/runlog"
)

// timeoutMargin lets twa end a run itself before it is killed.
const timeoutMargin = 30 * time.Second

// Twa is the Agent that runs twa as a child process, so that a crash costs one attempt.
type Twa struct {
	Binary string
	Args   []string
	Env    []string
	// Timeout is the limit that Args set, or zero for none.
	Timeout time.Duration
}

// Solve implements Agent.
func (t Twa) Solve(ctx context.Context, job Job) error {
	var stderr Tail
	events, stdout := io.Pipe()
	process := isolate.Process{
		Args: slices.Concat([]string{
			t.Binary, "--json", "--working-dir", job.Place.Workspace(), "--task-file", job.TaskFile,
			"--output-dir", job.Place.Aside("output"), "--traj-output", job.Place.Aside(trajectoryFile),
			"--run-id", job.RunID, "--task-id", job.TaskID,
		}, t.Args),
		// The user's own list of runs and undo history stay clear of benchmarks.
		Env:    append([]string{"XDG_STATE_HOME=" + job.Place.Aside("state")}, t.Env...),
		Stdout: stdout, Stderr: io.MultiWriter(job.Output, &stderr),
	}
	if t.Timeout > 0 {
		process.Timeout = t.Timeout + timeoutMargin
	}
	followed := make(chan runlog.Summary)
	go func() { followed <- follow(events, job.Record) }()
	exit, err := job.Place.Run(ctx, process)
	stdout.Close()
	switch run := <-followed; {
	case ctx.Err() != nil:
		return nil
	case err != nil:
		return err
	case exit.TimedOut:
		job.end(runlog.TimeLimit, fmt.Sprintf("killed after %s", process.Timeout))
	case run.Began.IsZero():
		return fmt.Errorf("twa did not start (status %d):\n%s", exit.Code, stderr.String())
	case run.End.Stop == "":
		job.end(crashed, fmt.Sprintf("status %d: %s", exit.Code, stderr.Cause()))
	}
	return nil
}

// follow passes on events until the stream ends.
func follow(events io.Reader, record runlog.Listener) (run runlog.Summary) {
	for event, err := range runlog.Read(events) {
		if err != nil {
			break // the closing line is no event, and repeats what the events said
		}
		run.Apply(event)
		record(event)
	}
	_, _ = io.Copy(io.Discard, events) // a pipe in memory fails only by closing
	return run
}
