package edit

import (
	"cmp"
	"slices"
	"strings"
)

// A shift moves a line sideways by adding or cutting a prefix of its indentation.
type shift struct{ add, cut string }

// shiftBetween returns the shift that turns one indentation into another.
func shiftBetween(from, to string) (shift, bool) {
	if add, ok := strings.CutSuffix(to, from); ok {
		return shift{add: add}, true
	}
	cut, ok := strings.CutSuffix(from, to)
	return shift{cut: cut}, ok
}

// A style rewrites indentation from one unit to another, such as four spaces to
// a tab. The zero value changes nothing.
type style struct{ from, to string }

func (s style) convert(indent string) string {
	levels := 0
	for s.from != "" && strings.HasPrefix(indent, s.from) {
		indent = indent[len(s.from):]
		levels++
	}
	return strings.Repeat(s.to, levels) + indent
}

// reindent converts and shifts lines. One that cannot move far enough left stops at the margin.
func reindent(lines []line, st style, sh shift) []line {
	moved := slices.Clone(lines)
	pinned := pinnedLines(lines)
	for i, l := range lines {
		if !l.blank() && !pinned[i] {
			moved[i].indent, _ = sh.move(st.convert(l.indent))
		}
	}
	return moved
}

func (s shift) move(indent string) (moved string, ok bool) {
	if rest, ok := strings.CutPrefix(indent, s.cut); ok {
		return s.add + rest, true
	}
	return "", false
}

// pinnedLines marks the lines of a multi-line string that starts in indented code
// and goes on at the margin. Their indentation is data, so they never move.
func pinnedLines(lines []line) []bool {
	pinned := make([]bool, len(lines))
	for i := 0; i < len(lines); i++ {
		for _, quote := range []string{`"""`, "'''", "`"} {
			toggles := func(l line) bool { return strings.Count(l.body, quote)%2 == 1 }
			if !toggles(lines[i]) {
				continue
			}
			inside := lines[i+1 : i+2+slices.IndexFunc(lines[i+1:], toggles)]
			atMargin := lines[i].indent != "" && len(inside) > 0 && leastIndent(inside) == ""
			for range inside {
				i++
				pinned[i] = atMargin
			}
			break
		}
	}
	return pinned
}

// leastIndent returns the shortest indentation among the lines that are not blank.
func leastIndent(lines []line) string {
	code := content(lines)
	if len(code) == 0 {
		return ""
	}
	return slices.MinFunc(code, func(a, b line) int { return cmp.Compare(len(a.indent), len(b.indent)) }).indent
}

// indentUnit returns the commonest step by which lines go deeper, or "" if they never do.
func indentUnit(lines []line) string {
	counts := map[string]int{}
	unit := ""
	code := content(lines)
	for i := 1; i < len(code); i++ {
		step, deeper := strings.CutPrefix(code[i].indent, code[i-1].indent)
		if !deeper || step == "" || step == " " { // one space aligns a block comment
			continue
		}
		if step[0] == '\t' {
			step = "\t"
		}
		counts[step]++
		if counts[step] > counts[unit] || counts[step] == counts[unit] && len(step) < len(unit) {
			unit = step
		}
	}
	return unit
}

// styleFor returns the style that mends lines written with spaces for a place
// indented with tabs, or the reverse. local is the indentation at that place.
func (f *file) styleFor(lines []line, local string) style {
	const usualUnit = "    "
	startsWith := func(prefix string) bool {
		return slices.ContainsFunc(lines, func(l line) bool { return strings.HasPrefix(l.indent, prefix) })
	}
	unit := indentUnit(f.lines)
	switch local = cmp.Or(local, unit); {
	case strings.HasPrefix(local, "\t") && !startsWith("\t"):
		return style{from: cmp.Or(indentUnit(lines), usualUnit), to: "\t"}
	case strings.HasPrefix(local, " ") && !startsWith(" "):
		return style{from: "\t", to: cmp.Or(strings.Trim(unit, "\t"), usualUnit)}
	}
	return style{}
}

// opens reports whether the line after l belongs deeper.
func (lang language) opens(l line) bool {
	code := lang.code(l)
	return endsWithAny(code, "{([") || lang.colonOpens && strings.HasSuffix(code, ":")
}

// continues reports whether the line after l may be deeper.
func (lang language) continues(l line) bool {
	return endsWithAny(lang.code(l), `{([:,\+&|=>`)
}

// closes reports whether l ends a block or starts its next branch.
func closes(l line) bool {
	word, _, _ := strings.Cut(strings.TrimRight(l.body, ":"), " ")
	return strings.IndexByte("})]", l.body[0]) >= 0 ||
		slices.Contains([]string{"else", "elif", "except", "finally", "end", "fi", "done"}, word)
}

func endsWithAny(s, chars string) bool {
	return s != "" && strings.IndexByte(chars, s[len(s)-1]) >= 0
}

// writtenAtMargin tells two ways to write lines for a place that is indented by
// depth, when the first has no indentation: all relative to the margin (true), or
// the others already where they belong.
func (lang language) writtenAtMargin(lines []line, depth string) bool {
	code := content(lines)
	if len(code) < 2 {
		return false
	}
	// The first statement may run over several lines. What follows it is the best witness.
	last := 0
	for open := unclosed(lang.code(code[0])); open > 0 && last+1 < len(code); open += unclosed(lang.code(code[last])) {
		last++
	}
	switch {
	case last+1 < len(code) && lang.opens(code[last]) && !closes(code[last+1]):
		return width(code[last+1].indent) <= width(depth)
	case last > 0 && closes(code[last]):
		return code[last].indent == ""
	case lang.opens(code[0]) && !closes(code[1]):
		return width(code[1].indent) <= width(depth)
	}
	inString := strings.Count(code[0].body, `"""`)%2 == 1 || strings.Count(code[0].body, "`")%2 == 1
	return code[1].indent == "" && !inString && (!closes(code[1]) || lang.opens(code[0]))
}

// unclosed counts the round and square brackets that code opens, less those that it closes.
func unclosed(code string) int {
	open := 0
	for i := 0; i < len(code); i = max(i+1, stringEnd(code, i)) {
		switch code[i] {
		case '(', '[':
			open++
		case ')', ']':
			open--
		}
	}
	return open
}

// width measures indentation in columns, with a tab as four.
func width(indent string) int { return len(indent) + 3*strings.Count(indent, "\t") }
