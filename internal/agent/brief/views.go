package brief

import (
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

const (
	// docShare is the part of a definition's worth that lies in its documentation.
	docShare = 0.06
	// shortDoc is the number of lines up to which a docstring is never folded.
	shortDoc = 3
	// baseHeat is what any line of code has, against a mean of one from the task's words.
	baseHeat = 0.5
	// quotedHeat is added for a line that the task quotes.
	quotedHeat = 8.0
	// commentHeat scales the heat of a comment: it has the task's words more often than it is edited.
	commentHeat = 0.5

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
	return header, body, doc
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
	if len(doc) > 0 {
		views = append(views, view{merged(header, body), 1 - docShare})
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
		views = append(views, view{merged(header, body[first:end]), (1 - docShare) * share})
	}
	return views
}

func merged(lines ...[]int) []int {
	all := slices.Concat(lines...)
	slices.Sort(all)
	return slices.Compact(all)
}

// heatTotals returns running totals of how likely each of lines is to be edited.
func (c *composer) heatTotals(file *source, lines []int) []float64 {
	words, mean := make([]float64, len(lines)), 1e-9
	for i, line := range lines {
		words[i] = c.ranking.Weigh(file.lines[line])
		mean += words[i] / float64(len(lines))
	}
	// Heat spreads to the neighbours, which keeps a hot line off the edge of its window.
	const reach = 4
	heat := make([]float64, len(lines))
	for i, line := range lines {
		text := strings.TrimSpace(file.lines[line])
		own := baseHeat + words[i]/mean
		switch {
		case text == "":
			continue
		case isComment(text):
			own *= commentHeat
		case words[i] > 0 && c.quotes(text):
			own += quotedHeat
		}
		for j := max(0, i-reach); j <= min(len(lines)-1, i+reach); j++ {
			heat[j] += own * float64(reach+1-max(i-j, j-i))
		}
	}
	totals := []float64{0}
	for i := range heat {
		totals = append(totals, totals[i]+heat[i]+1e-9)
	}
	return totals
}

// quotes reports whether the task or the failures hold a line of code that is too long to be there by chance.
func (c *composer) quotes(code string) bool {
	return len(code) >= 16 && (strings.Contains(c.Task, code) || strings.Contains(c.Failures, code))
}

func isComment(text string) bool {
	return strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "* ")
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
