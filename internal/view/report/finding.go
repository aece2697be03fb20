package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"twa/internal/view/term"
)

// notableWaste is the share of a bill from which what could be saved matters more than what was largest.
const notableWaste = 0.1

// finding says in a sentence or two where the money went, or the tokens if there are no prices.
func (f *Figures) finding() string {
	var whole Line
	for _, kind := range f.ByKind {
		whole.add(kind)
	}
	unit, share := "the tokens", func(l Line) float64 { return float64(l.Tokens) / float64(whole.Tokens) }
	if value(whole.CostUSD) > 0 {
		unit, share = "the bill", func(l Line) float64 { return value(l.CostUSD) / *whole.CostUSD }
	} else if whole.Tokens == 0 {
		return ""
	}
	largest := func(parts lines) Line {
		return slices.MaxFunc(append(parts, Line{}), func(a, b Line) int { return cmp.Compare(share(a), share(b)) })
	}
	renamed := func(l Line, name string) Line {
		l.Name = name
		return l
	}

	var parts, wastes lines
	for _, source := range f.ByTool {
		if name, notATool := strings.CutPrefix(source.Name, "("); notATool {
			parts = append(parts, renamed(source, "input ("+name))
		} else {
			parts = append(parts, renamed(source, "the results of "+name))
		}
	}
	if i := slices.IndexFunc(f.ByKind, func(l Line) bool { return l.Name == "output" }); i >= 0 {
		parts = append(parts, renamed(f.ByKind[i], "the model's own output"))
	}
	for _, miss := range f.CacheMisses {
		wastes = append(wastes, renamed(miss, "cache misses ("+miss.Name+")"))
	}
	part, waste := largest(parts), largest(append(wastes, renamed(f.ReadTwice, "text that was read twice")))
	text := fmt.Sprintf("The largest part of %s, %s, was %s.", unit, term.Percent(share(part)), part.Name)
	if share(waste) >= notableWaste {
		return fmt.Sprintf("About %s of %s went on %s. %s", term.Percent(share(waste)), unit, waste.Name, text)
	}
	return text
}
