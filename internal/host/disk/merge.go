package disk

import (
	"slices"
	"strings"
)

// Merge applies the change from one state to another to a third. Like git, it
// fails if both sides changed the same or neighbouring lines in different ways.
func Merge(from, to, onto State) (_ State, ok bool) {
	if slices.ContainsFunc([]State{from, to, onto}, func(s State) bool { return !s.Exists || s.IsLink() }) {
		return State{}, false
	}
	merged := onto
	if from.Mode != to.Mode {
		merged.Mode = to.Mode
	}
	switch {
	case from.Data == to.Data:
		return merged, true
	case onto.Data == from.Data || onto.Data == to.Data:
		merged.Data = to.Data
		return merged, true
	case from.IsBinary() || to.IsBinary() || onto.IsBinary():
		return State{}, false
	}
	all := slices.Concat(replacements(from.Data, to.Data), replacements(from.Data, onto.Data))
	slices.SortStableFunc(all, func(a, b replacement) int { return a.start - b.start })
	lines, next := slices.Collect(strings.Lines(from.Data)), 0
	var text strings.Builder
	for i, r := range slices.Compact(all) {
		if i > 0 && r.start <= next {
			return State{}, false
		}
		text.WriteString(strings.Join(lines[next:r.start], "") + r.text)
		next = r.end
	}
	merged.Data = text.String() + strings.Join(lines[next:], "")
	return merged, true
}

// replacement puts text in place of the lines from start up to end, counted from 0.
type replacement struct {
	start, end int
	text       string
}

func replacements(before, after string) (found []replacement) {
	removed, added := ChangedLines(before, after)
	lines := slices.Collect(strings.Lines(after))
	for oldAt, newAt := 0, 0; len(removed)+len(added) > 0; oldAt, newAt = oldAt+1, newAt+1 {
		oldStart, newStart := oldAt, newAt
		for len(removed) > 0 && removed[0] == oldAt+1 {
			removed, oldAt = removed[1:], oldAt+1
		}
		for len(added) > 0 && added[0] == newAt+1 {
			added, newAt = added[1:], newAt+1
		}
		if oldAt > oldStart || newAt > newStart {
			found = append(found, replacement{oldStart, oldAt, strings.Join(lines[newStart:newAt], "")})
		}
	}
	return found
}
