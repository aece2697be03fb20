package batch

import (
	"math"
	"sync"

	"twa/internal/jobs/bench"
)

// sharedBudget shares a budget among the agents that run at once. Each reserves a sum
// that its own meter keeps to before every call, so together they cannot overspend.
type sharedBudget struct {
	slots int

	mu           sync.Mutex
	released     sync.Cond
	left         float64 // infinite if there is no budget
	reservations int
}

func newSharedBudget(budgetUSD, spentUSD float64, slots int) *sharedBudget {
	b := &sharedBudget{slots: slots, left: budgetUSD - spentUSD}
	if budgetUSD == 0 {
		b.left = math.Inf(1)
	}
	b.released.L = &b.mu
	return b
}

// reserve sets aside a fair share, and never more than most. Short is a sum that has
// proved too small for the next call: reserve waits until more is free.
func (b *sharedBudget) reserve(most, short float64) (usd float64, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if math.IsInf(b.left, 1) {
		return most, nil
	}
	for b.left <= short {
		if b.reservations == 0 {
			return 0, bench.ErrBudget
		}
		b.released.Wait()
	}
	share := b.left / float64(max(1, b.slots-b.reservations))
	usd = min(most, b.left, max(share, 2*short))
	b.left, b.reservations = b.left-usd, b.reservations+1
	return usd, nil
}

// release ends a reservation, and takes back what was not spent of it.
func (b *sharedBudget) release(unspent float64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if !math.IsInf(b.left, 1) {
		b.left, b.reservations = b.left+unspent, b.reservations-1
		b.released.Broadcast()
	}
}
