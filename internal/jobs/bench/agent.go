package bench

import (
	"context"
	"errors"
	"io"
	"time"

	"twa/internal/jobs/isolate"
	"twa/internal/runlog"
)

// Arm is one of the things that a run compares. It has an Agent or Patches.
type Arm struct {
	Name string
	// About says what the arm is. A run resumes only if it is unchanged.
	About   string
	Agent   Agent
	Patches func(context.Context, Task) (string, error)
}

// Agent changes a workspace.
type Agent interface {
	// Solve records a start, what it spends and an end. An error means that the
	// agent cannot run at all, and ends the whole run.
	Solve(ctx context.Context, job Job) error
}

// resumer is an Agent that can go on with a run that was cut short, so that
// its calls are not paid for again.
type resumer interface {
	// logPath is where the agent keeps its own log of the run with this id.
	logPath(place isolate.Place, id string) string
}

// errNoStart is the error of an agent that ended before its first event.
var errNoStart = errors.New("did not start")

// Job is what an Agent is given.
type Job struct {
	Place         isolate.Place
	RunID, TaskID string
	TaskFile      string
	// Resume is the id of the run to go on with. Only a resumer is given one.
	Resume string
	// Output takes what the agent prints, and Record its events.
	Output io.Writer
	Record runlog.Listener
	// OverBudget, if set, reports that the run can pay for no more. The agent is then
	// interrupted before its next call, so that what it has paid for is not wasted.
	OverBudget func() bool
}

// The files that lie aside from the workspace.
const (
	taskFile       = "task.md"
	trajectoryFile = "trajectory.traj.json" // which the agent may leave
)

func (j Job) end(stop runlog.Stop, reason string) {
	j.Record(runlog.Event{Type: runlog.TypeEnd, Time: time.Now(), End: &runlog.End{Stop: stop, Reason: reason}})
}

// crashed is the ending of an agent that died or exited with a failure.
const crashed runlog.Stop = "crashed"
