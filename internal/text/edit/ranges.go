package edit

import (
	"fmt"
	"slices"
	"strings"
)

// ReplaceLines puts repl in place of the lines first to last, counted from 1, which
// are typically a whole definition. It indents repl to start where they did.
func ReplaceLines(text string, first, last int, repl string) (string, error) {
	f := newFile(toLF(text), Options{})
	if first < 1 || last < first || last > len(f.lines) {
		return "", fmt.Errorf("no lines %d-%d: the file has %d", first, last, len(f.lines))
	}
	lines := splitLines(toLF(repl))
	if replaced := content(f.lines[first-1 : last]); len(replaced) > 0 && len(content(lines)) > 0 {
		lines = f.indentTo(lines, replaced[0].indent)
	}
	return f.spliceLines(text, first-1, last, lines)
}

// InsertAfter puts repl, as it is indented, after the given line. 0 is the top of
// the file, and a line past its end appends. The new text ends in a line break.
func InsertAfter(text string, line int, repl string) (string, error) {
	f := newFile(toLF(text), Options{})
	if line >= len(f.lines) && text != "" && !strings.HasSuffix(text, "\n") {
		return InsertAfter(text+MatchEndings(text, "\n"), line, repl)
	}
	line = min(max(line, 0), len(f.lines))
	return f.spliceLines(text, line, line, splitLines(toLF(repl)))
}

// spliceLines returns original, the text that f was made of, with lines in place of f.lines[from:to].
func (f *file) spliceLines(original string, from, to int, lines []line) (string, error) {
	edited := restoreEndings(original, f.withLines(slices.Concat(f.lines[:from], lines, f.lines[to:])))
	if err := checkEncoding(original, edited); err != nil {
		return "", err
	}
	return edited, nil
}

// indentTo moves lines so that the first that is not blank has the indentation depth.
func (f *file) indentTo(lines []line, depth string) []line {
	st := f.styleFor(lines, depth)
	lines = reindent(lines, st, shift{})
	start := slices.IndexFunc(lines, func(l line) bool { return !l.blank() })
	if lines[start].indent == "" && !startsAllAtMargin(lines[start:], depth) {
		lines[start].indent = depth
		return lines
	}
	sh, ok := shiftBetween(lines[start].indent, depth)
	if !ok {
		sh = shift{cut: lines[start].indent, add: depth}
	}
	return reindent(lines, style{}, sh)
}

// startsAllAtMargin is writtenAtMargin for a definition, no line of which belongs left of its first.
func startsAllAtMargin(lines []line, depth string) bool {
	pinned := pinnedLines(lines)
	for i, l := range lines[1:] {
		if !l.blank() && !pinned[i+1] && !strings.HasPrefix(l.indent, depth) {
			return true
		}
	}
	return language{comment: "#", colonOpens: true}.writtenAtMargin(lines, depth)
}
