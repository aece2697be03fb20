package workspace

import (
	"cmp"
	"context"
	"errors"
	"sync"

	"twa/internal/host/snapshot"
)

// turnState is the snapshots that changes are measured against. It has a lock of its
// own, since a user who is asked to approve a change may first look at the diff.
type turnState struct {
	mu    sync.Mutex
	base  *snapshot.Snapshot // the files as the run found them
	start *snapshot.Snapshot // the files as the latest turn found them

	fingerprint string          // of the files, at the last call of Checkpoint
	seen        map[string]bool // every fingerprint of this turn
}

// Snapshots returns the store of this workspace's snapshots and turns.
func (w *Workspace) Snapshots() *snapshot.Store { return w.snapshots }

// BeginTurn takes the snapshot that undo returns to. From now on that snapshot
// covers every file that the workspace writes, even an ignored one.
func (w *Workspace) BeginTurn(ctx context.Context, label string) (*snapshot.Snapshot, error) {
	start, err := w.snapshots.BeginTurn(ctx, label)
	if err != nil {
		return nil, err
	}
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	t.base, t.start = cmp.Or(t.base, start), start
	t.fingerprint, t.seen = "", map[string]bool{}
	return start, nil
}

// Base returns the files as the run found them, or nil before its first turn.
func (w *Workspace) Base() *snapshot.Snapshot {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	return w.turn.base
}

// SetBase makes the run start from a snapshot other than that of its next turn, as a resumed run does.
func (w *Workspace) SetBase(base *snapshot.Snapshot) {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	w.turn.base = base
}

// Checkpoint records the turn's changes, so that undo knows them as twa's even
// after a kill. It reports progress: the files are in a state that this turn has
// not had before. Outside a turn it does nothing.
func (w *Workspace) Checkpoint(ctx context.Context) (progressed bool) {
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.start == nil {
		return false
	}
	fingerprint, err := t.start.Fingerprint(ctx)
	if err != nil || fingerprint == t.fingerprint {
		return false
	}
	recorded, err := t.start.Checkpoint(ctx)
	progressed = !t.seen[fingerprint] && (err != nil || len(recorded.Changes) > 0)
	t.fingerprint, t.seen[fingerprint] = fingerprint, true
	return progressed
}

// cover adds a file that is about to be written to the snapshots.
func (t *turnState) cover(name string) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.start == nil {
		return nil
	}
	return errors.Join(t.start.Cover(name), t.base.Cover(name))
}
