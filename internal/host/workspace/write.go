package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"twa/internal/host/derived"
	"twa/internal/host/disk"
	"twa/internal/host/trace"
	"twa/internal/text/edit"
)

// ErrChanged refuses a change whose file no longer holds what the change was based on.
var ErrChanged = errors.New("changed in the meantime; read it again")

// Edit replaces the text of an existing file with what change makes of it.
// change is given the text as Read would return it at the moment of writing,
// and is called again if the file changes while approval is awaited. Its error
// is returned as it is.
func (w *Workspace) Edit(ctx context.Context, path string, change func(current string) (string, error)) (disk.Change, error) {
	return w.apply(ctx, path, w.target, func(at place, before disk.State) (disk.State, error) {
		return rewrite(at, before, change)
	})
}

// Write creates a file, or replaces its whole text and keeps its line endings.
// If the file exists, allow is given its text at the moment of writing and may
// refuse, for instance because the writer has not seen that text.
func (w *Workspace) Write(ctx context.Context, path, text string, allow func(current string) error) (disk.Change, error) {
	if strings.HasSuffix(path, "/") {
		return disk.Change{}, disk.Named(path, ErrFolder)
	}
	return w.apply(ctx, path, w.target, func(at place, before disk.State) (disk.State, error) {
		if !before.Exists {
			return disk.State{Exists: true, Mode: disk.NewFileMode(disk.ExistingParent(at.abs)), Data: text}, fits(at, text)
		}
		return rewrite(at, before, func(current string) (string, error) {
			return edit.MatchEndings(current, text), allow(current)
		})
	})
}

// Delete removes a file. Of a symbolic link it removes the link.
func (w *Workspace) Delete(ctx context.Context, path string) (disk.Change, error) {
	return w.apply(ctx, path, w.entry, func(at place, before disk.State) (disk.State, error) {
		if !before.Exists {
			return before, disk.Named(at.name, fs.ErrNotExist)
		}
		return disk.State{}, nil
	})
}

// Apply makes a known change, byte for byte, provided that the file is as the
// change found it. A folder that it empties goes too.
func (w *Workspace) Apply(ctx context.Context, change disk.Change) error {
	_, err := w.apply(ctx, change.Path, w.entry, func(at place, now disk.State) (disk.State, error) {
		if now != change.Before && now != change.After {
			return now, disk.Named(at.name, ErrChangedSince)
		}
		return change.After, nil
	})
	if err == nil && !change.After.Exists {
		disk.RemoveEmptyParents(w.Abs(change.Path), w.root)
	}
	return err
}

func rewrite(at place, before disk.State, change func(string) (string, error)) (disk.State, error) {
	current, err := textOf(before)
	if err == nil {
		// A rename would get around the file's own permissions.
		err = syscall.Access(at.abs, unix.W_OK)
	}
	if err != nil {
		return before, disk.Named(at.name, err)
	}
	text, err := change(current)
	if err != nil {
		return before, err
	}
	after := before
	if after.Data, err = encode(before.Data, text); err != nil {
		return before, disk.Named(at.name, err)
	}
	return after, fits(at, after.Data)
}

// fits refuses to make a file that could not be read, or its edit undone, afterwards.
func fits(at place, data string) error {
	if len(data) <= MaxFileSize {
		return nil
	}
	return disk.Named(at.name, fmt.Errorf("the new text %w", disk.TooLarge(int64(len(data)), MaxFileSize)))
}

type (
	// A locator says which place a path stands for.
	locator func(path string) (place, error)
	// A planner says what a place is to hold, given what it holds.
	planner func(at place, before disk.State) (disk.State, error)
)

// apply makes one change and records it for Undo.
func (w *Workspace) apply(ctx context.Context, path string, locate locator, plan planner) (disk.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	done, err := w.perform(ctx, path, locate, plan)
	if err == nil && !done.Empty() {
		w.remember(done)
	}
	return done.Change, err
}

// perform plans a change, has it approved, and writes it if the file is still
// what the plan was made from. Otherwise it starts over, so that what is written
// is always what was approved.
func (w *Workspace) perform(ctx context.Context, path string, locate locator, plan planner) (step, error) {
	const attempts = 3
	for range attempts {
		at, before, err := w.look(path, locate)
		if err != nil {
			return step{}, err
		}
		after, err := plan(at, before)
		if err != nil {
			return step{}, err
		}
		change := disk.Change{Path: at.name, Before: before, After: after}
		if change.Empty() {
			return step{Change: change}, nil
		}
		if err := w.prepare(ctx, change); err != nil {
			return step{}, err
		}
		if atNow, now, err := w.look(path, locate); err != nil || atNow != at || now != before {
			continue
		}
		existing := disk.ExistingParent(at.abs)
		if err := w.put(ctx, change); err != nil {
			disk.RemoveEmptyParents(at.abs, existing)
			return step{}, disk.Named(at.name, err)
		}
		return step{Change: change, existing: existing}, nil
	}
	return step{}, disk.Named(w.Name(path), ErrChanged)
}

func (w *Workspace) look(path string, locate locator) (place, disk.State, error) {
	var state disk.State
	at, err := locate(path)
	if err == nil {
		state, err = disk.Load(at.abs, MaxFileSize)
	}
	if err != nil {
		return at, state, disk.Named(w.Name(path), err)
	}
	return at, state, nil
}

// prepare has a change approved. A cancellation stops the change too.
func (w *Workspace) prepare(ctx context.Context, change disk.Change) error {
	if w.approve != nil {
		if err := w.approve(ctx, change); err != nil {
			return err
		}
	}
	return ctx.Err()
}

// put saves a file for undo and writes it. A file with hard links is written in place, so that they
// all follow. That of an installed package is not: pnpm, uv and conda link it to a store that other projects share.
func (w *Workspace) put(ctx context.Context, change disk.Change) error {
	abs := filepath.Join(w.root, change.Path)
	journal := w.turn.current()
	write := disk.Put
	if change.Before.IsFile() && change.After.IsFile() && disk.HasHardLinks(abs) && !derived.InPackage(abs, disk.Exists) {
		write = disk.Overwrite
		if journal != nil { // one of the links may be undo's own
			if err := journal.Guard(change.Path, trace.Alter); err != nil {
				return err
			}
		}
	}
	if journal == nil {
		return write(abs, change.After)
	}
	err := journal.Edit(ctx, change, func() error { return write(abs, change.After) })
	for _, name := range journal.HardLinks(change.Path) {
		if change.Path = name; err == nil {
			err = journal.Edit(ctx, change, func() error { return nil })
		}
	}
	return err
}
