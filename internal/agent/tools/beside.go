package tools

import (
	"context"
	"errors"
	"slices"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/text/edit"
)

// insertBeside puts new before or after the lines that old quotes, else the
// definition that the path names, else the whole text.
func (e *editing) insertBeside(ctx context.Context, text string, after bool) (string, error) {
	added := workspace.FromDisplay(text, e.new)
	switch {
	case e.old != "":
		return e.insertBesideQuote(text, added, after)
	case e.target.name != "":
		places, err := e.findIn(ctx, e.target, text)
		found, err := only(e.target.name, places, err)
		if err != nil {
			return "", err
		} else if sharesLines(text, found.Definition) {
			return "", errors.New("not changed: " + found.Name + " shares a line with other code; give old")
		}
		return insertBesideDefinition(text, added, found.Definition, after)
	case after:
		return edit.InsertAfter(text, toEnd, added)
	}
	return edit.InsertAfter(text, 0, added)
}

func (e *editing) insertBesideQuote(text, added string, after bool) (string, error) {
	lines := splitLines(text)
	first, last := e.scope(text)
	if first == 0 || first > len(lines) {
		first, last = 1, len(lines)
	}
	scope := strings.Join(lines[first-1:min(max(first, last), len(lines))], "")
	old := edit.MatchEndings(text, workspace.FromDisplay(text, strings.Trim(e.old, "\r\n")))
	if before, _, _ := strings.Cut(scope, old); strings.Count(scope, old) == 1 {
		line := first - 1 + strings.Count(before, "\n")
		quoted := lines[line]
		if after {
			line += strings.Count(old, "\n") + 1
		}
		// A model that leaves the indentation out of its quotation leaves it out of what it adds.
		if indentOf(old) != "" || indentOf(strings.TrimLeft(added, "\r\n")) != "" || !syntax.Supported(e.target.path) {
			return edit.InsertAfter(text, line, added)
		}
		return insertIndented(text, line, added, depthAt(lines, line, quoted, after))
	}
	// As a replacement, a loose quotation is forgiven or refused like any other.
	defer func(old, repl string) { e.old, e.new = old, repl }(e.old, e.new)
	e.old, e.new = strings.TrimRight(e.old, "\n")+"\n", strings.TrimSuffix(e.new, "\n")+"\n"
	if after {
		e.new = e.old + e.new
	} else {
		e.new += e.old
	}
	return e.replace(text)
}

func indentOf(line string) string { return line[:len(line)-len(strings.TrimLeft(line, " \t"))] }

// depthAt returns the indentation of code that goes in after so many lines. Where a block
// ends with no bracket, as in Python, the code may belong to any level, and is left as it is.
func depthAt(lines []string, line int, quoted string, after bool) string {
	if !after {
		return indentOf(quoted)
	}
	own, next := indentOf(lines[line-1]), ""
	if i := slices.IndexFunc(lines[line:], func(l string) bool { return strings.TrimSpace(l) != "" }); i >= 0 {
		next = lines[line+i]
	}
	switch {
	case len(indentOf(next)) >= len(own):
		return indentOf(next)
	case strings.IndexAny(strings.TrimSpace(next), "})]") == 0:
		return own
	}
	return ""
}

func insertIndented(text string, line int, added, depth string) (string, error) {
	if depth == "" {
		return edit.InsertAfter(text, line, added)
	}
	text, err := edit.InsertAfter(text, line, depth+"placeholder")
	if err != nil {
		return "", err
	}
	return edit.ReplaceLines(text, line+1, line+1, strings.TrimSuffix(added, "\n")+"\n")
}

// insertBesideDefinition indents added as the definition is, and sets it apart as that is from its neighbours.
func insertBesideDefinition(text, added string, d syntax.Definition, after bool) (string, error) {
	lines := splitLines(text)
	first := d.Start
	if d.Doc.Start > 0 {
		first = min(first, d.Doc.Start)
	}
	blanks := func(line, step int) (n int) {
		for ; line >= 1 && line <= len(lines) && strings.TrimSpace(lines[line-1]) == ""; line += step {
			n++
		}
		return n
	}
	gap := ""
	if d.Kind != syntax.Variable {
		most := 2
		if d.Parent >= 0 {
			most = 1
		}
		gap = strings.Repeat("\n", min(max(blanks(first-1, -1), blanks(d.End+1, 1), 1), most))
	}
	// A copy of the definition's first line holds the place, and gives the indentation.
	holder := strings.TrimRight(lines[d.Start-1], "\r\n") + "\n"
	line, at, spaced := first-1, first, holder+gap
	if after {
		line, at, spaced = d.End, d.End+len(gap)+1, gap+holder
	}
	text, err := edit.InsertAfter(text, line, spaced)
	if err != nil {
		return "", err
	}
	return edit.ReplaceLines(text, at, at, strings.Trim(added, "\r\n")+"\n")
}
