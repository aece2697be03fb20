package distill

import (
	"slices"
	"strings"
)

// cut keeps lines by position: those at the start up to headBudget tokens, and
// those at the end with the rest of the budget. It shows each line to visit.
func (s *source) cut(headBudget int, visit func(line)) (Result, error) {
	if s.fits {
		return s.unchanged(), nil
	}
	// A line costs at least a token, so the budget bounds the lines worth holding.
	var held []line
	total, err := s.each(func(l line) {
		visit(l)
		if held = append(held, l); len(held) == 3*s.budget {
			held = slices.Delete(held, s.budget, 2*s.budget)
		}
	})
	if err != nil {
		return Result{}, err
	}
	width := widthFor(total, s.budget)
	left := s.budget - markerTokens - s.diff.cost(s.budget)
	take := func(l line, reserve int) bool {
		cost := Tokens(l.clip(width) + "\n")
		if cost > left-reserve {
			return false
		}
		left -= cost
		return true
	}
	head, tail := 0, len(held)
	for head < tail && take(held[head], s.budget-headBudget) {
		head++
	}
	for head < tail && headBudget < s.budget && take(held[tail-1], 0) {
		tail--
	}
	page := page{width: width}
	for _, l := range slices.Concat(held[:head], held[tail:]) {
		page.skipTo(l.number)
		page.write(l)
	}
	page.skipTo(total + 1)
	page.text.WriteString(s.diff.after(head, s.budget))
	return page.result(total), nil
}

// A page is a result being written.
type page struct {
	text  strings.Builder
	width int
	last  int // the number of the last line written
	whole int // lines written in full
}

// skipTo marks the lines, if any, between the last one written and line number.
func (p *page) skipTo(number int) {
	if skipped := number - p.last - 1; skipped > 0 {
		p.text.WriteString(marker(skipped, "line") + "\n")
	}
}

func (p *page) write(l line) {
	p.text.WriteString(l.clip(p.width) + "\n")
	p.last = l.number
	if l.size <= p.width {
		p.whole++
	}
}

func (p *page) result(lines int) Result {
	return Result{Text: p.text.String(), Lines: lines, Omitted: lines - p.whole}
}
