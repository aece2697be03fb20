package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// This file words a report as tables, which the terminal and the page lay out in their own ways.

type table struct {
	Title, Note string
	Head        []string
	Numeric     int // how many columns, from the left, hold figures
	Rows        []row
}

type row struct {
	Cells []string
	Share float64 // of the table's whole, for a bar; 0 for none
	Link  string  // to a place in the page
}

type fact struct{ Label, Value string }

func (r *Run) facts() []fact {
	outcome := strings.ReplaceAll(r.ExitStatus, "_", " ")
	if r.Verdict != "" {
		outcome += ", " + string(r.Verdict)
	}
	if r.Resolved != nil {
		outcome += map[bool]string{true: ", resolved", false: ", not resolved"}[*r.Resolved]
	}
	cost := "not recorded"
	switch {
	case r.CostUSD != nil:
		cost = term.Dollars(*r.CostUSD)
	case r.ListPriceUSD != nil:
		cost += "; about " + term.Dollars(*r.ListPriceUSD) + " at list prices"
	}
	return append([]fact{
		{"File", plain.Visible(r.Path)},
		{"Agent", r.Agent + ", " + cmp.Or(r.Model, "model not recorded")},
		{"Outcome", outcome},
	}, r.Figures.facts(cost)...)
}

func (t *Total) facts() []fact {
	cost := term.Dollars(t.KnownCostUSD)
	switch known := t.Runs - t.UnknownCosts; {
	case known == 0:
		cost = "not recorded"
	case t.UnknownCosts > 0:
		cost += fmt.Sprintf(" for %s; not recorded for %s", term.Plural(known, "run"), term.Count(t.UnknownCosts))
	}
	if t.ListPriceUSD != nil {
		cost += " (about " + term.Dollars(*t.ListPriceUSD) + " at list prices, where there are any)"
	}
	return append([]fact{{"Runs", term.Count(t.Runs)}}, t.Figures.facts(cost)...)
}

func (f *Figures) facts(cost string) []fact {
	calls := fmt.Sprintf("%s to the model, %s to tools (%s failed)", term.Count(f.Calls), term.Count(f.ToolCalls), term.Count(f.ToolErrors))
	if f.Seconds > 0 {
		calls += ", in " + duration(f.Seconds)
	}
	tokens := fmt.Sprintf("%s in (%s cached), %s out", term.Count(f.InputTokens), f.cached(), term.Count(f.OutputTokens))
	switch {
	case f.InputTokens+f.OutputTokens == 0:
		tokens = "not recorded"
	case f.UsageEstimated:
		tokens += " (estimated)"
	}
	return []fact{{"Calls", calls}, {"Tokens", tokens}, {"Cost", cost}}
}

func (f *Figures) cached() string {
	return term.Percent(float64(f.CacheReadTokens) / float64(max(f.InputTokens, 1)))
}

func duration(seconds float64) string {
	if seconds == 0 {
		return "-"
	}
	return term.Seconds(seconds)
}

func dollars(usd *float64) string {
	if usd == nil {
		return "-"
	}
	return term.Dollars(*usd)
}

// basis says how far the amounts in the tables can be trusted.
func (r *Run) basis() string {
	switch {
	case len(r.ByKind) == 0:
		return "The log has no usage, so the tokens below are estimated from the length of the text."
	case r.CostUSD != nil && *r.CostUSD == 0:
		return "The run cost nothing, so the shares below are of tokens."
	case r.ByKind[0].CostUSD == nil:
		return "The model has no list price, so the bill is divided by tokens. Add the model to pricing.yaml for amounts."
	case r.CostUSD == nil:
		return "The amounts below are estimates at today's list prices."
	case r.TypicalRatios:
		return "The amounts below are estimates: the recorded cost, divided by typical ratios, since the model has no list price."
	default:
		return "The amounts below are estimates: the recorded cost, divided by list prices."
	}
}

func (t *Total) basis() string {
	text := "The amounts below are estimates: shares of the recorded costs, and list prices where no cost is recorded."
	if t.unsplit > 0 {
		text += fmt.Sprintf(" They leave out %s with neither.", term.Plural(t.unsplit, "run"))
	}
	return text
}

// tables leaves out those with nothing to say. Anchor starts the ids of the run's calls in a page.
func (f *Figures) tables(anchor string) []table {
	all := []table{
		f.ByKind.table("By kind of token", "", "", "kind"),
		f.ByTool.table("Input by tool", "counting every time that it was sent", "results", "source"),
		f.ByPurpose.table("By purpose", "", "calls", "purpose"),
		f.modelsTable(),
		f.dearestTable(anchor),
		f.wasteTable(),
		f.repeatsTable(),
		f.Characters.table(),
	}
	var tables []table
	for _, t := range all {
		if len(t.Rows) > 0 {
			tables = append(tables, t)
		}
	}
	return tables
}

func (ls lines) table(title, note, counted, named string) table {
	const most = 12
	t := table{Title: title, Note: note, Head: []string{"share", "cost", "tokens", counted, named}, Numeric: 4}
	var whole, rest Line
	for i, line := range ls {
		if whole.add(line); i >= most {
			rest.add(line)
		}
	}
	if len(ls) > most+1 {
		rest.Name = fmt.Sprintf("(%d others)", len(ls)-most)
		ls = append(ls[:most:most], rest)
	}
	for _, line := range ls {
		share := float64(line.Tokens) / float64(max(whole.Tokens, 1))
		if value(whole.CostUSD) > 0 {
			share = value(line.CostUSD) / *whole.CostUSD
		}
		count := ""
		if counted != "" && line.Count > 0 {
			count = term.Count(line.Count)
		}
		if whole.Tokens > 0 {
			cells := []string{fmt.Sprintf("%.0f%%", share*100), dollars(line.CostUSD), term.Count(line.Tokens), count, line.Name}
			t.Rows = append(t.Rows, row{Cells: cells, Share: share})
		}
	}
	return t
}

func (f *Figures) modelsTable() table {
	if len(f.ByModel) < 2 {
		return table{}
	}
	return f.ByModel.table("By model", "", "calls", "model")
}

func (f *Figures) dearestTable(anchor string) table {
	t := table{Title: "Dearest results", Head: []string{"cost", "tokens", "times sent", "call", "result of"}, Numeric: 4}
	for _, r := range f.Dearest {
		line := row{Cells: []string{dollars(r.CostUSD), term.Count(r.Tokens), term.Count(r.Sent), strconv.Itoa(r.Call), about(r.Run, r.Tool, r.Subject)}}
		if anchor != "" {
			line.Link = callAnchor(anchor, r.Call)
		}
		t.Rows = append(t.Rows, line)
	}
	return t
}

func callAnchor(run string, call int) string { return run + "-call" + strconv.Itoa(call) }

func about(run, tool, subject string) string {
	if run != "" {
		run += ": "
	}
	return run + tool + " " + subject
}

func (f *Figures) wasteTable() table {
	t := table{Title: "Paid for twice", Head: []string{"cost", "tokens", "what"}, Numeric: 2}
	add := func(line Line, what string) {
		t.Rows = append(t.Rows, row{Cells: []string{dollars(line.CostUSD), term.Count(line.Tokens), what}})
	}
	if f.ReadTwice.Tokens > 0 {
		add(f.ReadTwice, "text read twice, in "+term.Plural(f.ReadTwice.Count, "result")+", counting every time that it was sent")
	}
	for _, miss := range f.CacheMisses {
		where := "in " + term.Plural(miss.Count, "call")
		if len(miss.Calls) == miss.Count {
			where = "at call " + strings.ReplaceAll(strings.Trim(fmt.Sprint(miss.Calls), "[]"), " ", ", ")
		}
		add(miss, "cache missed "+where+": "+miss.Name)
	}
	return t
}

func (f *Figures) heldBack() string {
	if f.HeldBack.Count == 0 {
		return ""
	}
	return fmt.Sprintf("Shaping held back about %s tokens from %s (an estimate, counting each once).",
		term.Count(f.HeldBack.Tokens), term.Plural(f.HeldBack.Count, "result"))
}

func (f *Figures) repeatsTable() table {
	t := table{Title: "Repeated calls", Head: []string{"times", "same result", "call"}, Numeric: 2}
	for _, r := range f.Repeats {
		t.Rows = append(t.Rows, row{Cells: []string{term.Count(r.Times), term.Count(r.Unchanged), about(r.Run, r.Tool, r.Subject)}})
	}
	return t
}

func (c *Characters) table() table {
	t := table{Title: "Characters", Head: []string{"from the model", "from tools", "activity"}, Numeric: 2}
	add := func(in int, out, name string) {
		t.Rows = append(t.Rows, row{Cells: []string{term.Count(in), out, name}})
	}
	add(c.Reasoning, "", "reasoning")
	for i, name := range []string{"read", "write", "test", "execute"} {
		add(c.activities()[i].In, term.Count(c.activities()[i].Out), name)
	}
	add(c.Arguments, term.Count(c.Output), "all tools")
	add(c.Submission, "", "submission")
	return t
}

// runTables list the dearest runs, and the average of all.
func (t *Total) runTables() (figures, characters table) {
	figures = table{
		Title: "Runs", Note: "dearest first; ~ marks an estimate, which the average leaves out", Numeric: 6,
		Head: []string{"cost", "calls", "input", "cached", "output", "time", "status", "agent", "run"},
	}
	characters = table{
		Title: "Characters by run", Note: "from the model/from tools", Numeric: 7,
		Head: []string{"reasoning", "submission", "all tools", "read", "write", "test", "execute", "run"},
	}
	if t.Runs > len(t.dearest) {
		figures.Note += fmt.Sprintf("; %d of %s are shown, and --json has all", len(t.dearest), term.Count(t.Runs))
	}
	for i, r := range t.dearest {
		cost := dollars(r.CostUSD)
		if r.ListPriceUSD != nil {
			cost = "~" + dollars(r.ListPriceUSD)
		}
		figures.Rows = append(figures.Rows, row{Cells: append(r.cells(cost, 1), r.ExitStatus, r.Agent, r.name), Link: runAnchor(i)})
		characters.Rows = append(characters.Rows, row{Cells: append(r.Characters.cells(1), r.name), Link: runAnchor(i)})
	}
	var average *float64
	if known := t.Runs - t.UnknownCosts; known > 0 {
		average = new(t.KnownCostUSD / float64(known))
	}
	figures.Rows = append(figures.Rows, row{Cells: append(t.cells(dollars(average), t.Runs), "", "", "(average)")})
	characters.Rows = append(characters.Rows, row{Cells: append(t.Characters.cells(t.Runs), "(average)")})
	return figures, characters
}

func runAnchor(rank int) string { return "run" + strconv.Itoa(rank+1) }

func (f *Figures) cells(cost string, runs int) []string {
	calls := term.Count(f.Calls)
	if runs > 1 {
		calls = fmt.Sprintf("%.1f", float64(f.Calls)/float64(runs))
	}
	return []string{cost, calls, term.Count(f.InputTokens / runs), f.cached(), term.Count(f.OutputTokens / runs), duration(f.Seconds / float64(runs))}
}

func (c *Characters) cells(runs int) []string {
	cells := []string{term.Tokens(c.Reasoning / runs), term.Tokens(c.Submission / runs)}
	for _, traffic := range append([]*Traffic{{c.Arguments, c.Output}}, c.activities()...) {
		cells = append(cells, term.Tokens(traffic.In/runs)+"/"+term.Tokens(traffic.Out/runs))
	}
	return cells
}
