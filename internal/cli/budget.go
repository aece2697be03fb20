package cli

import (
	"fmt"

	"twa/internal/cli/exit"

	"github.com/spf13/pflag"
)

// budgetFlag is --budget, which bounds all the tasks of a command together.
type budgetFlag struct{ given *float64 }

func (b *budgetFlag) add(set *pflag.FlagSet, tasks string) {
	set.Var(optional[float64]{&b.given, parseDollars}, "budget", "spend at most `USD` on all "+tasks+" together; --max-cost is for each")
}

// dollars is 0 if there is no bound, so a given 0 is refused.
func (b *budgetFlag) dollars() (float64, error) {
	switch {
	case b.given == nil:
		return 0, nil
	case *b.given == 0:
		return 0, usageErrorf("--budget must be more than 0")
	}
	return *b.given, nil
}

// budgetExit says how to go on after the budget has stopped a command.
func budgetExit(err error) error {
	return exitError{exit.Stopped, fmt.Errorf("%w; run this again with a larger --budget to go on", err)}
}
