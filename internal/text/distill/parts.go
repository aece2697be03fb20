package distill

import (
	"cmp"
	"slices"
	"strings"
)

// Part is what one of several joined commands printed.
type Part struct{ Command, Output string }

// Parts treats each part as if it had run alone, within an equal share of the tokens left, and gives what a
// short one leaves to the others. ok is false if there are too many for each to get a few lines.
func Parts(parts []Part, left int, opts Options) (_ Result, ok bool) {
	parts = slices.DeleteFunc(slices.Clone(parts), func(p Part) bool { return p.Output == "" })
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
		share := max(left/(len(parts)-n), minBudget)
		own := Options{Command: parts[i].Command, Root: opts.Root, Budget: min(share, cmp.Or(opts.Budget, DefaultBudget))}
		own.Slack = min(opts.Slack, share-own.Budget)
		kept, _ := Output(strings.NewReader(parts[i].Output), own) // a string cannot fail to be read
		texts[i], left = strings.TrimSuffix(kept.Text, "\n")+"\n", left-Tokens(kept.Text)
		total.Lines, total.Omitted = total.Lines+kept.Lines, total.Omitted+kept.Omitted
	}
	total.Text = strings.Join(texts, "")
	return total, true
}
