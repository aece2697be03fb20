package report

import "slices"

// Total sums up any number of runs, in bounded memory.
type Total struct {
	Runs int `json:"runs"`
	Figures
	KnownCostUSD float64 `json:"known_cost_usd"`
	UnknownCosts int     `json:"runs_of_unknown_cost"`

	unsplit int    // runs that have no share in the amounts of the lines
	dearest []*Run // dearest first
}

// runsListed is how many runs a table or a page shows.
const runsListed = 100

// Add counts a run in.
func (t *Total) Add(run *Run) {
	t.Runs++
	t.Calls += run.Calls
	t.InputTokens += run.InputTokens
	t.OutputTokens += run.OutputTokens
	t.FreshTokens += run.FreshTokens
	t.CacheReadTokens += run.CacheReadTokens
	t.CacheWriteTokens += run.CacheWriteTokens
	t.UsageEstimated = t.UsageEstimated || run.UsageEstimated
	t.Seconds += run.Seconds
	t.ToolCalls += run.ToolCalls
	t.ToolErrors += run.ToolErrors
	t.addCost(run)

	t.ByKind.add(run.ByKind)
	t.ByTool.add(run.ByTool)
	t.ByPurpose.add(run.ByPurpose)
	t.ByModel.add(run.ByModel)
	t.CacheMisses.add(run.CacheMisses)
	t.ReadTwice.add(run.ReadTwice)
	t.HeldBack.add(run.HeldBack)
	t.Characters.add(run.Characters)
	for _, result := range run.Dearest {
		result.Run = run.name
		t.Dearest = append(t.Dearest, result)
	}
	for _, repeat := range run.Repeats {
		repeat.Run = run.name
		t.Repeats = append(t.Repeats, repeat)
	}
	t.rank()
	t.dearest = append(t.dearest, run)
	slices.SortStableFunc(t.dearest, func(a, b *Run) int {
		return dearer(a.amount(), b.amount(), a.InputTokens+a.OutputTokens, b.InputTokens+b.OutputTokens)
	})
	if len(t.dearest) > runsListed {
		t.dearest[runsListed].transcript.release()
		t.dearest = t.dearest[:runsListed]
	}
}

func (t *Total) addCost(run *Run) {
	t.ListPriceUSD = plus(t.ListPriceUSD, run.ListPriceUSD)
	if run.CostUSD == nil {
		t.UnknownCosts++
	} else {
		t.KnownCostUSD = rounded(t.KnownCostUSD + *run.CostUSD)
	}
	if t.CostUSD = nil; t.UnknownCosts == 0 {
		t.CostUSD = new(t.KnownCostUSD)
	}
	if len(run.ByKind) > 0 && run.amount() == nil {
		t.unsplit++
	}
}
