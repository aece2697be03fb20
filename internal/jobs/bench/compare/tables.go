package compare

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"twa/internal/jobs/bench"
	"twa/internal/view/term"
)

// fewTasks is the number below which skewed costs make intervals too narrow to leave unsaid.
const fewTasks = 30

// table is what each format shows, already in words.
type table struct {
	Title string
	Arms  []string
	Rows  []row
}

type row struct {
	Label string
	Cells []cell
}

type cell struct {
	Value, Interval string
	// Shift is "better", "worse" or "differs" if a change is clear of zero.
	Shift string
}

func (c *Comparison) tables() []table {
	own := table{Title: fmt.Sprintf("Mean per task, on %s", term.Plural(len(c.tasks), "task"))}
	for _, arm := range c.arms {
		own.addColumn(arm.name, arm.ownCells())
	}
	tables := []table{own}
	if len(c.arms) > 1 {
		change := table{Title: "Change from " + c.arms[0].name + ", paired by task"}
		for _, arm := range c.arms[1:] {
			change.addColumn(arm.name, arm.changeCells(c.arms[0]))
		}
		tables = append(tables, change)
	}
	for i := range tables {
		tables[i].Rows = slices.DeleteFunc(tables[i].Rows, func(r row) bool {
			return !slices.ContainsFunc(r.Cells, func(c cell) bool { return c.Value != unknown })
		})
	}
	return tables
}

// labelled is a cell with the label of its row.
type labelled struct {
	label string
	cell
}

func (t *table) addColumn(arm string, cells []labelled) {
	t.Arms = append(t.Arms, arm)
	for i, c := range cells {
		if i == len(t.Rows) {
			t.Rows = append(t.Rows, row{Label: c.label})
		}
		t.Rows[i].Cells = append(t.Rows[i].Cells, c.cell)
	}
}

func (arm column) ownCells() []labelled {
	passed := arm.count(func(r bench.Result) bool { return r.Status == bench.Pass })
	cells := []labelled{
		{"Resolved", cellOf(arm.resolved.own, percent)},
		{"Passing attempts", cell{Value: fmt.Sprintf("%d of %d", passed, len(slices.Concat(arm.attempts...)))}},
	}
	for i, m := range measures() {
		cells = append(cells, labelled{m.name, cellOf(arm.spent[i].own, m.format)})
	}
	return cells
}

func (arm column) changeCells(baseline column) []labelled {
	change := arm.resolved.change
	rate := cellOf(change, func(share float64) string { return signed(100 * share) })
	rate.Value += " points"
	rate.Shift = shift(change.excludes(0), change.Value > 0)

	var more, less int
	shares := arm.series(resolved)
	for task, share := range baseline.series(resolved) {
		if shares[task] > share {
			more++
		} else if shares[task] < share {
			less++
		}
	}
	cells := []labelled{{"Resolved", rate}, {"Tasks gained, lost", cell{Value: fmt.Sprintf("%d, %d", more, less)}}}
	for i, m := range measures() {
		cells = append(cells, labelled{m.name, ratioCell(arm.spent[i].change, i)})
	}
	return cells
}

func ratioCell(ratio estimate, measure int) cell {
	c := cellOf(ratio, func(ratio float64) string { return signed(100*(ratio-1)) + "%" })
	c.Shift = shift(ratio.excludes(1), ratio.Value < 1)
	if c.Shift != "" && (measure == cacheReadMeasure || measure == cacheWriteMeasure) {
		c.Shift = "differs" // more use of the cache may be a saving
	}
	return c
}

func shift(certain, better bool) string {
	switch {
	case !certain:
		return ""
	case better:
		return "better"
	}
	return "worse"
}

const unknown = "-"

func cellOf(e estimate, format func(float64) string) cell {
	switch {
	case !e.known():
		return cell{Value: unknown}
	case !e.bounded():
		return cell{Value: format(e.Value)}
	}
	return cell{Value: format(e.Value), Interval: fmt.Sprintf("[%s, %s]", format(e.Low), format(e.High))}
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

func signed(n float64) string {
	if math.Abs(n) < 0.05 {
		return "0.0"
	}
	return fmt.Sprintf("%+.1f", n)
}

// notes say how to read the tables, and what they leave out.
func (c *Comparison) notes() []string {
	notes := []string{"Brackets hold 95% confidence intervals over tasks. The repeats of a task are averaged first."}
	if len(c.arms) > 1 {
		notes = append(notes, "* marks a change whose interval leaves out zero. Where nothing differs, about one in twenty gets it by chance.")
	}
	if len(c.tasks) < fewTasks {
		notes = append(notes, fmt.Sprintf("With fewer than %d tasks, the intervals of cost, tokens and time tend to be too narrow.", fewTasks))
	}
	if n := len(c.unpaired); n > 0 {
		names := strings.Join(c.unpaired[:min(n, 5)], ", ")
		if n > 5 {
			names += ", ..."
		}
		notes = append(notes, fmt.Sprintf("Left out, since not every arm has a graded attempt: %s (%s).", term.Plural(n, "task"), names))
	}
	for _, arm := range c.arms {
		notes = append(notes, arm.notes()...)
	}
	return notes
}

func (arm column) notes() (notes []string) {
	if len(arm.uncounted) > 0 {
		notes = append(notes, fmt.Sprintf("%s: %s not counted (%s).", arm.name, term.Plural(len(arm.uncounted), "attempt"), countStatuses(arm.uncounted)))
	}
	for _, caveat := range []struct {
		text string
		is   func(bench.Result) bool
	}{
		{"no usage, which the means of cost, calls and tokens leave out", func(r bench.Result) bool { return r.Usage == nil }},
		{"no price, which the means of cost leave out", func(r bench.Result) bool { return r.Usage != nil && r.CostUSD == nil }},
		{"estimated token counts", func(r bench.Result) bool { return r.Usage != nil && r.Estimated }},
		{"a search for the answer", func(r bench.Result) bool { return len(r.Peeks) > 0 }},
	} {
		if n := arm.count(caveat.is); n > 0 {
			notes = append(notes, fmt.Sprintf("%s: %s with %s.", arm.name, term.Plural(n, "attempt"), caveat.text))
		}
	}
	return notes
}

func countStatuses(results []bench.Result) string {
	counts := map[bench.Status]int{}
	for _, result := range results {
		counts[result.Status]++
	}
	var parts []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s: %d", oneLine(string(status)), counts[status]))
	}
	return strings.Join(parts, ", ")
}
