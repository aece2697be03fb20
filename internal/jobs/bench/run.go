package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"twa/internal/runlog"
)

// Plan describes a run: every arm tries every task, Repeats times.
type Plan struct {
	Tasks   []Task
	Arms    []Arm
	Repeats int
	Jobs    int
	// BudgetUSD bounds the run's attempts together, earlier processes included. Zero is no bound.
	BudgetUSD float64
	NoGrade   bool
	// Dir keeps the results. Attempts that it already holds are not repeated.
	Dir string
	// Save, if set, is kept up to date with all results as a JSON array.
	Save string
	// Hidden are paths that an agent has no business with. Calls that name one are recorded.
	Hidden  []string
	Display Display
}

// Display shows a run. Calls may come from several goroutines.
type Display interface {
	// Watch is told that an agent starts, and returns who gets its events until done.
	Watch(attempt Result) (listen runlog.Listener, done func())
	// Progress is told whenever a figure changes. ended is nil unless an attempt has just ended.
	Progress(p Progress, ended *Result)
	Warn(text string)
}

// Progress is how far a run has come.
type Progress struct {
	Done, Total, Passed int
	SpentUSD            float64
}

type runner struct {
	Plan
	runID string
	store *store

	// funds is cancelled when no more model calls may start. Grading is free, and goes on.
	funds   context.Context
	exhaust context.CancelCauseFunc

	mu       sync.Mutex
	progress Progress
	// unreached counts the latest attempts in a row that got no reply from their model.
	unreached int
}

// checkedTask checks its environment once for all arms.
type checkedTask struct {
	Task
	once  sync.Once
	fault error
}

func (t *checkedTask) check(ctx context.Context) error {
	t.once.Do(func() { t.fault = t.Check(ctx) })
	return t.fault
}

// Run carries out a plan. It returns the results that there are, in the plan's
// order, even with an error.
func Run(ctx context.Context, plan Plan) ([]Result, error) {
	store, err := openStore(plan)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &runner{Plan: plan, runID: store.RunID, store: store}
	r.funds, r.exhaust = context.WithCancelCause(ctx)

	queue := r.pending()
	var workers sync.WaitGroup
	for range min(plan.Jobs, len(queue)) {
		workers.Go(func() {
			for a := range queue {
				if ctx.Err() != nil {
					return
				}
				if err := r.try(ctx, a); err != nil && !errors.Is(err, errPaused) {
					abort(err)
				}
			}
		})
	}
	workers.Wait()
	if r.progress.Done < r.progress.Total {
		err = context.Cause(r.funds)
	}
	return store.results(), errors.Join(err, store.close())
}

// pending queues the attempts that lack a result, and accounts for the rest.
// The arms of one task are neighbours, so a run that stops early is still paired.
func (r *runner) pending() <-chan *attempt {
	r.progress.Total = len(r.Tasks) * len(r.Arms) * r.Repeats
	queue := make(chan *attempt, r.progress.Total)
	defer close(queue)
	tasks := map[string]*checkedTask{}
	for _, task := range r.Tasks {
		tasks[task.ID()] = &checkedTask{Task: task}
	}
	for k, arm := range r.attempts() {
		if result, ok := r.store.settled(k); ok {
			r.progress.add(result)
			r.progress.SpentUSD += result.Dollars()
			continue
		}
		dir := k.folder(r.Dir)
		r.progress.SpentUSD += spentSoFar(filepath.Join(dir, journalFile))
		queue <- &attempt{runner: r, arm: arm, task: tasks[k.task], dir: dir, result: Result{Task: k.task, Arm: k.arm, Repeat: k.repeat}}
	}
	r.changed(nil)
	return queue
}

func spentSoFar(journal string) float64 {
	var run runlog.Summary
	for event, err := range runlog.ReadFile(journal) {
		if err == nil {
			run.Apply(event)
		}
	}
	return run.CostUSD
}

func (p *Progress) add(result Result) {
	p.Done++
	if result.Status == Pass {
		p.Passed++
	}
}

func (r *runner) try(ctx context.Context, a *attempt) error {
	if _, err := os.Stat(a.path(PatchFile)); err != nil && a.arm.Agent != nil && r.funds.Err() != nil {
		return errPaused
	}
	result, err := a.run(ctx)
	if err != nil {
		return err
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.store.add(result); err != nil {
		return err
	}
	r.progress.add(result)
	r.changed(&result)
	if r.unreached++; result.Status != Errored || result.Usage != nil {
		r.unreached = 0
	}
	if r.unreached == MaxUnreached {
		r.exhaust(fmt.Errorf("%d attempts in a row got no reply from the model: %s", MaxUnreached, result.Error))
	}
	return nil
}

// charge counts a model call against the budget.
func (r *runner) charge(event runlog.Event) {
	if event.Type != runlog.TypeSpend {
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if cost := event.Spend.CostUSD; cost != nil {
		r.progress.SpentUSD += *cost
	} else if r.BudgetUSD > 0 {
		r.exhaust(UnpricedError(event.Spend.Model))
	}
	r.changed(nil)
}

func (r *runner) changed(ended *Result) {
	if r.BudgetUSD > 0 && r.progress.SpentUSD >= r.BudgetUSD {
		r.exhaust(ErrBudget)
	}
	r.Display.Progress(r.progress, ended)
}
