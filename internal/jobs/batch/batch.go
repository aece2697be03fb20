// Package batch runs jobs whose success a command can check. Each gets a checkout
// of its own and a twa of its own. The batch, not the agent, runs the checks and
// feeds their failures back, and a change that passes becomes a patch.
package batch

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"twa/internal/jobs"
	"twa/internal/jobs/batch/jobfile"
	"twa/internal/jobs/isolate"
	"twa/internal/text/plain"
)

// Plan describes a batch.
type Plan struct {
	File string // an absolute path
	Jobs []jobfile.Job
	// Agent returns the twa that works on a job.
	Agent   func(jobfile.Job) jobs.Twa
	Machine Machine

	jobs.Limits
	// Dir keeps the results. Jobs that it shows as finished are not repeated.
	Dir         string
	RetryFailed bool
	Branches    bool
	// NoReuse gives every job that fails its checks to a model.
	NoReuse bool
	// ReuseDir, if set, is where the processes that run the jobs of one for_each share their solutions.
	ReuseDir string
	// Combine also makes one patch of all. The jobs must have one commit.
	Combine bool
	Screen  *jobs.Screen
}

type batch struct {
	Plan
	pool  *jobs.Pool
	seeds *isolate.Seeds

	firstMu sync.Mutex
	first   map[string]*firstFailures // by series

	// series has the for_each entries whose jobs may be done without a model.
	series map[string]*series
	// startable has the entries of the file whose checks are all known to start.
	startable sync.Map
	// uncommitted has the files that the user has changed, by repository.
	uncommitted map[string][]string
}

// Run carries out a plan, and returns a result for each job in the plan's order.
// An error says why some are unfinished.
func Run(ctx context.Context, plan Plan) ([]Result, error) {
	unlock, err := jobs.Lock(filepath.Join(plan.Dir, logsFolder), "batch")
	if err != nil {
		return nil, err
	}
	defer unlock()
	b := &batch{Plan: plan, seeds: &isolate.Seeds{Dir: filepath.Join(plan.Dir, logsFolder, ".seeds")}}
	defer b.seeds.Discard()
	b.first = map[string]*firstFailures{}
	records, spent := make([]*record, len(b.Jobs)), 0.0
	for i, job := range b.Jobs {
		if records[i], err = openRecord(ctx, b.Dir, job, b.RetryFailed); err != nil {
			return nil, err
		}
		spent += records[i].Result.CostUSD + records[i].EarlierUSD
		b.Screen.Expect(job.ID)
	}

	if err := b.findUncommitted(ctx); err != nil {
		return nil, err
	}

	ownDir := filepath.Join(plan.Dir, logsFolder, ".series")
	if err := os.RemoveAll(ownDir); err != nil { // the records say which solutions still stand
		return nil, err
	}
	defer os.RemoveAll(ownDir)
	b.findSeries(cmp.Or(plan.ReuseDir, ownDir), records)

	results := make([]Result, len(records))
	var open []int
	for i, r := range records {
		if results[i] = r.Result; r.Result.Status.Finished() {
			results[i] = b.end(ctx, r, true)
			if r.Result.Status == Validated {
				b.noteEnd(r)
			}
		} else {
			open = append(open, i)
		}
	}
	b.pool = jobs.NewPool(ctx, b.Limits, len(open), spent)
	b.pool.Run(func(n int, yield func()) {
		if i := open[n]; b.mayStart(records[i]) {
			b.work(ctx, records[i], yield)
			results[i] = b.end(ctx, records[i], false)
		}
	})
	if Count(results)[Unfinished] > 0 {
		err = b.pool.Halted()
	}
	if b.Combine && ctx.Err() == nil {
		err = errors.Join(err, b.combine(ctx, results))
	}
	return results, errors.Join(err, SaveResults(plan.Dir, results))
}

// mayStart lets a job that may need no model start even when the budget is spent.
func (b *batch) mayStart(r *record) bool {
	halt := b.pool.Halted()
	return halt == nil || errors.Is(halt, jobs.ErrBudget) && b.series[r.job.Series].known() != nil
}

// work takes a job as far as it goes, and sets its status.
func (b *batch) work(ctx context.Context, r *record, yield func()) {
	w := &worker{batch: b, record: r, yield: yield, letOthersGo: func() {}}
	err := w.run(ctx)
	b.series[r.job.Series].learn(r)
	w.letOthersGo()
	switch {
	case err == nil:
	case ctx.Err() != nil:
		r.Result.Status, r.Result.Reason = Unfinished, "interrupted"
	case b.pool.IsHalt(err):
		r.Result.Status, r.Result.Reason = Unfinished, err.Error()
	default:
		r.Result.Status, r.Result.Reason = Errored, b.Machine.mask(err.Error())
	}
	if errors.As(err, new(agentError)) {
		b.pool.Unreached(r.Result.Reason)
		return
	}
	if r.Result.Calls > 0 {
		b.pool.Reached()
	}
	b.noteEnd(r)
}

// end makes the job's branch, if one is due, and shows the result. Of the jobs
// that an earlier process finished, it shows only the failures.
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
	if b.Screen.Ended(result.ID, result.Bill); !earlier || !result.Status.OK() {
		b.show(result)
	}
	return result
}

func (b *batch) show(result Result) {
	paint, remark := b.Screen.Style.Bad, result.Reason
	if result.Status.OK() {
		paint = b.Screen.Style.Good
	}
	if result.Status == Validated {
		remark = strings.TrimSuffix(strings.TrimSuffix(result.Patch+", "+result.Branch, ", ")+"; "+result.Reason, "; ")
	}
	b.Screen.Print(b.Screen.Row(paint(string(result.Status)), result.ID, result.Cost(), plain.Text(remark)))
}
