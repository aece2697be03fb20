// Package edit applies a model's edits to the text of a file: text in, text out.
//
// It forgives differences of layout between the quoted text and the file, and
// refuses differences of code. Similarity never decides that an edit applies; it
// only finds the lines to show with a refusal. Texts are bytes and need not be
// UTF-8, and whatever lies outside a change keeps its bytes.
//
// Comments and messages call the two texts old and new, as the model does. In code
// the second is repl.
package edit

import (
	"slices"
	"strings"
)

// Options tune Replace.
type Options struct {
	Path  string // tells the language
	Exact bool   // forgive nothing but line endings
}

// Result is a successful edit.
type Result struct {
	Text           string
	Line           int      // where the quoted text starts, from 1
	Forgiven       []string // the kinds of difference that were overlooked, such as "indentation"
	AlreadyApplied bool     // the file had the change, and Text is the file as it was
}

// A change is one reading of the model's edit, with LF line endings.
type change struct {
	old, repl string
	repaired  []string // what was undone to arrive at this reading
}

// A match is a place that a change's old text fits.
type match struct {
	span
	// apply returns the whole text with the change made here, and what that forgave.
	apply func() (text string, forgiven []string, err error)
}

// Replace changes the one place in text that old quotes into repl. The message
// of its error is written for the model.
func Replace(text, old, repl string, opts Options) (Result, error) {
	switch old {
	case "":
		return Result{}, ErrEmpty
	case repl:
		return Result{}, ErrNoChange
	}
	f := newFile(toLF(text), opts)
	c := change{old: toLF(old), repl: toLF(repl)}
	if c.old == c.repl {
		// The line endings are the point of this edit, so they are taken as written.
		f, c = newFile(text, Options{Exact: true}), change{old: old, repl: repl}
	}
	res, err := f.replace(c)
	if err != nil {
		return Result{}, err
	}
	if res.AlreadyApplied {
		res.Text = text
		return res, nil
	}
	if err := CheckElision(f.text, res.Text); err != nil {
		return Result{}, err
	}
	if f.text != text {
		res.Text = restoreEndings(text, res.Text)
	}
	if err := checkEncoding(text, res.Text); err != nil {
		return Result{}, err
	}
	return res, nil
}

// replace lets the first reading of the change that fits anywhere decide.
func (f *file) replace(written change) (Result, error) {
	var tried []change
	for c := range f.readings(written) {
		if matches := f.find(c); len(matches) > 0 {
			return f.decide(c, matches)
		}
		tried = append(tried, c)
	}
	for _, c := range tried {
		if at, ok := f.findNew(c); ok && !f.resemblesRemoved(c, at) {
			return Result{Line: f.lineAt(at.start) + 1, AlreadyApplied: true}, nil
		}
	}
	return Result{}, f.nearest(tried[len(tried)-1].old)
}

// find returns the matches of the strictest rule that has any.
func (f *file) find(c change) []match {
	exact := f.findExact(c)
	if slices.Contains(c.repaired, forgaveLineNumbers) {
		// A number stands before a whole line. Otherwise it was code, and misquoted.
		exact = slices.DeleteFunc(exact, func(m match) bool { return !f.startsLine(m.start) })
	}
	if len(exact) > 0 || f.exact {
		return exact
	}
	old, repl := c.lines()
	for _, t := range []tolerance{layout, omittedComments, partialEnds} {
		if matches := f.findLines(old, repl, t); len(matches) > 0 {
			return matches
		}
	}
	return f.findAnchored(old, repl)
}

func (f *file) decide(c change, matches []match) (Result, error) {
	if at, ok := f.appliedOver(c, matches); ok {
		return Result{Line: f.lineAt(at.start) + 1, AlreadyApplied: true}, nil
	}
	if len(matches) > 1 {
		return Result{}, f.ambiguous(matches)
	}
	m := matches[0]
	text, forgiven, err := m.apply()
	if err != nil {
		return Result{}, f.excerpt(err.Error(), f.lineAt(m.start), f.lineAt(m.end-1))
	}
	return Result{
		Text:           text,
		Line:           f.lineAt(m.start) + 1,
		Forgiven:       slices.Concat(c.repaired, forgiven),
		AlreadyApplied: text == f.text,
	}, nil
}

// lines reads the change as one of whole lines. A line break that old starts or
// ends with marks the edge of a line, and is no blank line.
func (c change) lines() (old, repl []line) {
	o, n := c.old, c.repl
	if strings.HasPrefix(o, "\n") {
		o, n = o[1:], strings.TrimPrefix(n, "\n")
	}
	if !strings.HasSuffix(o, "\n") && n != "" {
		n += "\n"
	}
	return splitLines(o), splitLines(n)
}
