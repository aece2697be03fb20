package bench

import (
	"context"
	"io"
	"time"

	"twa/internal/isolate"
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

// Job is what an Agent is given.
type Job struct {
	Place         isolate.Place
	RunID, TaskID string
	TaskFile      string
	// Output takes what the agent prints, and Record its events.
	Output io.Writer
	Record runlog.Listener
}

// trajectoryFile is where an agent may leave its trajectory, aside from the workspace.
const trajectoryFile = "trajectory.traj.json"

func (j Job) end(stop runlog.Stop, reason string) {
	j.Record(runlog.Event{Type: runlog.TypeEnd, Time: time.Now(), End: &runlog.End{Stop: stop, Reason: reason}})
}

// crashed is the ending of an agent that died or exited with a failure.
const crashed runlog.Stop = "crashed"
