package edit

import (
	"errors"
	"slices"
	"strings"
)

// occurrences returns every place of part in text, overlapping ones included.
func occurrences(text, part string) []span {
	var found []span
	for from := 0; part != ""; {
		i := strings.Index(text[from:], part)
		if i < 0 {
			break
		}
		found = append(found, span{from + i, from + i + len(part)})
		from += i + 1
	}
	return found
}

func (f *file) findExact(c change) []match {
	var matches []match
	for _, at := range occurrences(f.text, c.old) {
		matches = append(matches, match{at, func() (string, []string, error) {
			if !f.exact && f.changesCutWord(at, c) {
				return "", nil, errCutWord
			}
			text, forgiven := f.splice(at, c)
			return text, forgiven, nil
		}})
	}
	return matches
}

var errCutWord = errors.New("old matches only with part of a longer name or number")

// changesCutWord reports whether an exact match is an accident, as that of
// "x = 1" in "max = 1" or in "x = 10". A single word may be meant as part of
// another, and context may be cut anywhere.
func (f *file) changesCutWord(at span, c change) bool {
	words := strings.Fields(c.old)
	firstLine, _, _ := strings.Cut(c.old, "\n")
	return len(words) > 1 && (f.insideWord(at.start) && !strings.HasPrefix(c.repl+"\n", firstLine+"\n") ||
		f.insideWord(at.end) && !strings.HasSuffix(c.repl, words[len(words)-1]))
}

// insideWord reports whether an offset splits a name or a number. Scripts other
// than ASCII may not mark their words, and the n of \n belongs to none.
func (f *file) insideWord(offset int) bool {
	if offset == 0 || offset == len(f.text) || offset > 1 && f.text[offset-2] == '\\' {
		return false
	}
	return isASCII(f.text[offset-1:offset+1]) && isWord(f.text[offset-1]) && isWord(f.text[offset])
}

// splice replaces an exact match. One that starts inside the indentation needs
// care: the part of the indentation that it left out goes only to the first line
// of new, or to the line below if new is empty.
func (f *file) splice(at span, c change) (text string, forgiven []string) {
	lineStart := f.starts[f.lineAt(at.start)]
	missing := f.text[lineStart:at.start]
	literal := f.text[:at.start] + c.repl + f.text[at.end:]
	old, repl := splitLines(c.old), splitLines(c.repl)
	if f.exact || missing == "" || strings.Trim(missing, blanks) != "" || old[0].blank() {
		return literal, nil
	}
	if c.repl == "" && strings.HasSuffix(c.old, "\n") {
		return f.text[:lineStart] + f.text[at.end:], []string{forgaveIndentation}
	}
	// A second line of old matched with all its indentation, so new has it too.
	if len(content(old)) > 1 || !f.lacksIndentation(at, missing, old[0], repl) {
		return literal, nil
	}
	style := f.styleFor(repl, f.lines[f.lineAt(at.start)].indent)
	shifted := joinLines(reindent(repl, style, shift{add: missing}))
	if !strings.HasSuffix(c.repl, "\n") {
		shifted = strings.TrimSuffix(shifted, "\n")
	}
	return f.text[:lineStart] + shifted + f.text[at.end:], []string{forgaveIndentation}
}

// lacksIndentation reports whether all of new was written as far to the left as
// old, which is one line, and not only its first line.
func (f *file) lacksIndentation(at span, missing string, old line, repl []line) bool {
	code := content(repl)
	if len(code) == 0 {
		return false
	}
	if repl[0].blank() {
		return code[0].indent == old.indent
	}
	if len(code) == 1 {
		return false
	}
	if old.indent != "" {
		// Whoever quotes some indentation takes it for the whole, unless the next line shows otherwise.
		aligned := code[1].indent == missing+code[0].indent
		return !aligned || f.lang.continues(code[0])
	}
	if slices.Contains(code[1:], old) {
		return true
	}
	// A blank line and then the left margin, at the end of a top-level block, starts a new one.
	below := content(f.lines[f.lineAt(at.end-1)+1:])
	if repl[1].blank() && !f.lang.continues(code[0]) && (len(below) == 0 || below[0].indent == "") {
		return false
	}
	return f.lang.writtenAtMargin(repl, missing)
}
