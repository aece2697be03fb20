package edit

import (
	"slices"
	"strings"
)

// findAnchored matches an edit in which old and new both skip lines with "...".
// Each run of lines between the skips must be in the file once, and in order.
// The skipped lines stay as they are, so the edit must not reach into them.
func (f *file) findAnchored(old, repl []line) []match {
	olds, oldDepths := splitAtSkips(old)
	news, newDepths := splitAtSkips(repl)
	if len(oldDepths) == 0 || !slices.Equal(oldDepths, newDepths) {
		return nil
	}
	var parts []part
	end := -1
	for i := range olds {
		if len(content(olds[i]))+len(content(news[i])) == 0 {
			continue
		}
		places := f.place(olds[i], news[i], layout)
		if len(places) != 1 {
			return nil
		}
		first, last := places[0].bounds()
		if first <= end || i < len(oldDepths) && changesCondition(places[0], oldDepths[i]) {
			return nil
		}
		parts, end = append(parts, places[0]), last
	}
	if len(parts) == 0 {
		return nil
	}
	return []match{f.matchOf(parts...)}
}

// splitAtSkips returns the runs of lines around each skip, and the indentation of the skips.
func splitAtSkips(lines []line) (runs [][]line, depths []string) {
	runs = [][]line{nil}
	for _, l := range lines {
		if standsForLines(l.body) {
			runs, depths = append(runs, nil), append(depths, l.indent)
		} else {
			runs[len(runs)-1] = append(runs[len(runs)-1], l)
		}
	}
	return runs, depths
}

// changesCondition reports whether p changes a branch or loop that encloses the
// skip after it, at depth. That would change when code runs that was never quoted.
func changesCondition(p part, depth string) bool {
	for _, l := range slices.Backward(content(p.old)) {
		if len(l.indent) >= len(depth) {
			continue
		}
		depth = l.indent
		keyword, _, _ := strings.Cut(strings.TrimLeft(l.body, "} "), " ")
		if slices.Contains([]string{"if", "elif", "else", "for", "while"}, keyword) && !slices.Contains(p.repl, l) {
			return true
		}
	}
	return false
}
