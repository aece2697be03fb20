package locate

import (
	"slices"

	"twa/internal/code/syntax"
)

// Unit is a definition that is ranked on its own.
type Unit struct {
	*syntax.Definition
	parent *Unit
	// spans are its lines, less those of the units inside it.
	spans []span
}

// IsFunction reports whether the unit is a function or a method.
func (u *Unit) IsFunction() bool { return u.Kind.Callable() }

func (u *Unit) isValue() bool { return !u.Kind.Callable() && !u.Kind.Container() }

// Owns reports whether any of the lines first to last is the unit's own.
func (u *Unit) Owns(first, last int) bool {
	return slices.ContainsFunc(u.spans, func(s span) bool { return s.first <= last && first <= s.last })
}

// moduleSized is the length in lines from which a function is taken for a
// wrapper around a module, as in older JavaScript.
const moduleSized = 400

// Units returns a file's units in order. What a function defines inside itself
// is part of that function, and a class's values are part of the class.
func Units(file *syntax.File) []*Unit {
	var units []*Unit
	var open *Unit
	for i := range file.Definitions {
		d := &file.Definitions[i]
		u := &Unit{Definition: d, spans: []span{{d.Start, d.End}}}
		for open != nil && u.End > open.End {
			open = open.parent
		}
		if open != nil {
			if open.IsFunction() && open.End-open.Start < moduleSized || u.isValue() && u.End-u.Start < 3 {
				continue
			}
			last := &open.spans[len(open.spans)-1]
			rest := span{u.End + 1, last.last}
			last.last = u.Start - 1
			open.spans = append(open.spans, rest)
		}
		u.parent, open = open, u
		units = append(units, u)
	}
	for _, u := range units {
		u.spans = slices.DeleteFunc(u.spans, func(s span) bool { return s.last < s.first })
	}
	return units
}
