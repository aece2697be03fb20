package fleet

import (
	"slices"

	"go.temporal.io/sdk/workflow"
)

// The names that a budget's history holds.
const (
	budgetWorkflow = "twa-budget"
	reserveUpdate  = "reserve"
	releaseSignal  = "release"
	limitSignal    = "limit"
	spendingMemo   = "spending"
)

// Spending is how a batch stands with its budget.
type Spending struct {
	// LimitUSD is zero if the latest submission set none.
	LimitUSD float64 `json:"limit_usd"`
	SpentUSD float64 `json:"spent_usd"`
	// ReservedUSD is what running workers may spend, and lost ones may have spent.
	ReservedUSD float64 `json:"reserved_usd"`
}

// ledger is the state of the workflow that keeps a batch's budget. A reservation that is never
// released stays in it, since nobody knows how much of it a lost worker spent.
type ledger struct {
	Spending
	Jobs         int           `json:"jobs"`
	Reservations []reservation `json:"reservations"`
}

// holder is one try of a job.
type holder struct {
	Workflow string `json:"workflow"`
	Run      string `json:"run"`
	Try      int32  `json:"try"`
}

// reservation is also the form of a request, where USD is a sum that has proved too small,
// and of a release, where it is what was spent.
type reservation struct {
	holder
	USD float64 `json:"usd"`
}

// grant answers a request. If there is a limit and no USD, the holders may yet release some.
type grant struct {
	Limited bool     `json:"limited"`
	USD     float64  `json:"usd"`
	Holders []holder `json:"holders,omitempty"`
}

// reserve gives less than a pool on one machine would, since a lost worker takes its share with it.
func (l *ledger) reserve(request reservation) grant {
	const usualUSD, leastParts = 1, 8
	g, left := grant{Limited: l.LimitUSD > 0}, l.LimitUSD-l.SpentUSD-l.ReservedUSD
	switch {
	case !g.Limited:
	case left <= request.USD:
		for _, held := range l.Reservations {
			g.Holders = append(g.Holders, held.holder)
		}
	default:
		g.USD = min(left, max(left/float64(max(1, l.Jobs)), min(usualUSD, left/leastParts), 2*request.USD))
		l.Reservations = append(l.Reservations, reservation{request.holder, g.USD})
		l.ReservedUSD += g.USD
	}
	return g
}

func (l *ledger) release(spent reservation) {
	l.Reservations = slices.DeleteFunc(l.Reservations, func(held reservation) bool { return held.holder == spent.holder })
	l.SpentUSD, l.ReservedUSD = l.SpentUSD+spent.USD, 0
	for _, held := range l.Reservations {
		l.ReservedUSD += held.USD
	}
}

// keepBudget is the workflow. Its memo has the totals, which can be read when no worker runs.
func keepBudget(ctx workflow.Context, l ledger) error {
	releases, limits := workflow.GetSignalChannel(ctx, releaseSignal), workflow.GetSignalChannel(ctx, limitSignal)
	catchUp := func() {
		for spent := (reservation{}); releases.ReceiveAsync(&spent); spent = (reservation{}) {
			l.release(spent)
		}
		for submitted := (ledger{}); limits.ReceiveAsync(&submitted); {
			l.LimitUSD, l.Jobs = submitted.LimitUSD, submitted.Jobs
		}
	}
	err := workflow.SetUpdateHandler(ctx, reserveUpdate, func(_ workflow.Context, request reservation) (grant, error) {
		catchUp()
		return l.reserve(request), nil
	})
	for shown := (Spending{}); err == nil; {
		if catchUp(); l.Spending != shown {
			shown, err = l.Spending, workflow.UpsertMemo(ctx, map[string]any{spendingMemo: l.Spending})
		}
		if workflow.GetInfo(ctx).GetContinueAsNewSuggested() {
			return workflow.NewContinueAsNewError(ctx, budgetWorkflow, l)
		}
		if err == nil {
			err = workflow.Await(ctx, func() bool {
				return l.Spending != shown || releases.Len()+limits.Len() > 0 || workflow.GetInfo(ctx).GetContinueAsNewSuggested()
			})
		}
	}
	return err
}
