// Package batch runs jobs whose success a command can check. Each gets a checkout
// of its own and a twa of its own. The batch, not the agent, runs the checks and
// feeds their failures back, and a change that passes becomes a patch.
package batch

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"sync"

	"twa/internal/jobs/batch/jobfile"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
)

// Plan describes a batch.
type Plan struct {
	Jobs []jobfile.Job
	// Agent returns the twa that works on a job.
	Agent   func(jobfile.Job) bench.Twa
	Machine Machine

	Parallel int
	// BudgetUSD bounds the jobs together, earlier processes included. Zero is no bound.
	BudgetUSD float64
	// Dir keeps the results. Jobs that it shows as finished are not repeated.
	Dir         string
	RetryFailed bool
	Branches    bool
	Display     Display
}

// Display shows a batch. Calls come from several goroutines.
type Display interface {
	// Working says what a job is doing now, and what it has cost.
	Working(id, activity string, usd float64)
	// Ended is told of each job once. Earlier says that an earlier process finished it.
	Ended(result Result, earlier bool)
}

type batch struct {
	Plan
	budget *sharedBudget
	seeds  *isolate.Seeds
	// halt keeps further jobs from starting.
	halt context.CancelCauseFunc

	mu        sync.Mutex
	unreached int // the latest jobs in a row that got no reply from their model
}

// Run carries out a plan, and returns a result for each job in the plan's order.
// An error says why some are unfinished.
func Run(ctx context.Context, plan Plan) ([]Result, error) {
	unlock, err := claimFolder(plan.Dir)
	if err != nil {
		return nil, err
	}
	defer unlock()
	starting, halt := context.WithCancelCause(ctx)
	defer halt(nil)
	b := &batch{Plan: plan, halt: halt, seeds: &isolate.Seeds{Dir: filepath.Join(plan.Dir, logsFolder, ".seeds")}}
	defer b.seeds.Discard()
	records, err := b.recall(ctx)
	if err != nil {
		return nil, err
	}

	results := make([]Result, len(records))
	slots := make(chan struct{}, plan.Parallel)
	cores := make(starter, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for i, r := range records {
		if r.Result.Status.Finished() {
			results[i] = b.end(ctx, r, true)
		}
	}
	for i, r := range records {
		if r.Result.Status.Finished() {
			continue
		}
		slots <- struct{}{}
		if starting.Err() != nil {
			results[i] = r.Result
			<-slots
			continue
		}
		yield := cores.admit()
		running.Go(func() {
			defer func() { <-slots }()
			defer yield()
			b.work(ctx, r, yield)
			results[i] = b.end(ctx, r, false)
		})
	}
	running.Wait()
	if Count(results)[Unfinished] > 0 {
		err = context.Cause(starting)
	}
	return results, errors.Join(err, SaveResults(plan.Dir, results))
}

// recall reads what earlier processes did and spent.
func (b *batch) recall(ctx context.Context) ([]*record, error) {
	records := make([]*record, len(b.Jobs))
	spent, open := 0.0, 0
	for i, job := range b.Jobs {
		r, err := openRecord(ctx, b.Dir, job, b.RetryFailed)
		if err != nil {
			return nil, err
		}
		records[i], spent = r, spent+r.Result.CostUSD+r.EarlierUSD
		if !r.Result.Status.Finished() {
			open++
		}
	}
	b.budget = newSharedBudget(b.BudgetUSD, spent, min(b.Parallel, open))
	return records, nil
}

// work takes a job as far as it goes, and sets its status.
func (b *batch) work(ctx context.Context, r *record, yield func()) {
	w := &worker{batch: b, record: r, yield: yield}
	err := w.run(ctx)
	switch {
	case err == nil:
	case ctx.Err() != nil:
		r.Result.Status, r.Result.Reason = Unfinished, "interrupted"
	case errors.Is(err, bench.ErrBudget):
		r.Result.Status, r.Result.Reason = Unfinished, err.Error()
		b.halt(err)
	default:
		r.Result.Status, r.Result.Reason = Errored, b.Machine.mask(err.Error())
	}

	b.mu.Lock()
	defer b.mu.Unlock()
	if errors.As(err, new(agentError)) {
		b.unreached++
	} else if r.Result.Calls > 0 {
		b.unreached = 0
	}
	if b.unreached == bench.MaxUnreached {
		b.halt(fmt.Errorf("%d jobs in a row could not use the model: %s", bench.MaxUnreached, r.Result.Reason))
	}
}

// end makes the job's branch, if one is due, and shows the result.
func (b *batch) end(ctx context.Context, r *record, earlier bool) Result {
	result := r.Result
	if result.Status == Validated {
		if err := r.checkPatch(); err != nil {
			result.Status, result.Reason = Errored, err.Error()
		}
	}
	if b.Branches && result.Status == Validated {
		var err error
		if result.Branch, err = makeBranch(context.WithoutCancel(ctx), r.job.GitDir, b.Dir, result); err != nil {
			result.Status, result.Reason = Errored, "the patch is valid, but has no branch: "+err.Error()
		}
	}
	b.Display.Ended(result, earlier)
	return result
}
