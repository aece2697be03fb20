package bench

import (
	"context"

	"twa/internal/jobs"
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
	// Solve records a start, what it spends and an end. An error is the pool's halt, or the
	// environment's, or else means that the agent cannot run at all, and ends the whole run.
	Solve(ctx context.Context, job jobs.Job) error
}
