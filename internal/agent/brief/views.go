package brief

import (
	"math"
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

const (
	// shortDoc is the number of lines up to which a docstring is never folded.
	shortDoc = 3

	minWindow, maxWindow = 8, 160
	// maxHeader is how many lines of decorators and signature go with every view.
	maxHeader = 12
)

// partsOf divides the lines of a unit, less those of the units inside it.
func (s *source) partsOf(unit *locate.Unit) (header, body, doc []int) {
	headerStart := unit.Start
	if unit.Line-unit.Start > maxHeader {
		headerStart = unit.Line
	}
	afterOwnText := false // a blank line belongs with the text before it
	for _, line := range s.between(startWithComment(unit.Definition), unit.End) {
		if s.owners[line] != unit && line != unit.Line {
			afterOwnText = false
			continue
		}
		switch {
		case isFoldable(unit.Definition, line):
			doc = append(doc, line)
		case line >= headerStart && line <= min(unit.HeaderEnd, unit.Line+maxHeader):
			header = append(header, line)
		case afterOwnText || !s.blank(line):
			body = append(body, line)
		default:
			continue
		}
		afterOwnText = true
	}
	if unit.Kind.Container() {
		body = s.withoutStrayComments(body)
	}
	return header, body, doc
}

// withoutStrayComments drops each run of lines that has no code, such as a heading between a class's methods.
func (s *source) withoutStrayComments(lines []int) (kept []int) {
	for len(lines) > 0 {
		n := 1
		for n < len(lines) && lines[n] == lines[n-1]+1 {
			n++
		}
		if slices.ContainsFunc(lines[:n], func(line int) bool { return !s.blank(line) && !isComment(strings.TrimSpace(s.lines[line])) }) {
			kept = append(kept, lines[:n]...)
		}
		lines = lines[n:]
	}
	return kept
}

// isFoldable reports whether a line is documentation that may be left out. A short
// docstring stays: a definition that was seen whole can be replaced without quoting it.
func isFoldable(d *syntax.Definition, line int) bool {
	return d.Doc.Contains(line) && line != d.Line && (line < d.Start || d.Doc.End-d.Doc.Start >= shortDoc)
}

// viewsOf returns the ways to show a piece of code: whole, without its
// documentation, and as windows of several sizes under its header.
func (c *composer) viewsOf(file *source, header, body, doc []int) []view {
	views := []view{{merged(header, body, doc), 1}}
	withoutDoc := 1.0
	if len(doc) > 0 {
		withoutDoc -= c.weights.Doc
		views = append(views, view{merged(header, body), withoutDoc})
	}
	if len(body) < 2*minWindow {
		return views
	}
	totals := c.heatTotals(file, body)
	for size := minWindow; size <= min(maxWindow, len(body)*5/6); size = size * 3 / 2 {
		first := 0
		for i := range len(body) - size + 1 {
			if totals[i+size]-totals[i] > totals[first+size]-totals[first] {
				first = i
			}
		}
		first, end := file.wholeStatements(body, first, first+size)
		share := (totals[end] - totals[first]) / totals[len(body)]
		views = append(views, view{merged(header, body[first:end]), math.Pow(share, c.weights.WindowPower) * withoutDoc})
	}
	return views
}

func merged(lines ...[]int) []int {
	all := slices.Concat(lines...)
	slices.Sort(all)
	return slices.Compact(all)
}

// wholeStatements widens lines[first:end] a little, so that it neither starts nor ends inside a statement.
func (s *source) wholeStatements(lines []int, first, end int) (int, int) {
	const slack = 5
	goesOn := func(i int) bool {
		text, next := strings.TrimSpace(s.lines[lines[i]]), strings.TrimSpace(s.lines[lines[i+1]])
		return text != "" && strings.ContainsAny(text[len(text)-1:], `,([{:\`) || next != "" && strings.ContainsAny(next[:1], ")].")
	}
	for limit := max(0, first-slack); first > limit && goesOn(first-1); {
		first--
	}
	for limit := min(len(lines), end+slack); end < limit && goesOn(end-1); {
		end++
	}
	return first, end
}
