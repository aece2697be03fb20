package edit

import (
	"slices"
	"strings"
)

// A tolerance is a rule for matching lines. Each forgives what the one before does.
type tolerance int

const (
	// layout ignores indentation, spacing and blank lines. These are one rule, not
	// three, so that a slip in one of them never chooses between look-alike places.
	layout tolerance = iota
	// omittedComments lets the file have comments that old lacks.
	omittedComments
	// partialEnds lets old start and end inside lines that the edit leaves alone.
	partialEnds
)

// unplaced marks a blank line of old that the file lacks.
const unplaced = -1

// A part is a run of lines of old, what they become, and where they are in the file.
type part struct {
	old, repl []line
	at        []int // for each line of old, its line in the file, or unplaced
}

// bounds returns the first and the last line of the file that the part covers.
func (p part) bounds() (first, last int) {
	return p.at[slices.IndexFunc(p.at, func(j int) bool { return j != unplaced })], slices.Max(p.at)
}

func (f *file) findLines(old, repl []line, t tolerance) []match {
	var matches []match
	for _, p := range f.place(old, repl, t) {
		matches = append(matches, f.matchOf(p))
	}
	return matches
}

// matchOf makes one match of parts that are in the file's order.
func (f *file) matchOf(parts ...part) match {
	first, _ := parts[0].bounds()
	_, last := parts[len(parts)-1].bounds()
	return match{f.trimmed(f.lineSpan(first, last)), func() (string, []string, error) { return f.carry(parts) }}
}

// place returns every way that old lies in the file.
func (f *file) place(old, repl []line, t tolerance) []part {
	if len(content(old)) == 0 {
		return nil
	}
	same := f.comparer(old, repl, t)
	first := slices.IndexFunc(old, func(l line) bool { return !l.blank() })
	var parts []part
	for j := range f.lines {
		if !same(first, j) {
			continue
		}
		if at := f.follow(old, j, same, t); at != nil {
			f.placeBlanks(old, at, first)
			parts = append(parts, part{old, repl, at})
		}
	}
	return parts
}

// comparer returns the test of whether line i of old is line j of the file.
func (f *file) comparer(old, repl []line, t tolerance) func(i, j int) bool {
	quoted, actual := f.lang.keys(old), f.keys()
	last := len(old) - 1
	// A cut line must be context, and a whole line must vouch for the place.
	mayCut := t >= partialEnds && len(content(old)) > 2 && len(repl) > 0
	cutStart := mayCut && !old[0].blank() && old[0].indent == "" && old[0] == repl[0]
	cutEnd := mayCut && !old[last].blank() && old[last] == repl[len(repl)-1]
	return func(i, j int) bool {
		want, have := quoted[i], actual[j]
		switch {
		case want == have:
			return true
		case t < omittedComments || len(have) <= len(want):
			return false
		case strings.HasPrefix(have, want):
			return f.lang.key(f.lang.code(f.lines[j])) == want ||
				cutEnd && i == last && !wouldFuse(have[len(want)-1], have[len(want)])
		}
		rest, ok := strings.CutSuffix(have, want)
		return ok && cutStart && i == 0 && !wouldFuse(rest[len(rest)-1], want[0])
	}
}

// follow walks old and the file together from line j, and returns nil where they part.
func (f *file) follow(old []line, j int, same func(i, j int) bool, t tolerance) []int {
	var at []int
	for i, l := range old {
		if l.blank() {
			at = append(at, unplaced)
			continue
		}
		for j < len(f.lines) && !same(i, j) {
			switch {
			case f.lines[j].blank():
				j++
			case t >= omittedComments && f.commentEnd(j) > j:
				j = f.commentEnd(j)
			default:
				return nil
			}
		}
		if j == len(f.lines) {
			return nil
		}
		at = append(at, j)
		j++
	}
	return at
}

// placeBlanks pairs the blank lines of old with the file's, as far as it has them.
// first is the first line of old that is not blank.
func (f *file) placeBlanks(old []line, at []int, first int) {
	isBlank := func(j int) bool { return 0 <= j && j < len(f.lines) && f.lines[j].blank() }
	for i := first - 1; i >= 0 && isBlank(at[i+1]-1); i-- {
		at[i] = at[i+1] - 1
	}
	for i := first + 1; i < len(old); i++ {
		if old[i].blank() && at[i-1] != unplaced && isBlank(at[i-1]+1) {
			at[i] = at[i-1] + 1
		}
	}
}
