package snapshot

import (
	"context"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

// Turn is the unit of undo: one turn of a chat, or one run.
type Turn struct {
	ID      string // that of the snapshot with which it began
	Label   string
	Started time.Time
	// Recorded is when the journal last wrote this.
	Recorded time.Time
	// Steps is every change that was seen during the turn, whoever made it.
	Steps []Step
	// Changes is what undo takes back, and Disowned those of its files in which
	// that cannot be separated from somebody else's work. Both follow from Steps.
	Changes  []Change
	Disowned map[string]version
	// Ended is false while the turn runs, and for good if twa was killed in it.
	Ended bool
	// Idle says that nothing of twa's was running at the last record, so what changed later is the user's.
	Idle bool
	// Undone says that all of the turn was taken back, and PartlyUndone that some was.
	Undone, PartlyUndone bool
	// IsUndo marks the record of an undo. Undoing it puts the work back.
	IsUndo bool
}

// undoLabel starts the label of an undo.
const undoLabel = "undo of "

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
	if len(turn.Steps) == 0 {
		turn.Steps = turn.stepsOfFormat01()
	}
	return turn, err
}

// stepsOfFormat01 reads a record of 0.1, which has only the sum of a turn's changes.
// Of a file that the user changed too, it does not say which part is twa's.
func (t Turn) stepsOfFormat01() (steps []Step) {
	for name, left := range t.Disowned {
		steps = append(steps, Step{Path: name, After: left, Author: User, Time: t.Started})
	}
	for _, c := range t.Changes {
		if _, shared := t.Disowned[c.Path]; shared {
			steps = append(steps, Step{
				Path: c.Path, Before: c.Before, After: version{Blob: unreadMark}, Author: Command, Time: t.Started,
			})
			c.Before = t.Disowned[c.Path]
		}
		steps = append(steps, Step{Path: c.Path, Before: c.Before, After: c.After, Author: Command, Time: t.Started})
	}
	return steps
}

func (s *Store) saveTurn(ctx context.Context, turn Turn) error {
	return s.writing(ctx, func() error { return writeRecord(filepath.Join(s.dir, turn.ID+turnSuffix), turn) })
}

func (s *Store) lockPath(id string) string { return filepath.Join(s.dir, id+lockSuffix) }

// Running reports whether a live process is still working on the turn.
func (s *Store) Running(turn Turn) bool {
	lock := flock.New(s.lockPath(turn.ID), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryRLock()
	return err == nil && !free
}
