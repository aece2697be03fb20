package bench

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"twa/internal/isolate"
	"twa/internal/runlog"
	"twa/internal/shell/script"
)

// Command is any other agent, as a bash script that runs in the workspace. It
// has submitted if it exits with status 0.
type Command struct {
	Script  string
	Env     []string
	Timeout time.Duration
}

// Solve implements Agent.
func (c Command) Solve(ctx context.Context, job Job) error {
	job.Record(runlog.Event{Type: runlog.TypeStart, Time: time.Now(), Start: &runlog.Start{
		Format: runlog.Format, Agent: "command", RunID: job.RunID, TaskID: job.TaskID, Workspace: job.Place.Workspace(),
	}})
	var output Tail
	process := isolate.Script(strings.NewReplacer(
		"{workspace}", script.Quote(job.Place.Workspace()),
		"{task_file}", script.Quote(job.TaskFile),
		"{task_id}", script.Quote(job.TaskID),
		"{task}", `"$(cat `+script.Quote(job.TaskFile)+`)"`,
		"{trajectory}", script.Quote(job.Place.Aside(trajectoryFile)),
	).Replace(c.Script))
	process.Env, process.Timeout = c.Env, c.Timeout
	process.Stdout = io.MultiWriter(job.Output, &output)
	process.Stderr = process.Stdout

	const cannotExecute, notFound = 126, 127
	switch exit, err := job.Place.Run(ctx, process); {
	case ctx.Err() != nil:
		job.end(runlog.Interrupted, "")
	case err != nil:
		return err
	case exit.TimedOut:
		job.end(runlog.TimeLimit, fmt.Sprintf("killed after %s", c.Timeout))
	case exit.Code == cannotExecute || exit.Code == notFound:
		return fmt.Errorf("the command did not start: %s", output.Cause())
	case exit.Code != 0:
		job.end(crashed, fmt.Sprintf("status %d: %s", exit.Code, output.Cause()))
	default:
		job.end(runlog.Submitted, "")
	}
	return nil
}
