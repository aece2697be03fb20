package bench

import (
	"errors"
	"fmt"
)

// ErrBudget says that the budget stopped a run. A rerun with a larger one goes on from there.
var ErrBudget = errors.New("the budget is spent")

// UnpricedError stops a run whose budget a model's calls cannot be counted against.
func UnpricedError(model string) error {
	return fmt.Errorf("the budget cannot be kept: %s has no known price; add it to pricing.yaml", model)
}

// MaxUnreached keeps a wrong key or a dead server from failing every task in turn.
const MaxUnreached = 3
