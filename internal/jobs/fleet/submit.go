package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/client"
)

// Submission says how a batch is to run.
type Submission struct {
	Name, Queue string
	Patience
	RetryFailed bool
	// BudgetUSD bounds all tries of all jobs, earlier submissions included. Zero is no bound.
	BudgetUSD float64
}

// Receipt says what a submission changed.
type Receipt struct {
	Started int
	// Dropped were unfinished, and have been edited or are no longer in the batch.
	Dropped int
	// Moved says that some jobs were first submitted for another commit.
	Moved bool
}

// RefusedError is a fault of a request that was found before anything was changed.
type RefusedError struct{ error }

// Submit starts the jobs that are neither under way nor finished, so it can be repeated after any stop.
func (f *Fleet) Submit(ctx context.Context, b *Batch, s Submission) (receipt Receipt, err error) {
	orders, err := f.orders(b, s.Patience)
	if err != nil {
		return receipt, RefusedError{err}
	}
	earlier, err := f.loadList(ctx, s.Name)
	if err != nil && !errors.Is(err, ErrUnknown) {
		return receipt, err
	}
	if err := f.setBudget(ctx, s, len(orders)); err != nil {
		return receipt, err
	}
	l := list{Name: s.Name, Kind: b.Kind}
	left := map[string]entry{}
	for _, e := range earlier.Jobs {
		left[l.workflowID(e)] = e
	}
	for _, j := range b.jobs {
		e := j.entry
		if same, ok := left[l.workflowID(e)]; ok {
			receipt.Moved, e = receipt.Moved || same.Commit != e.Commit, same
			delete(left, l.workflowID(e))
		}
		l.Jobs = append(l.Jobs, e)
	}
	// No job may run that the list does not name, or it could not be cancelled.
	earlier.Jobs = slices.DeleteFunc(earlier.Jobs, func(e entry) bool { return left[l.workflowID(e)] != e })
	if receipt.Dropped, err = f.stop(ctx, earlier); err != nil {
		return receipt, err
	}
	if err := f.saveList(ctx, l, s.Queue); err != nil {
		return receipt, err
	}
	var started atomic.Int32
	err = inParallel(ctx, len(orders), func(ctx context.Context, i int) error {
		err := f.start(ctx, l.workflowID(l.Jobs[i]), orders[i], s)
		if errors.As(err, new(*serviceerror.WorkflowExecutionAlreadyStarted)) {
			return nil
		}
		started.Add(1)
		return err
	})
	receipt.Started = int(started.Load())
	return receipt, err
}

func (f *Fleet) orders(b *Batch, patience Patience) (orders []order, err error) {
	const advice = "keys belong in the workers' environment, since Temporal would keep them"
	if flags := strings.Join(b.Flags, " "); f.secrets.Mask(flags) != flags || strings.Contains(flags, "--api-key") {
		return nil, errors.New("a flag holds a key: " + advice)
	}
	for _, j := range b.jobs {
		for _, file := range j.files {
			if text := string(file.data); f.secrets.Mask(text) != text {
				return nil, fmt.Errorf("%s holds a key: %s", j.ID, advice)
			}
		}
		packed := j.files.pack()
		if len(packed) > maxInputBytes {
			return nil, fmt.Errorf("%s packs to %s; keep its code in a repository", j.ID, excess(len(packed), maxInputBytes))
		}
		orders = append(orders, order{Kind: b.Kind, ID: j.ID, Flags: b.Flags, Files: packed, Patience: patience})
	}
	return orders, nil
}

func (f *Fleet) start(ctx context.Context, workflowID string, o order, s Submission) error {
	reuse := enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE_FAILED_ONLY
	if s.RetryFailed {
		state, err := f.state(ctx, workflowID, false)
		if err != nil {
			return err
		}
		if state.Status == Failed {
			reuse = enums.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE
		}
	}
	_, err := f.temporal.ExecuteWorkflow(ctx, client.StartWorkflowOptions{
		ID: workflowID, TaskQueue: s.Queue, WorkflowIDReusePolicy: reuse, WorkflowExecutionErrorWhenAlreadyStarted: true,
	}, jobWorkflow, o)
	return err
}

// Cancel stops the jobs with these ids, or all of a batch, and returns how many were unfinished.
func (f *Fleet) Cancel(ctx context.Context, name string, ids []string) (int, error) {
	l, err := f.loadList(ctx, name)
	if err != nil {
		return 0, err
	}
	for _, id := range ids {
		if !slices.ContainsFunc(l.Jobs, func(e entry) bool { return e.ID == id }) {
			return 0, RefusedError{fmt.Errorf("%s has no job %s", name, id)}
		}
	}
	l.Jobs = slices.DeleteFunc(l.Jobs, func(e entry) bool { return len(ids) > 0 && !slices.Contains(ids, e.ID) })
	return f.stop(ctx, l)
}

// stop terminates, since Temporal's gentler cancelling waits for a worker. One
// that has the job learns of it at its next heartbeat.
func (f *Fleet) stop(ctx context.Context, l list) (int, error) {
	var stopped atomic.Int32
	err := inParallel(ctx, len(l.Jobs), func(ctx context.Context, i int) error {
		// From the end, or workers would take up the next jobs as fast as theirs were stopped.
		err := f.temporal.TerminateWorkflow(ctx, l.workflowID(l.Jobs[len(l.Jobs)-1-i]), "", "twa-fleet")
		if isGone(err) {
			return nil
		}
		stopped.Add(1)
		return err
	})
	return int(stopped.Load()), err
}
