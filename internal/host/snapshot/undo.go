package snapshot

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
)

// Uncovered says what no undo takes back, for showing beside a Report.
const Uncovered = "Not undone: commits, branches, the index and the stash; what commands did to ignored files or outside the workspace."

// ErrNoTurn means that every recorded turn has been undone, or that there is none.
var ErrNoTurn = errors.New("nothing to undo in this workspace")

var (
	errConflict = errors.New("changed since")
	errOnlyCopy = errors.New("was moved here and is too large to keep a copy of")
	errMovedIn  = errors.New("was moved here from an ignored file or from outside; move it back yourself")
)

// UndoOptions choose what Undo takes back.
type UndoOptions struct {
	// ID names a turn. The default is the latest that has not been undone.
	ID string
	// Unclaimed also takes back what Report.Unclaimed would list.
	Unclaimed bool
}

// Report is the outcome of an undo. A file that was already as before the turn is in no list.
type Report struct {
	Turn Turn
	// Restored is the turn's changes that were taken back.
	Restored []Change
	// Conflicts is the files that were left alone because someone else has changed them.
	Conflicts []string
	// Failed is the files that could not be restored.
	Failed []Omission
	// Unclaimed is the files that changed after the last checkpoint of a turn that
	// never ended. That may be twa's doing or the user's, so they were left alone.
	Unclaimed []string
	// Vanished is the ignored files that are gone since the turn began. The turn may
	// have moved one into a file that the undo removed or replaced.
	Vanished []string
	// RedoID names the turn whose undoing puts back what this undo replaced.
	RedoID string
}

// Complete reports whether all of the turn was taken back.
func (r Report) Complete() bool { return len(r.Conflicts)+len(r.Failed)+len(r.Unclaimed) == 0 }

// Undo takes back a turn, restoring each file that is still as the turn left it.
// If it is interrupted, calling it again finishes the job.
func (s *Store) Undo(ctx context.Context, options UndoOptions) (Report, error) {
	turn, err := s.choose(options.ID)
	if err != nil {
		return Report{}, err
	}
	report := Report{Turn: turn}
	if !turn.Ended {
		if err := s.settle(ctx, &report, options.Unclaimed); err != nil {
			return report, err
		}
	}
	if err := s.takeBack(ctx, &report); err != nil {
		return report, err
	}
	report.Turn.Undone = len(report.Unclaimed) == 0
	return report, s.saveTurn(ctx, report.Turn)
}

func (s *Store) choose(id string) (Turn, error) {
	if id != "" {
		return s.turn(id)
	}
	for _, id := range ids(s.dir, turnSuffix) {
		if turn, err := s.turn(id); err != nil || !turn.Undone && !turn.IsUndo {
			return turn, err
		}
	}
	return Turn{}, ErrNoTurn
}

// settle deals with the changes that came after an unended turn's last checkpoint.
func (s *Store) settle(ctx context.Context, report *Report, claim bool) error {
	snap, err := s.Open(report.Turn.ID)
	if err != nil {
		return err
	}
	changes, err := snap.Changes(ctx)
	if err != nil {
		return err
	}
	if claim {
		report.Turn.Changes, report.Turn.Ended = changes, true
		return nil
	}
	for _, c := range report.Turn.unrecorded(changes) {
		report.Unclaimed = append(report.Unclaimed, c.Path)
	}
	return nil
}

// takeBack restores the files inside a turn of its own. A user's edit made while
// twa was working looks like twa's, and this way it is not lost for good.
func (s *Store) takeBack(ctx context.Context, report *Report) error {
	changes := report.Turn.Changes
	if len(changes) == 0 {
		return nil
	}
	redo, err := s.begin(ctx, Turn{Label: "undo of " + report.Turn.Label, IsUndo: true})
	if err != nil {
		return err
	}
	report.RedoID = redo.ID
	u := undoer{store: s, contents: s.contents(ctx), redo: redo, turn: report.Turn, covered: map[uint64]bool{}}
	// If the turn's snapshot is damaged nothing counts as covered, and undo removes less.
	var start manifest
	if snap, err := s.Open(report.Turn.ID); err == nil {
		start = snap.view()
	}
	for _, e := range start.Entries {
		u.covered[e.Stamp.Inode] = true
	}
	defer u.contents.close()
	// Additions go first: one may stand where an old file or folder belongs.
	for _, additions := range []bool{true, false} {
		for _, c := range changes {
			if (c.Kind() == Added) == additions && ctx.Err() == nil && !slices.Contains(report.Unclaimed, c.Path) {
				restored, err := u.restore(c)
				report.note(c, restored, err)
			}
		}
	}
	slices.Sort(report.Conflicts)
	report.noteGaps(s.root, start)
	_, err = redo.EndTurn(ctx)
	return errors.Join(ctx.Err(), err)
}

// noteGaps adds what the turn's snapshot knew that it did not cover.
func (r *Report) noteGaps(root string, start manifest) {
	if start.Partial != "" {
		r.Failed = append(r.Failed, Omission{"any unlisted file", start.Partial})
	}
	r.Vanished = lists.Keep(start.Ignored, func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name))
		return disk.IsAbsent(err) && !strings.HasSuffix(name, "/")
	})
}

func (r *Report) note(c Change, restored bool, err error) {
	switch {
	case errors.Is(err, errConflict):
		r.Conflicts = append(r.Conflicts, c.Path)
	case err != nil:
		r.Failed = append(r.Failed, Omission{c.Path, err.Error()})
	case restored:
		r.Restored = append(r.Restored, c)
	}
}

type undoer struct {
	store    *Store
	contents contents
	redo     *Snapshot // the files as they were before the undo
	turn     Turn
	covered  map[uint64]bool // the inodes of the files with which the turn began
}

// restore takes back one change, and reports whether there was anything to do.
func (u undoer) restore(c Change) (bool, error) {
	root := u.store.root
	abs := filepath.Join(root, c.Path)
	old, loadErr := u.contents.load(c.Path, c.Before)
	now := stat(root, c.Path)
	unread := now.Version
	now.read(root, u.store.limits.fileBytes)
	_, shared := u.turn.Disowned[c.Path]
	switch {
	case now.Version == c.Before || unread == c.Before:
		return false, nil
	case shared, !sameContent(now.Version, c.After) && !sameContent(unread, c.After), throughLink(abs):
		return false, errConflict
	case loadErr != nil:
		return false, loadErr
	case c.Kind() == Added && u.movedIn(now):
		return false, errMovedIn
	}
	if now.Version.Mode != c.After.Mode && !old.IsLink() {
		old.Mode = now.Version.Mode // the user has set it since
		if now.Version.Blob == c.Before.Blob {
			return false, nil
		}
	}
	if err := u.safeguard(now); err != nil {
		return false, err
	}
	if err := disk.Put(abs, old); err != nil {
		return false, err
	}
	disk.RemoveEmptyParents(abs, root)
	return true, nil
}

// movedIn reports whether a new path is the only one of a file that is older
// than the turn, and that undo will not bring back under its former path.
func (u undoer) movedIn(now entry) bool {
	abs := filepath.Join(u.store.root, now.Path)
	var st unix.Stat_t
	return unix.Lstat(abs, &st) == nil && st.Nlink == 1 && !u.covered[st.Ino] && birth(abs, &st).Before(u.turn.Started.Add(-clockTick))
}

// safeguard sees to it that replacing a file loses nothing older than the turn.
func (u undoer) safeguard(now entry) error {
	m := u.redo.view()
	if m.mayHaveMissed(now.Path) {
		if err := u.redo.Cover(now.Path); err != nil {
			return err
		}
	}
	if _, unsaved := slices.BinarySearch(m.Unsaved, now.Path); unsaved && now.Stamp.Modified < u.turn.Started.UnixNano() {
		return errOnlyCopy
	}
	return nil
}

func sameContent(a, b version) bool {
	return a.Blob == b.Blob && a.Mode&fs.ModeSymlink == b.Mode&fs.ModeSymlink
}

// throughLink reports whether a folder on the way to abs has become a link,
// which could lead a write out of the workspace.
func throughLink(abs string) bool {
	parent := disk.ExistingParent(abs)
	resolved, err := filepath.EvalSymlinks(parent)
	return err != nil || resolved != parent
}
