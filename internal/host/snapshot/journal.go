package snapshot

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/sys/unix"

	"twa/internal/host/disk"
	"twa/internal/host/listing"
)

// Journal records who changes what during a turn. Each step is on disk, with
// its content, before twa does anything more. It is safe for concurrent use.
type Journal struct {
	// Start is the files as the turn found them.
	Start *Snapshot

	store   *Store
	rescuer *rescuer
	running *flock.Flock // held until End, so that an undo can tell a live turn from a killed one

	mu       sync.Mutex
	turn     Turn
	files    *tracker
	activity Activity
	since    time.Time // when the files were last looked at
	inGit    []entry   // content of which only the repository has a copy
}

// BeginTurn takes a snapshot, and starts the journal of what follows.
// The label is for people, as in a list of turns.
func (s *Store) BeginTurn(ctx context.Context, label string) (*Journal, error) {
	return s.begin(ctx, Turn{Label: label})
}

func (s *Store) begin(ctx context.Context, turn Turn) (*Journal, error) {
	start, inGit, err := s.take(ctx, true)
	if err != nil {
		return nil, err
	}
	turn.ID, turn.Started, turn.Idle = start.ID, start.manifest.Taken, true
	start.Include(turn.ID)
	j := &Journal{
		Start: start, store: s, rescuer: s.newRescuer(turn.ID), running: flock.New(s.lockPath(turn.ID)),
		turn: turn, files: s.newTracker(start.manifest), since: turn.Started, inGit: inGit,
	}
	if err := j.running.Lock(); err != nil {
		return nil, err
	}
	if err := s.saveTurn(ctx, turn); err != nil {
		j.release()
		return nil, err
	}
	return j, nil
}

// Switch puts what has changed since the last look down to the activity so far,
// and begins the next. After an error the next must not run: it could destroy what is not saved.
func (j *Journal) Switch(ctx context.Context, next Activity) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	err := j.look(ctx)
	if err == nil && next.Author == Command && len(j.inGit) > 0 {
		if err = j.store.outliveRepository(ctx, j.inGit); err == nil {
			j.inGit = nil
		}
	}
	if err == nil || j.activity.Author != User { // an end cannot be refused
		j.activity = next
	}
	return errors.Join(err, j.save(ctx))
}

func (j *Journal) look(ctx context.Context) error {
	began := time.Now()
	steps, err := j.files.update(ctx)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the tracker will not report these again
	j.store.attribute(ctx, steps, j.activity, j.since, j.turn.ID)
	var fresh []entry
	for i, step := range steps {
		change := Change{Path: step.Path, Before: step.Before, After: step.After}
		product := step.Author != User && j.Start.manifest.isProduct(j.store.root, change)
		if product && step.doubtful() && !step.Before.exists() {
			steps[i].Author = SideEffect // nobody typed it
		}
		if step.After.exists() && !product {
			fresh = append(fresh, j.files.known[step.Path])
		}
	}
	j.turn.Steps, j.since = append(j.turn.Steps, steps...), began
	for i, step := range j.turn.Steps { // the rules may have changed
		if now, ok := j.files.known[step.Path]; ok {
			j.turn.Steps[i].Ignored = now.Ignored
		}
	}
	if len(fresh) == 0 {
		return nil
	}
	return j.store.writing(ctx, func() error {
		_, inGit, err := j.store.preserve(ctx, fresh)
		j.inGit = append(j.inGit, inGit...)
		return err
	})
}

// Edit records a change as the editor's, and then has write make it.
func (j *Journal) Edit(ctx context.Context, c disk.Change, write func() error) error {
	if listing.IsOwn(c.Path) || j.store.isOwn(c.Path) {
		return write()
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	ctx = context.WithoutCancel(ctx)
	known, followed := j.files.lookUp(c.Path)
	edit := Step{
		Path: c.Path, Before: versionOf(c.Before), After: versionOf(c.After), Author: Editor, Ignored: known.Ignored, Time: time.Now(),
	}
	if err := j.store.keep(ctx, edit.Ignored, c.Before, c.After); err != nil {
		return fmt.Errorf("save it for undo: %w", err)
	}
	if followed && known.Version != edit.Before {
		unseen := []Step{{Path: c.Path, Before: known.Version, After: edit.Before, Ignored: known.Ignored, Time: edit.Time}}
		j.store.attribute(ctx, unseen, j.activity, j.since, j.turn.ID)
		j.add(unseen)
	}
	j.turn.Steps = append(j.turn.Steps, edit)
	err := j.save(ctx)
	if err == nil {
		err = write()
	}
	if err != nil {
		j.turn.Steps = j.turn.Steps[:len(j.turn.Steps)-1]
		_ = j.save(ctx) // the first error is the one to tell
		return err
	}
	j.files.assume([]Step{edit})
	return nil
}

func (j *Journal) add(steps []Step) {
	j.turn.Steps = append(j.turn.Steps, steps...)
	j.files.assume(steps)
}

// HardLinks returns the other names that a file has in the workspace.
func (j *Journal) HardLinks(name string) (inside []string) {
	j.mu.Lock()
	defer j.mu.Unlock()
	var file, other unix.Stat_t
	if unix.Lstat(filepath.Join(j.store.root, name), &file) != nil || file.Nlink < 2 {
		return nil
	}
	for known := range j.files.known {
		abs := filepath.Join(j.store.root, known)
		if known != name && unix.Lstat(abs, &other) == nil && other.Ino == file.Ino && other.Dev == file.Dev && !throughLink(abs) {
			inside = append(inside, known)
		}
	}
	slices.Sort(inside)
	return inside
}

// Disown takes the side effects on the named files out of the patch.
func (j *Journal) Disown(ctx context.Context, names []string) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	for i, step := range j.turn.Steps {
		if step.Author == SideEffect && slices.Contains(names, step.Path) {
			j.turn.Steps[i].Author = Check
		}
	}
	return j.save(ctx)
}

// Fingerprint is the same whenever the turn has left the same content in the
// same files, and is empty if it has changed none.
func (j *Journal) Fingerprint() string {
	j.mu.Lock()
	defer j.mu.Unlock()
	var text []byte
	for _, h := range histories(j.turn.Steps) {
		if own := h.only(Step.inPatch); len(own) > 0 && own[0].Before != own.last().After {
			text = fmt.Appendf(text, "%q %v\n", own[0].Path, own.last().After)
		}
	}
	if text == nil {
		return ""
	}
	return fmt.Sprintf("%x", sha256.Sum256(text))
}

// End closes the turn. It goes ahead even if ctx is cancelled, since an interrupted
// turn is the likeliest to be undone. Switch still works, for the hooks of a commit.
func (j *Journal) End(ctx context.Context) (Turn, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	defer j.release()
	ctx = context.WithoutCancel(ctx)
	if j.activity.Author != User { // otherwise whatever is new is the user's, and twa will not touch it
		if err := j.look(ctx); err != nil {
			return j.turn, err
		}
	}
	j.activity, j.turn.Ended = Activity{}, true
	err := j.save(ctx)
	return j.turn, err
}

// release gives up what a killed process would lose too.
func (j *Journal) release() {
	j.files.stopWatching()
	_ = os.Remove(j.running.Path()) // one that is left is not locked, which says the same
	_ = j.running.Close()
}

func (j *Journal) save(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	j.turn.Idle, j.turn.Recorded = j.activity.Author == User, time.Now()
	j.store.sumUp(ctx, &j.turn)
	return j.store.saveTurn(ctx, j.turn)
}
