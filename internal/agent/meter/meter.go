// Package meter is the one wrapper that every model call passes: it enforces the
// budget before the call and records the bill after it.
package meter

import (
	"context"
	"fmt"
	"sync"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

// Budget limits a run. Zero means no limit.
type Budget struct {
	Steps   int
	CostUSD float64
}

// LimitError says that a limit has ended the run.
type LimitError struct {
	Stop   runlog.Stop
	Reason string
}

func (e *LimitError) Error() string { return e.Reason }

// Tariff is what the meter needs to know of a model.
type Tariff struct {
	Model     string
	MaxOutput int // 0 if unknown

	Tier model.Tier // the one that calls ask for

	// Cost prices one call in dollars; ok is false if the price is unknown.
	Cost func(usage model.Usage) (usd float64, ok bool)
}

// Meter holds one budget for all the models and conversations of a run. It
// learns what was spent from the log, so a resumed run keeps its bill.
type Meter struct {
	log *runlog.Log

	mu       sync.Mutex
	budget   Budget
	steps    int
	spentUSD float64
	cache    CacheWatch

	underWay int           // calls
	heldUSD  float64       // the most that they can cost
	settled  chan struct{} // closed and replaced when one of them ends

	warnings []string
	warned   map[string]bool
}

// New returns a meter that records in log.
func New(log *runlog.Log, budget Budget) *Meter {
	m := &Meter{log: log, budget: budget, settled: make(chan struct{}), warned: map[string]bool{}}
	log.Listen(m.observe)
	return m
}

// Renew sets a new budget and starts the count of steps again, as a chat does
// for each turn. Money already spent still counts.
func (m *Meter) Renew(budget Budget) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.budget, m.steps = budget, 0
}

// Wrap returns a client whose every call is metered. Retries belong outside it,
// so that failed attempts are billed too.
func (m *Meter) Wrap(client model.Client, tariff Tariff) model.Client {
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		if err := m.log.Err(); err != nil {
			return model.Reply{}, err
		}
		heldUSD, err := m.admit(ctx, &req, tariff)
		if err != nil {
			return model.Reply{}, err
		}
		defer m.release(heldUSD) // once the bill is in
		m.flushWarnings()

		began := time.Now()
		reply, err := client.Complete(ctx, req)
		if err != nil {
			m.refundStep(req)
		}
		if err == nil && tariff.Tier != "" && reply.Usage.Tier != tariff.Tier {
			m.warn(fmt.Sprintf("The server does not say that it used the %s tier, so the bill counts the full price.", tariff.Tier))
		}
		if err == nil || !reply.Usage.Zero() {
			m.log.Append(runlog.Event{Type: runlog.TypeSpend, Conversation: req.Conversation, Spend: &runlog.Spend{
				Model:   tariff.Model,
				Purpose: req.Purpose,
				Usage:   reply.Usage,
				CostUSD: tariff.bill(reply.Usage),
				Seconds: time.Since(began).Seconds(),
				Failed:  err != nil,
			}})
			m.flushWarnings()
		}
		return reply, err
	})
}

func (t Tariff) bill(usage model.Usage) *float64 {
	if usage.ChargedUSD != nil {
		return usage.ChargedUSD
	}
	if usd, ok := t.Cost(usage); ok {
		return &usd
	}
	return nil
}

// isStep excepts upkeep, which cannot go on for ever.
func isStep(req model.Request) bool { return !runlog.IsUpkeep(req.Purpose) }

// admit takes a step and the call's highest cost from the budget beforehand, so
// that parallel calls cannot overdraw it. A call that may not fit beside those
// under way waits to see what they cost.
func (m *Meter) admit(ctx context.Context, req *model.Request, tariff Tariff) (heldUSD float64, err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for m.budget.CostUSD > 0 && m.underWay > 0 && m.spentUSD+m.heldUSD+m.highestCost(*req, tariff) > m.budget.CostUSD {
		if err := m.awaitOne(ctx); err != nil {
			return 0, err
		}
	}
	if m.budget.Steps > 0 && m.steps >= m.budget.Steps {
		return 0, OutOfSteps(m.budget.Steps)
	}
	if m.budget.CostUSD > 0 {
		if err := m.afford(req, tariff); err != nil {
			return 0, err
		}
		heldUSD = m.highestCost(*req, tariff)
	}
	if isStep(*req) {
		m.steps++
	}
	m.underWay++
	m.heldUSD += heldUSD
	return heldUSD, nil
}

// awaitOne gives up the lock until a call ends.
func (m *Meter) awaitOne(ctx context.Context) error {
	settled := m.settled
	m.mu.Unlock()
	defer m.mu.Lock()
	select {
	case <-settled:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func (m *Meter) release(heldUSD float64) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.underWay--
	m.heldUSD -= heldUSD
	close(m.settled)
	m.settled = make(chan struct{})
}

func (m *Meter) refundStep(req model.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if isStep(req) {
		m.steps--
	}
}

func (m *Meter) observe(event runlog.Event) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if event.Type == runlog.TypeStart {
		m.warnings = nil // those of a resumed run's past have been given
	}
	if event.Type == runlog.TypeSpend && event.Spend.CostUSD != nil {
		m.spentUSD += *event.Spend.CostUSD
	}
	if miss, ok := m.cache.Observe(event); ok && !miss.Expected {
		m.warnOnce("The prompt cache missed: " + miss.Cause + ".")
	}
}

func (m *Meter) warn(text string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.warnOnce(text)
}

// warnOnce queues a warning, since a listener may not append to the log.
func (m *Meter) warnOnce(text string) {
	if !m.warned[text] {
		m.warned[text] = true
		m.warnings = append(m.warnings, text)
	}
}

func (m *Meter) flushWarnings() {
	m.mu.Lock()
	warnings := m.warnings
	m.warnings = nil
	m.mu.Unlock()
	for _, text := range warnings {
		m.log.Notice(text)
	}
}

// OutOfSteps is the error of a run that has taken all of its steps.
func OutOfSteps(limit int) *LimitError {
	if limit == 1 {
		return &LimitError{runlog.StepLimit, "reached the limit of 1 step (--max-steps)"}
	}
	return &LimitError{runlog.StepLimit, fmt.Sprintf("reached the limit of %d steps (--max-steps)", limit)}
}
