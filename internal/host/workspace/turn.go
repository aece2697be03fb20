package workspace

import (
	"cmp"
	"context"
	"sync"

	"twa/internal/host/snapshot"
)

// turnState is what changes are measured against. It has a lock of its own,
// since a user who is asked to approve a change may first look at the diff.
type turnState struct {
	mu      sync.Mutex
	base    *snapshot.Snapshot // the files as the run found them
	journal *snapshot.Journal  // of the latest turn
	open    bool               // that turn has not ended
	notice  func(string)

	commands []*command      // those that are running, or have left a process behind
	seen     map[string]bool // every fingerprint of this turn
}

// Snapshots returns the store of this workspace's snapshots and turns.
func (w *Workspace) Snapshots() *snapshot.Store { return w.snapshots }

// BeginTurn takes the snapshot that undo returns to, and from now on records whose
// each change is. Notice is given what the user should know about a failure to record.
func (w *Workspace) BeginTurn(ctx context.Context, label string, notice func(string)) (*snapshot.Snapshot, error) {
	journal, err := w.snapshots.BeginTurn(ctx, label)
	if err != nil {
		return nil, err
	}
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	t.base = cmp.Or(t.base, journal.Start)
	t.base.Include(journal.Start.ID)
	t.journal, t.open, t.notice = journal, true, notice
	t.commands, t.seen = nil, map[string]bool{"": true}
	return journal.Start, nil
}

// EndTurn completes the turn's record. What changes from now on is the user's.
func (w *Workspace) EndTurn(ctx context.Context) error {
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	t.open, t.commands = false, nil
	_, err := t.journal.End(ctx)
	return err
}

// Base returns the files as the run found them, or nil before its first turn.
// Its Changes are twa's own, over all the turns of the run.
func (w *Workspace) Base() *snapshot.Snapshot {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	return w.turn.base
}

// SetBase makes the run start from a snapshot other than that of its next turn, as
// a resumed run does. The ids are those of the turns that the run has had.
func (w *Workspace) SetBase(base *snapshot.Snapshot, turnIDs ...string) {
	w.turn.mu.Lock()
	defer w.turn.mu.Unlock()
	if w.turn.base = base; base != nil {
		base.Include(turnIDs...)
	}
}

// Progressed reports whether twa has left the files in a state that this turn
// had not had before the last call. Outside a turn it reports false.
func (w *Workspace) Progressed() bool {
	t := &w.turn
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.open {
		return false
	}
	fingerprint := t.journal.Fingerprint()
	isNew := !t.seen[fingerprint]
	t.seen[fingerprint] = true
	return isNew
}

// current returns the journal of the open turn, or nil.
func (t *turnState) current() *snapshot.Journal {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !t.open {
		return nil
	}
	return t.journal
}
