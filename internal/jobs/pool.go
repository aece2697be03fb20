// Package jobs is what running many agents takes, whatever they work on: a pool with one budget,
// an output folder, a site that outlives a kill, twa as a child process, and the screen.
// Packages batch and bench add how a job is prepared, judged and stored.
package jobs

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"
	"time"
)

const (
	// headStart is the longest that a job keeps the next from starting: a longer set-up may be waiting for the network.
	headStart = 150 * time.Millisecond
	// maxUnreached keeps a wrong key or a dead server from failing every job in turn.
	maxUnreached = 3
)

// Limits bound the jobs of a command together.
type Limits struct {
	Parallel int
	// BudgetUSD includes what earlier processes spent. Zero is no bound.
	BudgetUSD float64
}

// Pool runs jobs within their Limits.
type Pool struct {
	jobs, slots int
	limited     bool // there is a budget
	spending    context.Context
	halt        context.CancelCauseFunc

	mu           sync.Mutex
	released     sync.Cond
	leftUSD      float64
	reservations int
	unreached    int // the latest jobs in a row that got no reply from their model
}

// NewPool makes a pool for a number of jobs. It halts when ctx ends.
func NewPool(ctx context.Context, limits Limits, jobs int, spentUSD float64) *Pool {
	p := &Pool{jobs: jobs, slots: min(limits.Parallel, jobs), limited: limits.BudgetUSD > 0, leftUSD: limits.BudgetUSD - spentUSD}
	p.spending, p.halt = context.WithCancelCause(ctx)
	p.released.L = &p.mu
	return p
}

// Run calls work for each job in order, also once the pool has halted, since some work is free.
//
// Only one job for each core starts at a time. Jobs that shared the cores would all call their model
// late, and all want the cores again when it replies. A job calls yield to let the next one start.
func (p *Pool) Run(work func(job int, yield func())) {
	slots, cores := make(chan struct{}, p.slots), make(chan struct{}, runtime.GOMAXPROCS(0))
	var running sync.WaitGroup
	for job := range p.jobs {
		slots <- struct{}{}
		cores <- struct{}{}
		yield := sync.OnceFunc(func() { <-cores })
		time.AfterFunc(headStart, yield)
		running.Go(func() {
			defer func() { <-slots }()
			defer yield()
			work(job, yield)
		})
	}
	running.Wait()
}

// Halt keeps further agents from starting. The first cause stands.
func (p *Pool) Halt(cause error) { p.halt(cause) }

// Halted returns why no agent may start, or nil.
func (p *Pool) Halted() error { return context.Cause(p.spending) }

// IsHalt reports whether err is the pool's halt, and so no fault of the job that met it.
func (p *Pool) IsHalt(err error) bool { return err != nil && errors.Is(err, p.Halted()) }

// Reached notes that a job's model answered.
func (p *Pool) Reached() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.unreached = 0
}

// Unreached notes that a job could not use its model, and halts after a few in a row.
func (p *Pool) Unreached(reason string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.unreached++; p.unreached == maxUnreached {
		p.halt(fmt.Errorf("%d jobs in a row got no reply from the model: %s", maxUnreached, reason))
	}
}
