package edit

import (
	"slices"
	"strings"
)

// findNew returns the place of the change's new text, if the file has it once.
func (f *file) findNew(c change) (span, bool) {
	if strings.TrimSpace(c.repl) == "" {
		return span{}, false
	}
	old, repl := c.lines()
	layoutOnly := slices.Equal(f.lang.keys(content(old)), f.lang.keys(content(repl)))
	if found := occurrences(f.text, c.repl); len(found) > 0 {
		if f.insideWord(found[0].start) || f.insideWord(found[0].end) {
			return span{}, false
		}
		// An edit that changes only the indentation is not there until all of it is.
		start := found[0].start
		inIndentation := start > 0 && strings.IndexByte(blanks, f.text[start-1]) >= 0 && len(content(repl)) == 1
		return found[0], len(found) == 1 && (!layoutOnly || !inIndentation)
	}
	if f.exact || layoutOnly {
		return span{}, false
	}
	// An edit that was forgiven its layout left new in the file's layout.
	places := f.place(repl, repl, layout)
	if len(places) != 1 {
		return span{}, false
	}
	ft, err := f.fitIndentation(places)
	return f.lineSpan(places[0].bounds()), err == nil && ft.uniform()
}

// appliedOver returns the place of the new text if old matches only inside it, as
// it does after an insertion. An old text that reaches further is yet to be deleted.
func (f *file) appliedOver(c change, matches []match) (span, bool) {
	at, ok := f.findNew(c)
	if !ok || slices.ContainsFunc(matches, func(m match) bool { return !at.contains(m.span) }) {
		return span{}, false
	}
	// A match by layout leaves out the blank lines at its ends, which may be what the edit deletes.
	old, repl := c.lines()
	return at, len(repl) >= len(old) || len(content(repl)) != len(content(old))
}

// resemblesRemoved reports whether the file has, outside the new text at, lines
// much like those that the change removes. Then old was misquoted and the change
// is still to be made: new is there only because it is context, or commonplace.
func (f *file) resemblesRemoved(c change, at span) bool {
	if f.goesOnLikeOld(c, at) {
		return true
	}
	old, repl := c.lines()
	first, last, ok := f.nearestRange(content(old))
	if !ok {
		return false
	}
	kept, quoted := f.lang.keys(content(repl)), f.lang.keys(old)
	if len(kept) > 1 && slices.ContainsFunc(kept, func(key string) bool { return !slices.Contains(quoted, key) }) {
		// Added lines in their context are no accident. Only a leftover beside them raises doubt.
		first, last = max(first, f.lineAt(at.start)-1), min(last, f.lineAt(at.end-1)+1)
	}
	for _, l := range content(old) {
		if slices.Contains(kept, f.lang.key(l.body)) {
			continue
		}
		for j := first; j <= last; j++ {
			outside := j < f.lineAt(at.start) || j > f.lineAt(at.end-1)
			if outside && similarity(wordsOf(l.body), wordsOf(f.lines[j].body)) >= minSimilarity {
				return true
			}
		}
	}
	return false
}

// goesOnLikeOld reports whether the change cuts off the start or the end of a
// line, and the line still has something there that is joined on in the same way.
func (f *file) goesOnLikeOld(c change, at span) bool {
	old, repl := strings.TrimSpace(c.old), strings.TrimSpace(c.repl)
	at = f.trimmed(at)
	if cut, ok := strings.CutPrefix(old, repl); ok && cut != "" {
		cut = strings.TrimLeft(cut, blanks)
		return cut[0] != '\n' && strings.HasPrefix(strings.TrimLeft(f.text[at.end:], blanks), cut[:1])
	}
	cut, ok := strings.CutSuffix(old, repl)
	cut = strings.TrimRight(cut, blanks)
	return ok && !strings.HasSuffix(cut, "\n") && cut != "" && strings.HasSuffix(strings.TrimRight(f.text[:at.start], blanks), cut[len(cut)-1:])
}
