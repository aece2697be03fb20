package jobs

import (
	"io"
	"time"

	"twa/internal/runlog"
)

// The files that lie aside from the workspace.
const (
	TaskFile       = "task.md"              // what the agent is told next
	TrajectoryFile = "trajectory.traj.json" // which the agent may leave
)

// Crashed is the ending of an agent that died or exited with a failure.
const Crashed runlog.Stop = "crashed"

// Job is what an agent is given.
type Job struct {
	Site
	Pool          *Pool
	RunID, TaskID string
	// Shared is a folder of all the pool's jobs, which outlives the process.
	Shared string
	// Output takes what the agent prints, and Record its events.
	Output io.Writer
	Record runlog.Listener
}

// End records an ending that the agent could not.
func (j Job) End(stop runlog.Stop, reason string) {
	j.Record(runlog.Event{Type: runlog.TypeEnd, Time: time.Now(), End: &runlog.End{Stop: stop, Reason: reason}})
}

// EnvironmentError marks a fault of a job's set-up or of the machine, which says nothing about the agent.
type EnvironmentError struct{ error }

// InEnvironment makes err an EnvironmentError.
func InEnvironment(err error) error { return EnvironmentError{err} }
