package tools

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"twa/internal/code/syntax"
	"twa/internal/host/disk"
	"twa/internal/host/workspace"
	"twa/internal/text/edit"
	"twa/internal/text/secret"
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

func (e *editing) insert(text string, line int) (string, error) {
	if e.memory.view(e.target.path, text).stale {
		return "", errors.New("not changed: its lines have moved since you read it; read it again, or give old")
	}
	return edit.InsertAfter(text, line, workspace.FromDisplay(text, e.new))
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

func (e *editing) write(ctx context.Context, mustBeNew bool) (disk.Change, error) {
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
		if v.shownRun(first, last) == last-first+1 {
			return errors.New("not changed: you wrote this before you saw the text that it replaces; send it again if it is still right")
		}
		current := e.excerpt(v, e.target.path, "", first, last, e.limit(rangeCap)).Text
		return fmt.Errorf("not changed: you had not seen the current text, so nothing may replace it whole. It is:\n%s", current)
	}
	return edit.CheckElision(strings.Join(v.lines[first-1:last], ""), e.new)
}
