package snapshot

import (
	"context"
	"path/filepath"
	"time"
)

// Turn is the unit of undo: one turn of a chat, or one run.
type Turn struct {
	ID      string // that of the snapshot with which it began
	Label   string
	Started time.Time
	// Changes is what differed from that snapshot at the last checkpoint.
	Changes []Change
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

func (s *Snapshot) record(ctx context.Context, ended bool) (Turn, error) {
	turn, err := s.store.turn(s.ID)
	if err != nil {
		return Turn{}, err
	}
	if turn.Changes, err = s.Changes(ctx); err != nil {
		return Turn{}, err
	}
	turn.Ended, turn.Undone = ended, false
	return turn, s.store.saveTurn(ctx, turn)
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
