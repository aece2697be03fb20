package bench

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"sync/atomic"

	"twa/internal/jobs"
	"twa/internal/view/term"
)

// Plan describes a run: every arm tries every task, Repeats times.
type Plan struct {
	Tasks   []Task
	Arms    []Arm
	Repeats int
	jobs.Limits
	NoGrade bool
	// Dir keeps the results. Attempts that it already holds are not repeated.
	Dir string
	// Save, if set, is kept up to date with all results as a JSON array.
	Save string
	// Hidden are paths that an agent has no business with. Calls that name one are recorded.
	Hidden []string
	Screen *jobs.Screen
}

type runner struct {
	Plan
	pool *jobs.Pool

	mu    sync.Mutex // keeps the lines of the store and the screen in order
	store *store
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
	unlock, err := jobs.Lock(plan.Dir, "bench")
	if err != nil {
		return nil, err
	}
	defer unlock()
	store, err := openStore(plan)
	if err != nil {
		return nil, err
	}
	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	r := &runner{Plan: plan, store: store}
	pending, spent, err := r.pending(ctx)
	if err != nil {
		return nil, errors.Join(err, store.close())
	}
	r.pool = jobs.NewPool(ctx, plan.Limits, len(pending), spent)
	var paused atomic.Bool
	r.pool.Run(func(i int, _ func()) {
		err := r.try(ctx, pending[i])
		if err != nil {
			paused.Store(true)
		}
		if err != nil && !errors.Is(err, errPaused) {
			abort(err)
		}
	})
	if paused.Load() {
		err = cmp.Or(context.Cause(ctx), r.pool.Halted())
	}
	return store.results(), errors.Join(err, store.close())
}

// pending returns the attempts that lack a result, and what all have cost so far.
// The arms of one task are neighbours, so a run that stops early is still paired.
func (r *runner) pending(ctx context.Context) (pending []*attempt, spentUSD float64, err error) {
	tasks := map[string]*checkedTask{}
	for _, task := range r.Tasks {
		tasks[task.ID()] = &checkedTask{Task: task}
	}
	for k, arm := range r.attempts() {
		a := &attempt{runner: r, arm: arm, task: tasks[k.task], dir: k.folder(r.Dir)}
		a.result = Result{Task: k.task, Arm: k.arm, Repeat: k.repeat}
		r.Screen.Expect(a.id())
		if result, ok := r.store.settled(k); ok {
			r.Screen.Ended(a.id(), result.Bill())
			spentUSD += result.Dollars()
			continue
		}
		if err := a.catchUp(ctx); err != nil {
			return nil, 0, err
		}
		pending, spentUSD = append(pending, a), spentUSD+jobs.ReadRun(a.path(journalFile)).CostUSD
	}
	return pending, spentUSD, nil
}

// try takes an attempt to its result. Grading is free, so it goes on after the pool has halted.
func (r *runner) try(ctx context.Context, a *attempt) error {
	if _, err := os.Stat(a.path(PatchFile)); ctx.Err() != nil || err != nil && a.arm.Agent != nil && r.pool.Halted() != nil {
		return errPaused
	}
	result, err := a.run(ctx)
	r.mu.Lock()
	defer r.mu.Unlock()
	done, total := r.Screen.Ended(a.id(), result.Bill())
	if err != nil {
		return err
	}
	if err := r.store.add(result); err != nil {
		return err
	}
	paint := r.Screen.Style.Warn
	switch result.Status {
	case Pass, Ungraded:
		paint = r.Screen.Style.Good
	case Fail, NotSubmitted:
		paint = r.Screen.Style.Bad
	}
	all := len(r.Tasks) * len(r.Arms) * r.Repeats
	line := fmt.Sprintf("%d/%d %s %s, %s so far", done, all, paint(result.Status.label()), a.id(), term.Dollars(total.CostUSD))
	r.Screen.Print(strings.TrimSuffix(line+": "+result.remark(), ": "))
	if result.Status == Errored && result.Usage == nil {
		r.pool.Unreached(result.Error)
	} else {
		r.pool.Reached()
	}
	return nil
}
