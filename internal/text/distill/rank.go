package distill

import (
	"cmp"
	"slices"
	"strings"
)

// A tier is a class of lines. The budget goes to one tier after another.
type tier int

const (
	totals       tier = iota // the last summaries, and the last lines of all
	firstOfKind              // name and message of each failure unlike those before; the first one's evidence
	moreOfKind               // name and message of the other failures
	evidence                 // the rest of a message, and the innermost frames of the project
	alarms                   // trouble outside any known report
	surroundings             // the rest of a report
	others                   // unrecognised lines and warnings, from both ends inwards
	flood                    // failures whose names, too, differ only in their numbers
	never
)

const (
	floodFrom       = 20 // failures with names of one shape
	maxSummaries    = 5
	lastLines       = 3
	evidenceLines   = 10 // of each failure's details
	evidenceFrames  = 4  // lines, so two frames with their source
	surroundingSpan = 10 // lines of each report beyond its evidence
)

// A rank orders lines by their claim to the budget, lowest first.
type rank struct {
	tier  tier
	order int
}

// rankAll sorts the entries by rank.
func (c *collector) rankAll() {
	slices.SortFunc(c.entries, func(a, b *entry) int { return cmp.Compare(a.number, b.number) })
	reports := map[*failure][]*entry{}
	var failures []*failure
	for _, e := range c.entries {
		if e.failure == nil {
			continue
		}
		reports[e.failure] = append(reports[e.failure], e)
		if e.failure.heading == e {
			failures = append(failures, e.failure)
		}
		e.rank = rank{tier: never}
	}
	seen, names := map[string]bool{}, map[string]int{}
	for i, f := range failures {
		sig := f.signature()
		f.rank(reports[f], i, seen[sig])
		name := shape(f.heading.text)
		if names[name]++; names[name] > floodFrom && seen[sig] {
			f.heading.rank.tier = flood
		}
		seen[sig] = true
	}
	c.rankLoose(failures)
	slices.SortStableFunc(c.entries, func(a, b *entry) int {
		return cmp.Or(cmp.Compare(a.rank.tier, b.rank.tier), cmp.Compare(a.rank.order, b.rank.order))
	})
}

// signature is alike for failures that have the same message but for its numbers.
func (f *failure) signature() string {
	if f.message == nil || f.heading.kind == diagnostic || f.heading.kind == finding {
		return shape(f.heading.text)
	}
	return shape(f.message.text)
}

// rank ranks the lines of the index-th failure. Within a tier, failures take turns.
func (f *failure) rank(report []*entry, index int, repeated bool) {
	anchor := cmp.Or(f.message, f.heading).position
	distance := func(e *entry) int { return max(e.position-anchor, anchor-e.position) }
	slices.SortStableFunc(report, func(a, b *entry) int { return cmp.Compare(distance(a), distance(b)) })
	var details, frames, rest int
	for _, e := range report {
		switch {
		case e == f.heading && repeated:
			e.rank = rank{moreOfKind, index}
		case e == f.heading:
			e.rank = rank{firstOfKind, index}
		case e == f.message || e.kind == libraryFrame && distance(e) > 2:
			// The message comes with its heading.
		case e.kind == frame && frames < evidenceFrames:
			frames++
			e.rank = evidenceRank(index, repeated, (frames-1)/2)
		case (e.kind == detail || e.kind == cause || e.kind == message) && details < evidenceLines:
			details++
			e.rank = evidenceRank(index, repeated, details-1)
		case rest < surroundingSpan && !repeated:
			rest++
			e.rank = rank{surroundings, rest}
		}
	}
}

func evidenceRank(index int, repeated bool, turn int) rank {
	switch {
	case index == 0 && turn < 2:
		return rank{firstOfKind, 0}
	case repeated && turn < 3:
		return rank{surroundings, turn}
	case repeated:
		return rank{tier: never}
	}
	return rank{evidence, turn}
}

// rankLoose ranks the lines that belong to no failure.
func (c *collector) rankLoose(failures []*failure) {
	summaries := 0
	for _, e := range slices.Backward(c.entries) {
		fromEnd := c.positions - e.position
		inwards := min(2*e.position, fromEnd) // the end gets twice the room of the start
		switch {
		case e.kind == summary && summaries < maxSummaries:
			e.rank = rank{totals, summaries}
			summaries++
		case fromEnd < lastLines && !c.summarized && (e.failure == nil || e.rank.tier > moreOfKind):
			e.rank = rank{totals, maxSummaries + fromEnd}
		case e.failure != nil:
		case e.kind == mention && !reported(e, failures):
			e.rank = rank{moreOfKind, len(failures) + e.position}
		case e.kind == mention && strings.Contains(e.text, "::"):
			e.rank = rank{surroundings, 0} // it has the name to rerun the test by
		case e.kind == summary && strings.Contains(strings.ToUpper(e.text), "FAIL"):
			e.rank = rank{alarms, inwards}
		case e.kind == summary:
			e.rank = rank{others, inwards}
		case c.verbatim && e.kind != mention:
			e.rank = rank{others, e.position}
		case e.kind == alarm:
			// A message that recurs waits until each of the others has had a turn.
			turn := 2 * min(e.repeats, maxRepeats)
			if !e.loud {
				turn++
			}
			e.rank = rank{alarms, turn*c.positions + inwards}
		case e.kind == mention || e.repeats >= maxRepeats:
			e.rank = rank{tier: never}
		case e.kind == warning:
			e.rank = rank{others, e.repeats*c.positions + inwards/4}
		default:
			e.rank = rank{others, inwards}
		}
	}
}

// reported tells whether the test that a line mentions has a report of its own.
func reported(mention *entry, failures []*failure) bool {
	const maxSearched = 300 // far more than can be shown
	text := strings.ReplaceAll(mention.text, "::", ".")
	return len(failures) > maxSearched || slices.ContainsFunc(failures, func(f *failure) bool {
		_, after, found := strings.Cut(text, strings.ReplaceAll(f.name, "::", "."))
		return f.name != "" && found && (after == "" || strings.IndexByte(" :)", after[0]) >= 0)
	})
}

// prune makes room by forgetting the entries with the least claim. The latest
// stay, since their worth is not yet known.
func (c *collector) prune() {
	const recent = 500
	c.rankAll()
	kept := c.entries[:0]
	for i, e := range c.entries {
		if i < maxEntries/4 && e.rank.tier != never || c.positions-e.position < recent {
			kept = append(kept, e)
		}
	}
	clear(c.entries[len(kept):])
	c.entries = kept
}
