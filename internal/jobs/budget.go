package jobs

import (
	"errors"
	"fmt"

	"twa/internal/runlog"
	"twa/internal/view/term"
)

// ErrBudget says that the budget halted a pool. A rerun with a larger one goes on from there.
var ErrBudget = errors.New("the budget is spent")

// Reserve sets aside a fair share of the budget, and never more than most. An agent keeps to
// its share before every call, so together they cannot overspend. Short is a sum that has
// proved too small for the next call: Reserve waits until more is free. An error is the pool's halt.
func (p *Pool) Reserve(most, short float64) (usd float64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for p.limited && p.leftUSD <= short && p.leftUSD < most && p.Halted() == nil {
		if p.reservations == 0 {
			p.halt(ErrBudget)
		} else {
			p.released.Wait()
		}
	}
	if err := p.Halted(); err != nil || !p.limited {
		return most, err
	}
	share := p.leftUSD / float64(max(1, p.slots-p.reservations))
	usd = min(most, p.leftUSD, max(share, 2*short))
	p.leftUSD, p.reservations = p.leftUSD-usd, p.reservations+1
	return usd, nil
}

// Release ends a reservation, and takes back what was not spent of it.
func (p *Pool) Release(unspent float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.limited {
		p.leftUSD, p.reservations = p.leftUSD+unspent, p.reservations-1
		p.released.Broadcast()
	}
}

// CheckPrice halts the pool, and returns the halt, if the event is a call that the budget cannot count.
func (p *Pool) CheckPrice(event runlog.Event) error {
	if !p.limited || event.Type != runlog.TypeSpend || event.Spend.CostUSD != nil {
		return nil
	}
	p.halt(fmt.Errorf("the budget cannot be kept: %s has no known price; add it to pricing.yaml", event.Spend.Model))
	return p.Halted()
}

// Bill is what jobs spent.
type Bill struct {
	Model        string  `json:"model,omitempty"`
	Calls        int     `json:"llm_calls"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"` // of the calls that have a price
	Unpriced     bool    `json:"unpriced,omitempty"`
}

// BillOf returns the bill of a run.
func BillOf(run runlog.Summary) Bill {
	return Bill{run.Start.Model, run.Calls, run.Usage.Input(), run.Usage.Output, run.CostUSD, run.Unpriced}
}

// Plus adds a later bill, whose model stands.
func (b Bill) Plus(later Bill) Bill {
	return Bill{
		later.Model, b.Calls + later.Calls, b.InputTokens + later.InputTokens, b.OutputTokens + later.OutputTokens,
		b.CostUSD + later.CostUSD, b.Unpriced || later.Unpriced,
	}
}

// Cost is the bill in words.
func (b Bill) Cost() string {
	switch {
	case !b.Unpriced:
		return term.Dollars(b.CostUSD)
	case b.CostUSD == 0:
		return "cost unknown"
	}
	return "over " + term.Dollars(b.CostUSD)
}
