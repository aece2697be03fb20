package tools

import (
	"fmt"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/host/workspace"
	"twa/internal/text/edit"
)

// replace changes old into new. A name or a range in the path says which of several places is meant.
func (e *editing) replace(text string) (string, error) {
	old, repl := workspace.FromDisplay(text, e.old), workspace.FromDisplay(text, e.new)
	options := edit.Options{Path: e.target.path, Exact: !e.Savings.TolerantEdits}
	done, err := edit.Replace(text, old, repl, options)

	lines := splitLines(text)
	if first, last := e.scope(text); first > 0 && first <= len(lines) {
		last = min(max(first, last), len(lines))
		within, failed := edit.Replace(strings.Join(lines[first-1:last], ""), old, repl, options)
		overlaps := err == nil && done.Line <= last && done.Line+len(splitLines(old)) > first
		switch {
		case failed == nil && (!within.AlreadyApplied || !overlaps):
			done, err = within, nil
			done.Text = strings.Join(lines[:first-1], "") + within.Text + strings.Join(lines[last:], "")
		case err == nil && !overlaps && e.target.name != "": // a range may merely be out of date
			v := e.memory.view(e.target.path, text)
			return "", fmt.Errorf("not changed: that fits line %d, which is outside %s:\n%s",
				done.Line, e.target.name, e.excerpt(v, e.target.path, e.target.name, first, last, e.limit(resultCap)).Text)
		}
	}
	if len(done.Forgiven) > 0 {
		e.remarks = append(e.remarks, "Forgave: "+strings.Join(done.Forgiven, ", ")+".")
	}
	return done.Text, err
}

// scope returns the lines of the range or definition that the path names, or zeros.
func (e *editing) scope(text string) (first, last int) {
	if e.target.name != "" {
		if found := syntax.Parse(e.target.path, []byte(text)).Find(e.target.name); len(found) == 1 {
			return found[0].Start, found[0].End
		}
	}
	return e.target.first, e.target.last
}
