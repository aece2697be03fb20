package edit

import (
	"cmp"
	"errors"
	"slices"
)

var errIndentation = errors.New("old is indented differently from the file")

// A witness is a line of old and the line of the file that it matched.
type witness struct {
	at             int
	quoted, actual line
}

// A fit says how to indent the new lines of an edit, from how its old lines were off.
type fit struct {
	style     style
	witnesses []witness
	// bareStart is set when old starts at the text of its first line, whose
	// indentation then says nothing about the others.
	bareStart bool
	lenient   bool // indentation has no meaning, so a line may stop at the margin
}

// fitIndentation finds the one conversion and shift that explain all of old. Where
// indentation has no meaning, lines may also be off by different amounts.
func (f *file) fitIndentation(parts []part) (fit, error) {
	all := f.witnesses(parts)
	var old, repl, actual []line
	for _, p := range parts {
		old, repl = append(old, p.old...), append(repl, p.repl...)
	}
	for _, w := range all {
		actual = append(actual, w.actual)
	}
	if leastIndent(old) != leastIndent(actual) && leastIndent(repl) == leastIndent(actual) &&
		len(content(repl)) > 0 && content(repl)[0].indent == actual[0].indent && all[0].quoted.indent != actual[0].indent {
		// Only old is off. Whether new should stay or move with it is anyone's guess.
		return fit{}, errIndentation
	}
	styles := f.candidateStyles(slices.Concat(old, repl), actual)
	bare := len(all) > 1 && !old[0].blank() && old[0].indent == "" && all[0].at == parts[0].at[0] && actual[0].indent != ""
	var fits []fit
	for _, st := range styles {
		fits = append(fits, fit{style: st, witnesses: all, lenient: f.lang.freeIndent})
		// Where indentation has meaning, the lines after a bare start must be exactly in place.
		if bare && (f.lang.freeIndent || st.convert(all[1].quoted.indent) == all[1].actual.indent) {
			fits = append(fits, fit{style: st, witnesses: all[1:], bareStart: true, lenient: f.lang.freeIndent})
		}
	}
	if i := slices.IndexFunc(fits, fit.uniform); i >= 0 {
		return fits[i], nil
	}
	if !f.lang.freeIndent {
		return fit{}, errIndentation
	}
	if bare {
		return fits[1], nil
	}
	return fits[0], nil
}

// witnesses returns the matched lines of code. Comments testify only when there
// is nothing else, since they may sit at any depth.
func (f *file) witnesses(parts []part) []witness {
	var code, comments []witness
	for _, p := range parts {
		for i, l := range p.old {
			switch {
			case l.blank():
			case f.lang.code(l) == "" && (i > 0 || l.indent != ""):
				comments = append(comments, witness{p.at[i], l, f.lines[p.at[i]]})
			default:
				code = append(code, witness{p.at[i], l, f.lines[p.at[i]]})
			}
		}
	}
	if len(code) == 0 {
		return comments
	}
	return code
}

// candidateStyles lists the ways that written may relate to actual, likeliest first.
func (f *file) candidateStyles(written, actual []line) []style {
	deepest := slices.MaxFunc(actual, func(a, b line) int { return cmp.Compare(len(a.indent), len(b.indent)) })
	likeliest := f.styleFor(written, deepest.indent)
	styles := []style{likeliest}
	for _, spaces := range []string{"    ", "  ", "        "} {
		switch {
		case likeliest.to == "\t":
			styles = append(styles, style{from: spaces, to: "\t"})
		case likeliest.from == "\t":
			styles = append(styles, style{from: "\t", to: spaces})
		}
	}
	if from, to := indentUnit(written), indentUnit(f.lines); from != "" && to != "" {
		styles = append(styles, style{from, to})
	}
	return append(styles, style{})
}

func (ft fit) shiftAt(w witness) (shift, bool) {
	return shiftBetween(ft.style.convert(w.quoted.indent), w.actual.indent)
}

func (ft fit) uniform() bool {
	first, _ := ft.shiftAt(ft.witnesses[0])
	return !slices.ContainsFunc(ft.witnesses, func(w witness) bool {
		s, ok := ft.shiftAt(w)
		return !ok || s != first
	})
}

// indent moves a new line as far as old was off at line near of the file. It
// refuses where old is off by one amount above and by another below.
func (ft fit) indent(l line, near int) (line, error) {
	above, _ := slices.BinarySearchFunc(ft.witnesses, near+1, func(w witness, at int) int { return cmp.Compare(w.at, at) })
	s, ok := ft.shiftAt(ft.witnesses[max(above-1, 0)])
	below, _ := ft.shiftAt(ft.witnesses[min(above, len(ft.witnesses)-1)])
	if !ok || below != s {
		return l, errIndentation
	}
	if l.indent, ok = s.move(ft.style.convert(l.indent)); !ok && !ft.lenient {
		return l, errIndentation
	}
	return l, nil
}
