package fleet

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"

	"twa/internal/host/disk"
	"twa/internal/jobs"
	"twa/internal/jobs/isolate"
)

// beat is how soon a worker learns that its job was cancelled.
const beat = 2 * time.Second

// solutionsFolder, in a worker's, has what the jobs of each batch may reuse.
const solutionsFolder = "solutions"

// Worker describes one machine's share of the work.
type Worker struct {
	Queue    string
	Parallel int
	// Dir keeps a job until Temporal has its result, so that another try here pays for nothing twice.
	Dir string
	Twa Twa
	// Flags are twa's, for all jobs and for each kind. A job's own beat them.
	Flags     []string
	KindFlags map[Kind][]string
	// Show is told when a job starts and ends, from several goroutines.
	Show func(Outcome)
}

type runner struct {
	*Fleet
	Worker
	identity string
}

// Work takes jobs until ctx ends. It then interrupts them, and Temporal hands them on.
func (f *Fleet) Work(ctx context.Context, w Worker) error {
	if err := os.MkdirAll(w.Dir, 0o755); err != nil {
		return err
	}
	disk.RemoveOlder(filepath.Join(w.Dir, solutionsFolder), listLife)
	host, _ := os.Hostname() // it only labels the worker
	r := &runner{Fleet: f, Worker: w, identity: fmt.Sprintf("%d@%s", os.Getpid(), host)}
	poller := worker.New(f.temporal, w.Queue, worker.Options{
		Identity:                           r.identity,
		MaxConcurrentActivityExecutionSize: w.Parallel,
		MaxHeartbeatThrottleInterval:       beat,
		WorkerStopTimeout:                  time.Minute,
		BackgroundActivityContext:          ctx,
	})
	poller.RegisterWorkflowWithOptions(runJob, workflow.RegisterOptions{Name: jobWorkflow})
	poller.RegisterWorkflowWithOptions(keepList, workflow.RegisterOptions{Name: listWorkflow})
	poller.RegisterWorkflowWithOptions(keepBudget, workflow.RegisterOptions{Name: budgetWorkflow})
	poller.RegisterActivityWithOptions(r.try, activity.RegisterOptions{Name: jobActivity})
	stop := make(chan any)
	defer context.AfterFunc(ctx, func() { close(stop) })()
	return poller.Run(stop)
}

// try is the activity. It fails if the job should have another try, here or elsewhere.
func (r *runner) try(ctx context.Context, o order) (report, error) {
	defer heartbeat(ctx)()
	info := activity.GetInfo(ctx)
	folder := filepath.Join(r.Dir, digestOf([]byte(info.Namespace+" "+info.WorkflowExecution.ID)))
	t := &try{runner: r, order: o, folder: folder, place: isolate.Place{Dir: filepath.Join(folder, "in")}}
	name, _, _ := strings.Cut(info.WorkflowExecution.ID, "/")
	t.shared = filepath.Join(r.Dir, solutionsFolder, digestOf([]byte(info.Namespace+" "+name)))
	t.Outcome = Outcome{ID: o.ID, Status: Running, Worker: r.identity, Try: info.Attempt}
	r.Show(t.Outcome)

	if err := t.runInBudget(ctx, name); errors.Is(err, jobs.ErrBudget) {
		t.Status, t.Reason, t.final = Unfinished, err.Error(), true
	} else if err != nil {
		t.Status, t.Reason = Errored, err.Error()
	}
	if ctx.Err() != nil {
		t.Status, t.Reason = Errored, "its worker was stopped"
		r.Show(Outcome{ID: o.ID, Status: Cancelled})
		return report{}, t.failure()
	}
	var unsent error
	if t.Status != Unfinished && (t.Status != Errored || t.final || info.Attempt >= o.Tries) {
		unsent = t.send(ctx)
	}
	if unsent != nil {
		t.Status, t.Reason = Errored, fmt.Sprintf("%v; its files are in %s on %s", unsent, t.output(), r.identity)
	}
	t.Reason = r.secrets.Mask(t.Reason)
	r.Show(t.Outcome)
	if t.Status == Errored || t.Status == Unfinished {
		return report{}, t.failure()
	}
	// Returning the result would not tell when Temporal has it, and the folder may go only then.
	if err := r.temporal.CompleteActivity(ctx, info.TaskToken, t.report, nil); err != nil {
		return report{}, err
	}
	if !t.withheld {
		_ = os.RemoveAll(folder) // the result stands either way
	}
	return report{}, activity.ErrResultPending
}

func (t *try) failure() error {
	return temporal.NewApplicationErrorWithOptions(t.Reason, "", temporal.ApplicationErrorOptions{NonRetryable: t.final, Details: []any{t.report}})
}

func heartbeat(ctx context.Context) (stop func()) {
	beating, stop := context.WithCancel(context.WithoutCancel(ctx))
	go func() {
		for ticks := time.Tick(beat / 2); beating.Err() == nil; <-ticks {
			activity.RecordHeartbeat(ctx)
		}
	}()
	return stop
}

func digestOf(data []byte) string { return fmt.Sprintf("%.12x", sha256.Sum256(data)) }
