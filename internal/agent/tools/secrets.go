package tools

import (
	"errors"
	"fmt"
	"strings"

	"twa/internal/text/secret"
)

// errPlaceholder refuses a command that would write the placeholder over a real value.
var errPlaceholder = errors.New(secret.Placeholder + " stands for a hidden value, which a command would not get. " +
	"Let it read the variable or file, or use smart_editor, which keeps such values")

// restoreSecrets lets the model edit a file as it was shown, with placeholders for its secrets.
func (e *editing) restoreSecrets() error {
	if !strings.Contains(e.old, secret.Placeholder) && !strings.Contains(e.new, secret.Placeholder) {
		return nil
	}
	text, _ := e.Workspace.Read(e.target.path) // the edit itself reports a file that cannot be read
	e.Secrets.LearnFile(e.target.path, text)
	if secret.IsFile(e.target.path) && e.Secrets.Mask(text) == text && !strings.Contains(text, secret.Placeholder) {
		return fmt.Errorf("not changed: %s stands for a hidden value that this file lacks; copy it with a command", secret.Placeholder)
	}
	old, repl, err := e.Secrets.Restore(text, e.old, e.new)
	if err != nil {
		return fmt.Errorf("not changed: %w", err)
	}
	e.old, e.new = old, repl
	return nil
}

// clip fits a line of a file to a limit. It masks first, since a secret that is cut no longer shows as one.
func (s *Set) clip(line string, at, limit int) string {
	if len(line) > limit {
		line = s.Secrets.Mask(line)
	}
	return window(line, at, limit)
}
