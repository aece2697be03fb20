package distill

import (
	"cmp"
	"slices"
	"strings"
)

// Part is what one of several joined commands printed.
type Part struct{ Command, Output string }

// Parts gives each part an equal share of the budget, and what a short one leaves
// to the others. ok is false if there are too many for each to get a few lines.
func Parts(parts []Part, opts Options) (_ Result, ok bool) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Output == "" })
	left := cmp.Or(opts.Budget, DefaultBudget)
	if len(parts) < 2 || len(parts)*minBudget > left {
		return Result{}, false
	}
	order := make([]int, len(parts))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return len(parts[a].Output) - len(parts[b].Output) })
	var total Result
	texts := make([]string, len(parts))
	for n, i := range order {
		opts.Command, opts.Budget = parts[i].Command, max(left/(len(parts)-n), minBudget)
		kept, _ := Output(strings.NewReader(parts[i].Output), opts) // a string cannot fail to be read
		texts[i], left = strings.TrimSuffix(kept.Text, "\n")+"\n", left-Tokens(kept.Text)
		total.Lines, total.Omitted = total.Lines+kept.Lines, total.Omitted+kept.Omitted
	}
	total.Text = strings.Join(texts, "")
	return total, true
}
