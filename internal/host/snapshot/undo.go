package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/disk"
	"twa/internal/host/git"
	"twa/internal/host/listing"
)

// Uncovered says what no undo takes back, for showing beside a Report.
const Uncovered = "Not undone: commits, branches, the index and the stash; new ignored files; what commands did outside the workspace."

// Reasons why Undo does nothing.
var (
	ErrNoTurn  = errors.New("nothing to undo in this workspace")
	ErrRunning = errors.New("is still running; stop it or let it end, then undo")
)

// UndoOptions choose what Undo takes back.
type UndoOptions struct {
	// ID names a turn. The default is the latest that has changed files and has not been undone.
	ID string
	// Among, unless it is nil, limits the default to these turns.
	Among []string
	// Unclaimed also takes back what Report.Unclaimed and Report.Doubtful would list.
	Unclaimed bool
}

// Report is the outcome of an undo. A file that was already as before the turn is in no list.
type Report struct {
	Turn Turn
	// Restored is the turn's changes that were taken back.
	Restored []Change
	// Conflicts is the files that were left alone because someone else has changed them.
	Conflicts []string
	// InUse is Conflicts for ignored files. A log or a database changes all the time, so they hold nothing up.
	InUse []string
	// Failed is the files that could not be restored.
	Failed []Omission
	// Unclaimed is the files that have changed since twa was killed during a command.
	// That may be the command's doing or the user's, so they were left alone.
	Unclaimed []string
	// Doubtful is the files that changed while a check or a background process ran.
	// They were left alone too, and hold nothing up.
	Doubtful []string
	// Vanished is the ignored files and folders that are gone, and of which there is no copy.
	Vanished []string
	// Checkouts is the submodules and clones that the turn made, which stay.
	Checkouts []string
	// RedoID names the turn whose undoing puts back what this undo replaced.
	RedoID string
	// EarlierID names the turn before this one, if the undo is not complete and so would be tried again.
	EarlierID string
}

// Complete reports whether all of the turn was taken back.
func (r Report) Complete() bool { return len(r.Conflicts)+len(r.Failed)+len(r.Unclaimed) == 0 }

func (r Report) empty() bool {
	return r.Complete() && len(r.Turn.Changes)+len(r.Restored)+len(r.InUse)+len(r.Vanished)+len(r.Checkouts) == 0
}

// Undo takes back a turn, restoring each file that is still as the turn left it.
// Until that is complete, calling it again goes on with the same turn.
func (s *Store) Undo(ctx context.Context, options UndoOptions) (Report, error) {
	candidates := []string{options.ID}
	if options.ID == "" {
		candidates = lists.Keep(ids(s.dir, turnSuffix), func(id string) bool {
			return options.Among == nil || slices.Contains(options.Among, id)
		})
	}
	for _, id := range candidates {
		turn, err := s.turn(id)
		switch {
		case err != nil:
			return Report{}, err
		case options.ID == "" && (turn.Undone || turn.IsUndo):
			continue
		case s.Running(turn):
			return Report{}, fmt.Errorf("%q %w", turn.Label, ErrRunning)
		}
		report, err := s.undo(ctx, turn, options.Unclaimed)
		if err != nil {
			return report, err
		}
		if options.ID != "" || !report.empty() {
			return report, s.saveTurn(context.WithoutCancel(ctx), report.Turn)
		}
	}
	return Report{}, ErrNoTurn
}

func (s *Store) undo(ctx context.Context, turn Turn, claim bool) (Report, error) {
	report := Report{Turn: turn}
	// If the turn's snapshot is damaged nothing counts as covered, and undo removes less.
	var start manifest
	damage := s.read(turn.ID, snapshotSuffix, &start)
	if !turn.Ended {
		if err := cmp.Or(damage, s.settle(ctx, start, &report, claim)); err != nil {
			return report, err
		}
	}
	if claim {
		for i, step := range report.Turn.Steps {
			if step.doubtful() {
				report.Turn.Steps[i].Author = SideEffect
			}
		}
		report.Turn.Ended = true
		s.sumUp(ctx, &report.Turn)
	}
	if err := s.takeBack(ctx, start, &report); err != nil {
		return report, err
	}
	report.Turn.Undone = report.Complete()
	report.Turn.PartlyUndone = turn.PartlyUndone || len(report.Restored) > 0
	if !report.Complete() {
		report.EarlierID = s.turnBefore(turn.ID)
	}
	report.noteGaps(s.root, start)
	return report, nil
}

func (s *Store) turnBefore(id string) string {
	turns, _ := s.Turns() // without them there is only no hint
	for _, turn := range turns {
		if turn.ID < id && !turn.Undone && !turn.IsUndo && len(turn.Changes) > 0 {
			return turn.ID
		}
	}
	return ""
}

// settle deals with what was under way when twa was killed.
func (s *Store) settle(ctx context.Context, start manifest, report *Report, claim bool) error {
	turn := &report.Turn
	// An edit is recorded before it is made.
	if steps := history(turn.Steps); len(steps) > 0 && !turn.PartlyUndone {
		if last := steps.last(); last.Author == Editor && s.current(last.Path) == last.Before {
			turn.Steps = steps[:len(steps)-1]
			s.sumUp(ctx, turn)
		}
	}
	if turn.Idle {
		return nil
	}
	files := s.newTracker(start)
	files.stopWatching()
	files.assume(turn.Steps)
	later, err := files.update(ctx)
	for _, step := range later {
		restored := slices.ContainsFunc(turn.Changes, func(c Change) bool { return c.Path == step.Path && c.Before == step.After })
		switch {
		case restored, step.Ignored && !step.Before.exists():
		case claim:
			step.Author = SideEffect
			turn.Steps = append(turn.Steps, step)
		default:
			report.Unclaimed = append(report.Unclaimed, step.Path)
		}
	}
	return err
}

// takeBack restores the files inside a turn of its own, so that whatever it replaces can be had again.
func (s *Store) takeBack(ctx context.Context, start manifest, report *Report) (err error) {
	u := undoer{store: s, contents: s.contents(ctx), turn: report.Turn, start: start, covered: map[uint64]bool{}}
	defer u.contents.close()
	for _, e := range start.Entries {
		u.covered[e.Stamp.Inode] = true
	}
	// Additions go first: one may stand where an old file or folder belongs.
	added, others := lists.Split(report.Turn.Changes, func(c Change) bool { return c.Kind() == Added })
	for _, c := range slices.Concat(added, others) {
		if ctx.Err() == nil && u.failure == nil && !slices.Contains(report.Unclaimed, c.Path) {
			restored, err := u.restore(ctx, c)
			report.note(c, restored, err)
		}
	}
	recorded := map[string]bool{}
	for _, c := range report.Turn.Changes {
		recorded[c.Path] = true
	}
	for _, name := range rescuedIn(s.rescuedDir(report.Turn.ID)) {
		if ctx.Err() == nil && u.failure == nil && !recorded[name] {
			restored, err := u.bringBack(ctx, name)
			report.note(Change{Path: name, Before: version{Blob: unreadMark}, Ignored: true}, restored, err)
		}
	}
	slices.Sort(report.Conflicts)
	if u.redo != nil {
		report.RedoID = u.redo.Start.ID
		u.redo.add(u.steps)
		_, err = u.redo.End(ctx)
	}
	return errors.Join(ctx.Err(), u.failure, err)
}

// noteGaps adds what the turn's snapshot did not cover. Trying again would not help with any of it.
func (r *Report) noteGaps(root string, start manifest) {
	if start.Partial != "" && len(r.Turn.Changes) > 0 {
		r.Failed = append(r.Failed, Omission{"any unlisted file", start.Partial})
	}
	r.Vanished = lists.Keep(start.skipped(), func(name string) bool {
		_, err := os.Lstat(filepath.Join(root, name))
		return disk.IsAbsent(err) && !rebuildable(name) && !listing.IsOwn(name)
	})
	for _, h := range histories(r.Turn.Steps) {
		if slices.ContainsFunc(h, Step.doubtful) && len(h.undoable()) == 0 && h[0].Before != h.last().After && !h.last().Ignored {
			r.Doubtful = append(r.Doubtful, h[0].Path)
		}
	}
	for _, step := range r.Turn.Steps {
		if step.Author == Checkout && !covers(r.Checkouts, step.Path) {
			if name, ok := subpath.Rel(root, git.Top(filepath.Join(root, step.Path))); ok && name != "." {
				r.Checkouts = append(r.Checkouts, name+"/")
				slices.Sort(r.Checkouts)
			}
		}
	}
}

func (r *Report) note(c Change, restored bool, err error) {
	switch {
	case errors.Is(err, errConflict) && c.Ignored:
		r.InUse = append(r.InUse, c.Path)
	case errors.Is(err, errConflict):
		r.Conflicts = append(r.Conflicts, c.Path)
	case err != nil:
		r.Failed = append(r.Failed, Omission{c.Path, err.Error()})
	case restored:
		r.Restored = append(r.Restored, c)
	}
}
