package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"twa/internal/host/listing"
)

// ErrUnknown means that the store has no such snapshot or turn.
var ErrUnknown = errors.New("was pruned, or belongs to another workspace")

// idTime starts an id, so that ids sort by age.
const idTime = "20060102-150405.000000"

// manifest is a snapshot as it is stored.
type manifest struct {
	Taken   time.Time
	Entries []entry  // sorted by path; 0.1 also has entries for absent files
	Ignored []string // what existed and was not listed
	// Skipped is the part of Ignored that has no entries, if SavesIgnored. Otherwise all of it has none.
	Skipped      []string
	SavesIgnored bool
	Partial      string   // why the listing was incomplete
	Unsaved      []string // listed, but without a copy
}

func (m manifest) skipped() []string {
	if m.SavesIgnored {
		return m.Skipped
	}
	return m.Ignored
}

// Snapshot is the state of a workspace at one moment. It is safe for concurrent use.
type Snapshot struct {
	// ID opens the snapshot again, also in another process.
	ID       string
	store    *Store
	manifest manifest

	mu    sync.Mutex
	turns []string // the ids of those whose changes count, oldest first
}

// Take records the present state of every file that is not ignored. It begins no
// turn, and so is for a folder in which nobody else works.
func (s *Store) Take(ctx context.Context) (*Snapshot, error) {
	snap, _, err := s.take(ctx, false)
	return snap, err
}

// take also returns the entries whose content only the repository holds.
func (s *Store) take(ctx context.Context, withIgnored bool) (_ *Snapshot, inGit []entry, err error) {
	snap := s.newSnapshot(manifest{Taken: time.Now(), SavesIgnored: withIgnored})
	m := &snap.manifest
	if err = s.fill(ctx, m); err == nil {
		err = s.writing(ctx, func() (err error) {
			if m.Unsaved, inGit, err = s.preserve(ctx, m.Entries); err != nil {
				return err
			}
			return snap.save()
		})
	}
	if err != nil {
		return nil, nil, fmt.Errorf("take a snapshot of %s: %w", s.root, err)
	}
	return snap, inGit, nil
}

func (s *Store) newSnapshot(m manifest) *Snapshot {
	return &Snapshot{ID: m.Taken.UTC().Format(idTime) + "-" + strings.ToLower(rand.Text()[:4]), store: s, manifest: m}
}

func (s *Store) fill(ctx context.Context, m *manifest) (err error) {
	var files survey
	if m.SavesIgnored {
		files, err = s.survey(ctx)
	} else {
		files.Listing, err = listing.Survey(ctx, s.root)
	}
	if err != nil {
		return err
	}
	s.sweep(files.Listing)
	m.Ignored, m.Skipped, m.Partial = files.Ignored, files.skipped, files.Partial
	paths := slices.Concat(files.Paths, files.small)
	slices.Sort(paths)
	if m.Entries, err = s.scan(ctx, slices.Compact(paths), nil); err != nil {
		return err
	}
	for _, name := range slices.Concat(files.Untracked, files.small) {
		if i, ok := find(m.Entries, name); ok {
			_, listed := slices.BinarySearch(files.Paths, name)
			m.Entries[i].Untracked, m.Entries[i].Ignored = true, !listed
		}
	}
	return nil
}

// Open returns an earlier snapshot.
func (s *Store) Open(id string) (*Snapshot, error) {
	snap := &Snapshot{ID: id, store: s}
	if err := s.read(id, snapshotSuffix, &snap.manifest); err != nil {
		return nil, err
	}
	if _, err := os.Stat(filepath.Join(s.dir, id+turnSuffix)); err == nil {
		snap.Include(id)
	}
	return snap, nil
}

// Include makes the work of later turns count among the snapshot's Changes, as a run of many turns needs.
func (s *Snapshot) Include(turnIDs ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range turnIDs {
		if !slices.Contains(s.turns, id) {
			s.turns = append(s.turns, id)
		}
	}
}

func (s *Store) read(id, suffix string, record any) error {
	err := fs.ErrNotExist
	if !strings.Contains(id, "/") {
		err = readRecord(filepath.Join(s.dir, id+suffix), record)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("snapshot %q %w", id, ErrUnknown)
	}
	return err
}

func (s *Snapshot) save() error {
	return writeRecord(filepath.Join(s.store.dir, s.ID+snapshotSuffix), s.manifest)
}

// Root returns the workspace's path.
func (s *Snapshot) Root() string { return s.store.root }

// Gaps says in a sentence which files are neither ignored nor safe, or is empty.
func (s *Snapshot) Gaps() string {
	m := s.manifest
	switch {
	case m.Partial != "":
		return "undo covers only part of this folder: " + m.Partial
	case len(m.Unsaved) == 1:
		return fmt.Sprintf("undo does not cover %s: unreadable, or beyond a snapshot's limits on size and number", m.Unsaved[0])
	case len(m.Unsaved) > 1:
		return fmt.Sprintf("undo does not cover %s and %d more: unreadable, or beyond a snapshot's limits on size and number",
			m.Unsaved[0], len(m.Unsaved)-1)
	}
	return ""
}

// mayHaveMissed reports whether a file that has no entry may have existed all the same.
func (m manifest) mayHaveMissed(name string) bool {
	return m.Partial != "" || covers(m.skipped(), name)
}
