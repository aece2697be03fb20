package snapshot

import (
	"context"
	"maps"
	"path/filepath"
	"slices"
	"time"
)

// Turn is the unit of undo: one turn of a chat, or one run.
type Turn struct {
	ID      string // that of the snapshot with which it began
	Label   string
	Started time.Time
	// Changes is what differed from that snapshot at the last checkpoint.
	Changes []Change
	// Disowned is the files that someone else changed during the turn, as they left them.
	Disowned map[string]version
	// Ended is false while the turn runs, and for good if twa was killed in it.
	Ended  bool
	Undone bool
	// IsUndo marks the record of an undo. Undoing it puts the work back.
	IsUndo bool
}

// BeginTurn takes a snapshot, and records that what follows is twa's work.
// The label is for people, as in a list of turns.
func (s *Store) BeginTurn(ctx context.Context, label string) (*Snapshot, error) {
	return s.begin(ctx, Turn{Label: label})
}

func (s *Store) begin(ctx context.Context, turn Turn) (*Snapshot, error) {
	snap, err := s.Take(ctx)
	if err != nil {
		return nil, err
	}
	turn.ID, turn.Started = snap.ID, snap.view().Taken
	return snap, s.saveTurn(ctx, turn)
}

// Checkpoint records the turn's changes so far, so that they can be told from
// the user's later ones even if twa is killed.
func (s *Snapshot) Checkpoint(ctx context.Context) (Turn, error) { return s.record(ctx, false) }

// EndTurn is the last checkpoint. It goes ahead even if ctx is cancelled, since
// an interrupted turn is the likeliest to be undone.
func (s *Snapshot) EndTurn(ctx context.Context) (Turn, error) {
	return s.record(context.WithoutCancel(ctx), true)
}

// Disown says that whatever has changed since the last checkpoint is not twa's
// work. Undo leaves those files alone, even if twa changes them too.
func (s *Snapshot) Disown(ctx context.Context) error {
	turn, changes, err := s.compare(ctx)
	if err != nil {
		return err
	}
	if turn.Disowned == nil {
		turn.Disowned = map[string]version{}
	}
	for _, c := range turn.unrecorded(changes) {
		turn.Disowned[c.Path] = c.After
	}
	return s.store.saveTurn(ctx, turn)
}

func (s *Snapshot) record(ctx context.Context, ended bool) (Turn, error) {
	turn, changes, err := s.compare(ctx)
	if err != nil {
		return Turn{}, err
	}
	turn.Changes = slices.DeleteFunc(changes, func(c Change) bool {
		left, disowned := turn.Disowned[c.Path]
		return disowned && left == c.After && !slices.ContainsFunc(turn.Changes, func(own Change) bool { return own.Path == c.Path })
	})
	turn.Ended, turn.Undone = ended, false
	return turn, s.store.saveTurn(ctx, turn)
}

// compare returns the turn as it was last recorded, and the changes as they are now.
func (s *Snapshot) compare(ctx context.Context) (Turn, []Change, error) {
	turn, err := s.store.turn(s.ID)
	if err != nil {
		return Turn{}, nil, err
	}
	changes, err := s.Changes(ctx)
	return turn, changes, err
}

// unrecorded returns those of the changes that the turn has no record of.
func (t Turn) unrecorded(changes []Change) (found []Change) {
	recorded := map[string]version{}
	for _, c := range t.Changes {
		recorded[c.Path] = c.After
	}
	maps.Copy(recorded, t.Disowned)
	for _, c := range changes {
		if after, ok := recorded[c.Path]; !ok || after != c.After {
			found = append(found, c)
		}
	}
	return found
}

// Turns returns the workspace's turns, newest first.
func (s *Store) Turns() ([]Turn, error) {
	var turns []Turn
	for _, id := range ids(s.dir, turnSuffix) {
		turn, err := s.turn(id)
		if err != nil {
			return nil, err
		}
		turns = append(turns, turn)
	}
	return turns, nil
}

func (s *Store) turn(id string) (Turn, error) {
	var turn Turn
	err := s.read(id, turnSuffix, &turn)
	return turn, err
}

func (s *Store) saveTurn(ctx context.Context, turn Turn) error {
	return s.writing(ctx, func() error { return writeRecord(filepath.Join(s.dir, turn.ID+turnSuffix), turn) })
}
