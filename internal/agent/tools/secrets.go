package tools

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"twa/internal/base/lists"
	"twa/internal/host/commit"
	"twa/internal/host/disk"
	"twa/internal/text/notebook"
	"twa/internal/text/script"
	"twa/internal/text/secret"
)

// errPlaceholder refuses a command that would write the placeholder over a real value.
var errPlaceholder = errors.New(secret.Placeholder + " stands for a hidden value, which a command would not get. " +
	"Let it read the variable or file, or use smart_editor, which keeps such values")

// guardSecrets refuses a command that would spoil or commit a secret, and prepares to mask what it prints.
func (s *Set) guardSecrets(ctx context.Context, command string) error {
	if s.Secrets.StandsAsValue(command) && !script.Analyze(command).Lookup() {
		return errPlaceholder
	}
	s.learnNamedFiles(command)
	if leaking := commit.Screen(ctx, s.Workspace.Root(), command, s.Secrets); len(leaking) > 0 {
		return fmt.Errorf("it may commit a secret from %s. Unstage or leave out what holds one, then commit in a command of its own",
			lists.Some(leaking, ", ", 5))
	}
	return nil
}

// learnNamedFiles learns the secrets of the files that a command names, since a part of one, as tail prints it, has no shape.
func (s *Set) learnNamedFiles(command string) {
	const maxFiles, maxSize = 100, 256 << 10
	var names []string
	dir := s.Workspace.Root()
	isSeparator := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("'\"`;,=|&<>(){}", r) }
	words := strings.FieldsFunc(command, isSeparator)
	for i, word := range words[:min(len(words), maxFiles)] {
		if word = disk.ExpandHome(word); !filepath.IsAbs(word) {
			word = filepath.Join(dir, word)
		}
		if i > 0 && words[i-1] == "cd" {
			dir = word
		}
		if strings.Count(word, "*") <= 2 { // more could walk the whole disk
			matches, _ := filepath.Glob(word) // a malformed pattern matches nothing
			names = append(names, matches...)
		}
	}
	for _, name := range names[:min(len(names), maxFiles)] {
		// Files under /proc and /sys have no size, and reading one may block.
		if info, err := os.Stat(name); err == nil && info.Size() > 0 {
			state, _ := disk.Load(disk.WithoutLinks(name), maxSize)
			s.Secrets.LearnFile(name, state.Data)
		}
	}
}

// restoreSecrets lets the model edit a file as it was shown, with placeholders for its secrets.
func (e *editing) restoreSecrets() error {
	if !strings.Contains(e.old, secret.Placeholder) && !strings.Contains(e.new, secret.Placeholder) {
		return nil
	}
	text, _ := e.Workspace.Read(e.target.path)                                       // the edit itself reports a file that cannot be read
	if book, err := notebook.Parse(text); err == nil && notebook.Is(e.target.path) { // the model quotes cells, not their JSON
		text = ""
		for _, cell := range book.Cells {
			text += cell.Source + "\n"
		}
	}
	e.Secrets.LearnFile(e.target.path, text)
	isCopy := secret.IsFile(e.target.path) || e.Secrets.StandsAsValue(e.new)
	if isCopy && e.Secrets.Mask(text) == text && !strings.Contains(text, secret.Placeholder) {
		return fmt.Errorf("not changed: %s stands for a hidden value that this file lacks; "+
			"copy it with a command, refer to it, or make one up", secret.Placeholder)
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
