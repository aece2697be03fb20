package fleet

import (
	"time"

	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/workflow"
)

// The names that histories hold. Changing one strands the jobs that are under way.
const (
	jobWorkflow  = "twa-job"
	listWorkflow = "twa-list"
	jobActivity  = "run"
	partSignal   = "part"
)

// Temporal refuses a payload over 2 MB, warns of one over 512 KB, and ends a
// workflow whose history passes 50 MB. JSON adds a third to each size here.
const (
	maxInputBytes  = 1400 << 10
	partBytes      = 256 << 10
	maxOutputBytes = 8 << 20
)

const (
	// listLife is how long a batch's name is known, before the namespace's retention starts.
	listLife = 30 * 24 * time.Hour
	// longestTry is only a backstop: twa has time limits of its own.
	longestTry = 7 * 24 * time.Hour
)

// order is a job as a worker gets it.
type order struct {
	Kind  Kind     `json:"kind"`
	ID    string   `json:"id"`
	Flags []string `json:"flags,omitempty"`
	Files []byte   `json:"files"`
	Patience
}

// Patience says when a job is given to another worker, and how often.
type Patience struct {
	Heartbeat time.Duration `json:"heartbeat"`
	Tries     int32         `json:"tries"`
}

// report is a worker's answer: the result of the workflow, or the details of its failure.
type report struct {
	Outcome
	// Archive is the digest of the job's files. Their parts came before it, as signals.
	Archive string `json:"archive,omitempty"`
}

// part is a piece of an archive. A try that was cut off may have left parts of another.
type part struct {
	Archive string `json:"archive"`
	Index   int    `json:"index"`
	Data    []byte `json:"data"`
}

func runJob(ctx workflow.Context, o order) (r report, err error) {
	workflow.Go(ctx, func(ctx workflow.Context) {
		for parts := workflow.GetSignalChannel(ctx, partSignal); ; {
			parts.Receive(ctx, nil) // they are there to be in the history
		}
	})
	ctx = workflow.WithActivityOptions(ctx, workflow.ActivityOptions{
		StartToCloseTimeout: longestTry,
		HeartbeatTimeout:    o.Heartbeat,
		RetryPolicy: &temporal.RetryPolicy{InitialInterval: 2 * time.Second, BackoffCoefficient: 4,
			MaximumInterval: 5 * time.Minute, MaximumAttempts: o.Tries},
	})
	err = workflow.ExecuteActivity(ctx, jobActivity, o).Get(ctx, &r)
	return r, err
}

// keepList does nothing but stay open, so that its input can be read. Temporal's
// own search would lag behind a submission, and needs more of a cluster.
func keepList(ctx workflow.Context, _ []byte) error { return workflow.Sleep(ctx, listLife) }
