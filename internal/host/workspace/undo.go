package workspace

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"twa/internal/host/disk"
)

// Reasons why Undo does nothing.
var (
	ErrNothingToUndo = errors.New("no edit to undo")
	ErrChangedSince  = errors.New("has changed since that edit; not undone")
)

// maxHistory bounds the bytes that are kept for Undo. The oldest edits go first.
const maxHistory = 128 << 20

// step is a change that was made.
type step struct {
	disk.Change
	existing string // the folders between this one and the file were created for it
}

func (w *Workspace) remember(done step) {
	w.history = append(w.history, done)
	size := 0
	for i, s := range slices.Backward(w.history) {
		if size += len(s.Before.Data) + len(s.After.Data); size > maxHistory {
			w.history, w.forgetful = slices.Delete(w.history, 0, i+1), true
			return
		}
	}
}

// Undo takes back the latest change to path, or the latest of all if path is
// empty, provided that the file is still as that change left it.
func (w *Workspace) Undo(ctx context.Context, path string) (disk.Change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	i := w.latest(path)
	if i < 0 && w.forgetful {
		return disk.Change{}, fmt.Errorf("%w: only the last %d MiB of edits are kept", ErrNothingToUndo, maxHistory>>20)
	} else if i < 0 {
		return disk.Change{}, ErrNothingToUndo
	}
	last := w.history[i]
	abs := filepath.Join(w.root, last.Path)
	done, err := w.perform(ctx, abs, w.entry, func(at place, now disk.State) (disk.State, error) {
		restored := last.Before
		switch {
		case now == restored:
		case at.abs != abs || now.Exists != last.After.Exists || now.IsLink() || now.Data != last.After.Data:
			return now, disk.Named(last.Path, ErrChangedSince)
		case now.Exists && restored.Exists:
			restored.Mode = now.Mode // an edit keeps the mode, so a new one is somebody else's doing
		}
		return restored, nil
	})
	if err != nil {
		return disk.Change{}, err
	}
	disk.RemoveEmptyParents(abs, last.existing)
	w.history = slices.Delete(w.history, i, i+1)
	return done.Change, nil
}

// latest returns the index of the last step that concerns path, or -1.
func (w *Workspace) latest(path string) int {
	if path == "" {
		return len(w.history) - 1
	}
	// A path that cannot be located has no name, and so matches no step.
	entry, _ := w.entry(path)
	target, _ := w.target(path)
	for i, s := range slices.Backward(w.history) {
		if s.Path == entry.name || s.Path == target.name {
			return i
		}
	}
	return -1
}
