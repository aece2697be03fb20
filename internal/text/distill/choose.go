package distill

import (
	"cmp"
	"maps"
	"slices"
)

// asideShare limits unrecognised lines to this fraction of the budget, once a known
// tool has summed up its run: next to failures and totals they are rarely read.
const asideShare = 6

// choose spends the budget on the entries in order of rank, and writes them in the order of the output.
func (c *collector) choose(lines, budget int) Result {
	c.rankAll()
	sel := selection{byPosition: map[int]*entry{}, width: widthFor(lines, budget), left: budget - 2*markerTokens}
	aside := budget
	if c.summarized && !c.verbatim && !c.keepsAsides {
		aside /= asideShare
	}
	full := never
	for _, e := range c.entries {
		t := e.rank.tier
		if t == never || t == full {
			continue
		}
		limit := sel.left
		if t == others || t == alarms && c.failures+c.mentions > 0 {
			limit = min(limit, aside)
		}
		cost, ok := sel.add(sel.groupOf(e), limit)
		if !ok && t != totals {
			full = t // shorter lines from further down would be scraps
		}
		if t == others || t == alarms {
			aside -= cost
		}
	}
	return c.write(sel, lines)
}

// A selection is the set of entries to show.
type selection struct {
	byPosition map[int]*entry
	width      int
	left       int // tokens
}

// groupOf returns what to show for e. A heading brings its message, and the rest
// of a report is shown only under its heading.
func (s *selection) groupOf(e *entry) []*entry {
	f := e.failure
	switch {
	case f == nil:
	case f.heading == e && f.message != nil:
		return []*entry{e, f.message}
	case f.heading != e && e.rank.tier != totals && s.byPosition[f.heading.position] == nil:
		return nil
	}
	return []*entry{e}
}

// add takes a group of entries if it costs at most limit, with the markers that it makes necessary.
func (s *selection) add(group []*entry, limit int) (cost int, ok bool) {
	var added []*entry
	for _, e := range group {
		if s.byPosition[e.position] != nil {
			continue
		}
		cost += Tokens(e.clip(s.width)+"\n") - s.markerCost(e.position)
		s.byPosition[e.position] = e
		cost += s.markerCost(e.position-1) + s.markerCost(e.position+1)
		added = append(added, e)
	}
	if cost > limit {
		for _, e := range added {
			delete(s.byPosition, e.position)
		}
		return 0, false
	}
	s.left -= cost
	return cost, true
}

// markerCost is the cost of a marker for the gap at position, if there is a gap.
func (s *selection) markerCost(position int) int {
	if s.byPosition[position] != nil {
		return 0
	}
	return markerTokens
}

func (c *collector) write(sel selection, lines int) Result {
	page := page{width: sel.width}
	shown := slices.SortedFunc(maps.Values(sel.byPosition), func(a, b *entry) int { return cmp.Compare(a.position, b.position) })
	position, failures, mentions := 0, 0, 0
	for _, e := range shown {
		if e.position > position+1 { // blank lines and rules go without a mark
			page.skipTo(e.number)
		}
		page.write(e.line)
		position = e.position
		switch e.kind {
		case heading, diagnostic, finding:
			failures++
		case mention:
			mentions++
		}
	}
	if position < c.positions || len(shown) == 0 {
		page.skipTo(lines + 1)
	}
	missing := c.failures - failures
	if c.failures == 0 {
		missing = c.mentions - mentions
	}
	if missing > 0 {
		page.text.WriteString(marker(missing, "more failure") + "\n")
	}
	return page.result(lines)
}
