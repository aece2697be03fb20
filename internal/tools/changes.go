package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/edit"
	"twa/internal/secret"
	"twa/internal/workspace"
)

// checked adds to a change the checks that every new text must pass.
func (e *editing) checked(change func(text string) (string, error)) func(string) (string, error) {
	return func(before string) (string, error) {
		e.before, e.remarks = before, nil
		after, err := change(before)
		if err != nil || after == before {
			return after, err
		}
		if e.Secrets.Mask(before) != before && strings.Count(after, secret.Placeholder) > strings.Count(before, secret.Placeholder) {
			return "", fmt.Errorf("not changed: %s stands for a hidden value; edit around it", secret.Placeholder)
		}
		return after, e.checkSyntax(before, after)
	}
}

func (e *editing) replace(text string) (string, error) {
	old, new := workspace.FromDisplay(text, e.old), workspace.FromDisplay(text, e.new)
	options := edit.Options{Path: e.target.path, Exact: !e.Savings.TolerantEdits}
	done, err := edit.Replace(text, old, new, options)
	if from, to, scoped := e.scope(text); scoped {
		// The path says which of several places is meant.
		if within, failed := edit.Replace(text[from:to], old, new, options); failed == nil && !within.AlreadyApplied {
			done, err = within, nil
			done.Text = text[:from] + within.Text + text[to:]
		}
	}
	if len(done.Forgiven) > 0 {
		e.remarks = append(e.remarks, "Forgave: "+strings.Join(done.Forgiven, ", ")+".")
	}
	return done.Text, err
}

func (e *editing) insert(text string, line int) (string, error) {
	if e.memory.view(e.target.path, text).stale {
		return "", errors.New("not changed: its lines have moved since you read it; read it again, or give old")
	}
	return edit.InsertAfter(text, line, workspace.FromDisplay(text, e.new))
}

func (e *editing) redefine(ctx context.Context, text string) (string, error) {
	places, err := e.findIn(ctx, e.target, text)
	found, err := only(e.target.name, places, err)
	if err != nil {
		return "", err
	}
	lines := splitLines(text)
	if sharesLines(text, found.Definition) {
		return "", fmt.Errorf("not changed: %s shares a line with other code; give old", found.Name)
	}
	first := found.Start
	// A comment above the definition is not part of it, unless new brings its own.
	if doc := found.Doc; doc.Start > 0 && doc.End < first && opensAlike(lines[doc.Start-1], e.new) {
		first = doc.Start
	}
	if err := e.mayOverwrite(text, found.Start, found.End); err != nil {
		return "", err
	}
	if found.Start < found.Line && !opensAlike(lines[found.Start-1], e.new) && opensAlike(lines[found.Line-1], e.new) {
		e.remarks = append(e.remarks, fmt.Sprintf("That removed `%s`.", firstLine(lines[found.Start-1])))
	}
	return edit.ReplaceLines(text, first, found.End, workspace.FromDisplay(text, e.new))
}

// opensAlike reports whether two pieces of code start with the same character,
// as two comments or two decorators do.
func opensAlike(a, b string) bool {
	a, b = strings.TrimSpace(a), strings.TrimSpace(b)
	return a != "" && b != "" && a[0] == b[0]
}

// sharesLines reports whether replacing a definition's lines would take other words with it.
func sharesLines(text string, d syntax.Definition) bool {
	before := text[strings.LastIndexByte(text[:d.StartByte], '\n')+1 : d.StartByte]
	after, _, _ := strings.Cut(text[max(d.EndByte-1, 0):], "\n")
	after = strings.TrimLeft(after[min(len(after), 1):], " \t\r,;")
	return strings.TrimSpace(before) != "" || after != "" && !strings.ContainsAny(after[:1], "#/")
}

// scope returns the bytes of the range or definition that the path names, if it names one.
func (e *editing) scope(text string) (from, to int, ok bool) {
	first, last := e.target.first, e.target.last
	if e.target.name != "" {
		if found := syntax.Parse(e.target.path, []byte(text)).Find(e.target.name); len(found) == 1 {
			first, last = found[0].Start, found[0].End
		}
	}
	lines := splitLines(text)
	if first == 0 || first > len(lines) {
		return 0, 0, false
	}
	last = min(max(first, last), len(lines))
	return len(strings.Join(lines[:first-1], "")), len(strings.Join(lines[:last], "")), true
}

// checkSyntax refuses a change that is sure to break the file, and remarks on one that may.
func (e *editing) checkSyntax(before, after string) error {
	problem := syntax.Introduced(e.target.path, []byte(before), []byte(after))
	if problem == nil {
		return nil
	}
	if problem.Exact && before != "" {
		return fmt.Errorf("not changed: that would be a syntax error: %s", problem)
	}
	e.remarks = append(e.remarks, fmt.Sprintf("It now seems to have a syntax error: %s.", problem))
	return nil
}

func (e *editing) write(ctx context.Context, mustBeNew bool) (workspace.Change, error) {
	change, err := e.Workspace.Write(ctx, e.target.path, e.new, func(text string) error {
		_, err := e.checked(func(text string) (string, error) {
			switch {
			case text == e.new:
				return text, nil
			case mustBeNew:
				return "", fs.ErrExist
			case e.new == "":
				return "", errors.New("not changed: new is empty; to remove the file, use command delete")
			}
			return e.new, e.mayOverwrite(text, 1, len(splitLines(text)))
		})(text)
		return err
	})
	if errors.Is(err, fs.ErrExist) {
		return change, errors.New("exists; give old and new, or leave out command to overwrite it")
	}
	if err == nil && e.before == "" {
		e.remarks = nil
		err = e.checkSyntax("", e.new) // a new file is never refused
	}
	return change, err
}

// mayOverwrite refuses to replace text that the model has not seen, or to replace
// it by a placeholder. The refusal shows the text, so the retry needs no read.
func (e *editing) mayOverwrite(text string, first, last int) error {
	v := e.memory.view(e.target.path, text)
	if !e.Blind && !e.memory.knows(v, first, last) {
		current := e.excerpt(v, e.target.path, "", first, last, e.limit(rangeCap)).Text
		return fmt.Errorf("not changed: you had not seen the current text, so nothing may replace it whole. It is:\n%s", current)
	}
	return edit.CheckElision(strings.Join(v.lines[first-1:last], ""), e.new)
}
