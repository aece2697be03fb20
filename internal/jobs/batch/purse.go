package batch

import (
	"math"
	"sync"

	"twa/internal/jobs/bench"
)

// purse shares a budget among the agents that run at once. Each is lent a sum
// that its own meter keeps to before every call, so together they cannot overdraw.
type purse struct {
	slots int

	mu       sync.Mutex
	returned sync.Cond
	left     float64 // infinite if there is no budget
	loans    int
}

func newPurse(budgetUSD, spentUSD float64, slots int) *purse {
	p := &purse{slots: slots, left: budgetUSD - spentUSD}
	if budgetUSD == 0 {
		p.left = math.Inf(1)
	}
	p.returned.L = &p.mu
	return p
}

// borrow lends a fair share, and never more than most. Short is a sum that has
// proved too small for the next call: borrow waits until it can lend more.
func (p *purse) borrow(most, short float64) (usd float64, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if math.IsInf(p.left, 1) {
		return most, nil
	}
	for p.left <= short {
		if p.loans == 0 {
			return 0, bench.ErrBudget
		}
		p.returned.Wait()
	}
	share := p.left / float64(max(1, p.slots-p.loans))
	usd = min(most, p.left, max(share, 2*short))
	p.left, p.loans = p.left-usd, p.loans+1
	return usd, nil
}

// repay ends a loan, and takes back what was not spent of it.
func (p *purse) repay(unspent float64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !math.IsInf(p.left, 1) {
		p.left, p.loans = p.left+unspent, p.loans-1
		p.returned.Broadcast()
	}
}
