package edit

import (
	"errors"
	"slices"
)

// The kinds of difference that Result.Forgiven names.
const (
	forgaveIndentation = "indentation"
	forgaveSpacing     = "spacing"
	forgaveBlankLines  = "blank lines"
	forgaveComments    = "omitted comments"
	forgavePartial     = "partial lines"
	forgaveSkipped     = "skipped lines"
	forgaveQuotes      = "quotes"
	forgaveEscapes     = "escapes"
	forgaveLineNumbers = "line numbers"
	forgaveSpelling    = "non-ASCII characters"
)

var errComment = errors.New("old leaves out a comment in the lines that change")

// A carrier rebuilds a file, taking from an edit only the lines that it changes.
type carrier struct {
	*file
	fit  fit
	out  []line
	next int // the first line of the file that is neither copied nor dropped yet
}

// carry makes the change from old to new on the file's own lines.
func (f *file) carry(parts []part) (text string, forgiven []string, err error) {
	ft, err := f.fitIndentation(parts)
	if err != nil {
		return "", nil, err
	}
	c := carrier{file: f, fit: ft}
	for i, p := range parts {
		if err := c.carryPart(p, i == 0 && ft.bareStart); err != nil {
			return "", nil, err
		}
	}
	c.copyTo(len(f.lines))
	return f.withLines(c.out), f.differences(parts), nil
}

// copyTo copies the file's lines up to, but without, line end.
func (c *carrier) copyTo(end int) {
	if end > c.next {
		c.out = append(c.out, c.lines[c.next:end]...)
		c.next = end
	}
}

func (c *carrier) carryPart(p part, bareStart bool) error {
	first, _ := p.bounds()
	c.copyTo(first)
	pinned := pinnedLines(p.repl)
	for _, h := range diff(texts(p.old), texts(p.repl)) {
		if h.a0 > 0 {
			c.copyTo(slices.Max(p.at[:h.a0]) + 1)
		}
		added := slices.Clone(p.repl[h.b0:h.b1])
		for i, l := range added {
			var err error
			switch {
			case l.blank() || pinned[h.b0+i]:
			case bareStart && h.b0+i == 0 && l.indent == "":
				added[i].indent = c.lines[first].indent
			default:
				added[i], err = c.fit.indent(l, p.near(min(h.a0+i, h.a1-1)))
			}
			if err != nil {
				return err
			}
		}
		if err := c.replaceHunk(p, h, added); err != nil {
			return err
		}
	}
	return nil
}

// near returns the line of the file at or above line i of old.
func (p part) near(i int) int { return slices.Max(p.at[:max(i, 0)+1]) }

// texts renders lines for comparison. All blank lines are alike.
func texts(lines []line) []string {
	out := make([]string, len(lines))
	for i, l := range lines {
		if !l.blank() {
			out[i] = l.String()
		}
	}
	return out
}

// replaceHunk writes added in place of the hunk's old lines. A comment that old
// left out must survive, so the edit is refused if the comment has no clear place.
func (c *carrier) replaceHunk(p part, h hunk, added []line) error {
	if c.repeatsOmitted(p, added) {
		return errComment
	}
	if h.a1-h.a0 == len(added) {
		return c.replaceEach(p.old[h.a0:h.a1], p.at[h.a0:h.a1], added)
	}
	if end := c.docstringEnd(c.next); h.a0 > 0 && h.a0 < len(p.old) && !slices.Contains(p.at, c.next) && end <= slices.Max(p.at) {
		c.copyTo(end) // a docstring must stay first in its block
	}
	started := false
	for i, j := range p.at[h.a0:h.a1] {
		if j == unplaced {
			continue
		}
		if !started {
			c.copyTo(j)
		}
		if len(content(c.lines[c.next:j])) > 0 || c.omittedTail(p.old[h.a0+i], j) != "" {
			return errComment
		}
		c.next, started = j+1, true
	}
	c.out = append(c.out, added...)
	return nil
}

// replaceEach replaces lines one for one, so whatever lies between them stays.
func (c *carrier) replaceEach(old []line, at []int, added []line) error {
	for i, l := range added {
		if j := at[i]; j != unplaced {
			c.copyTo(j)
			c.next = j + 1
			if tail := c.omittedTail(old[i], j); tail != "" {
				if l.blank() || c.lang.code(l) != l.body {
					return errComment
				}
				l.body += tail
			}
		}
		c.out = append(c.out, l)
	}
	return nil
}

// omittedTail returns the comment at the end of line j, if quoted lacks it.
func (f *file) omittedTail(quoted line, j int) string {
	if f.lang.key(quoted.body) == f.keys()[j] {
		return ""
	}
	_, comment := f.lang.splitComment(f.lines[j].body)
	return comment
}

// repeatsOmitted reports whether the edit adds a comment or a docstring at a place
// where the file has one that old left out. It would be there twice.
func (c *carrier) repeatsOmitted(p part, added []line) bool {
	j := c.next
	for j < len(c.lines) && c.lines[j].blank() {
		j++
	}
	if j >= slices.Max(p.at) || slices.Contains(p.at, j) {
		return false
	}
	opening := c.lines[j].body[:1]
	return slices.ContainsFunc(content(added), func(l line) bool { return l.body[:1] == opening })
}

// differences names the ways in which the parts differ from the file.
func (f *file) differences(parts []part) []string {
	var kinds []string
	note := func(differs bool, kind string) {
		if differs && !slices.Contains(kinds, kind) {
			kinds = append(kinds, kind)
		}
	}
	note(len(parts) > 1, forgaveSkipped)
	for _, p := range parts {
		first, last := p.bounds()
		actual := f.lines[first : last+1]
		omitted := len(content(actual)) - len(content(p.old))
		note(omitted > 0, forgaveComments)
		note(slices.Contains(p.at, unplaced) || len(actual)-omitted != len(p.old), forgaveBlankLines)
		for i, j := range p.at {
			if j != unplaced {
				note(p.old[i].indent != f.lines[j].indent, forgaveIndentation)
				kind := f.lineDifference(p.old[i], j)
				note(kind != "", kind)
			}
		}
	}
	return kinds
}

// lineDifference names how quoted differs from line j, indentation aside.
func (f *file) lineDifference(quoted line, j int) string {
	actual := f.lines[j]
	oneQuote := f.lang
	oneQuote.eitherQuote = false
	switch {
	case quoted.body == actual.body && quoted.trail == actual.trail:
		return ""
	case oneQuote.key(quoted.body) == oneQuote.key(actual.body):
		return forgaveSpacing
	case f.lang.key(quoted.body) == f.keys()[j]:
		return forgaveQuotes
	case f.omittedTail(quoted, j) != "":
		return forgaveComments
	}
	return forgavePartial
}
