package workspace

import (
	"context"
	"errors"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
)

// Rewound is the outcome of Rewind.
type Rewound struct {
	snapshot.Rewind

	// UndoID names the turn whose undoing brings back what was replaced, if that was saved as one.
	UndoID string
}

// Rewind makes the open turn's patch the wanted one, by path, and keeps the work of
// others. What it replaces can be had from `twa undo` if save is set, or if it may be the user's.
func (w *Workspace) Rewind(ctx context.Context, want map[string]disk.Change, save bool) (done Rewound, err error) {
	journal := w.turn.current()
	done.Rewind = journal.PlanRewind(ctx, want)
	if len(done.Changes) > 0 && (save || len(done.Doubtful) > 0) {
		if done.UndoID, err = journal.SaveAsUndo(ctx, done.Changes); err != nil {
			return Rewound{}, err
		}
	}
	// A file that goes may stand where a folder belongs.
	staying, going := lists.Split(done.Changes, func(c disk.Change) bool { return c.After.Exists })
	for _, change := range slices.Concat(going, staying) {
		err = errors.Join(err, w.Apply(ctx, change))
	}
	for _, name := range done.Mixed {
		err = errors.Join(err, disk.Named(name, ErrChangedSince))
	}
	return done, err
}

// Disown takes out of the open turn's patch the named files, as far as they changed
// while a command ran that does not name them.
func (w *Workspace) Disown(ctx context.Context, names []string) error {
	journal := w.turn.current()
	return journal.Disown(ctx, names)
}
