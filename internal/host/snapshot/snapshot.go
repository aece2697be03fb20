package snapshot

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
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
	Entries []entry  // sorted by path; Cover adds entries for absent files too
	Ignored []string // what existed and was not listed
	Partial string   // why the listing was incomplete
	Unsaved []string // listed, but without a copy
	Edited  []string // the paths given to Cover
}

// Snapshot is the state of a workspace at one moment. It is safe for concurrent use.
type Snapshot struct {
	// ID opens the snapshot again, also in another process.
	ID    string
	store *Store

	mu       sync.Mutex
	manifest manifest // replaced, never modified
}

// Take records the present state of every file that is not ignored.
func (s *Store) Take(ctx context.Context) (*Snapshot, error) {
	snap, err := s.take(ctx)
	if err != nil {
		return nil, fmt.Errorf("take a snapshot of %s: %w", s.root, err)
	}
	return snap, nil
}

func (s *Store) take(ctx context.Context) (*Snapshot, error) {
	m := manifest{Taken: time.Now()}
	files, err := listing.Survey(ctx, s.root)
	if err != nil {
		return nil, err
	}
	s.sweep(files)
	m.Ignored, m.Partial = files.Ignored, files.Partial
	if m.Entries, err = s.scan(ctx, files.Paths, nil); err != nil {
		return nil, err
	}
	for _, name := range files.Untracked {
		if i, ok := find(m.Entries, name); ok {
			m.Entries[i].Untracked = true
		}
	}
	snap := &Snapshot{ID: m.Taken.UTC().Format(idTime) + "-" + strings.ToLower(rand.Text()[:4]), store: s}
	return snap, s.writing(ctx, func() error {
		if m.Unsaved, err = s.preserve(ctx, m.Entries); err != nil {
			return err
		}
		return snap.save(m)
	})
}

// Open returns an earlier snapshot.
func (s *Store) Open(id string) (*Snapshot, error) {
	snap := &Snapshot{ID: id, store: s}
	if err := s.read(id, snapshotSuffix, &snap.manifest); err != nil {
		return nil, err
	}
	return snap, nil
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

func (s *Snapshot) save(m manifest) error {
	err := writeRecord(filepath.Join(s.store.dir, s.ID+snapshotSuffix), m)
	if err == nil {
		s.manifest = m
	}
	return err
}

func (s *Snapshot) view() manifest {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.manifest
}

// Root returns the workspace's path.
func (s *Snapshot) Root() string { return s.store.root }

// Ignored returns what existed but was left out, a folder as one path that ends in a slash.
func (s *Snapshot) Ignored() []string { return slices.Clone(s.view().Ignored) }

// Gaps says in a sentence which files are neither ignored nor safe, or is empty.
func (s *Snapshot) Gaps() string {
	m := s.view()
	switch {
	case m.Partial != "":
		return "undo covers only part of this folder: " + m.Partial
	case len(m.Unsaved) == 1:
		return fmt.Sprintf("undo does not cover %s: unreadable, or beyond a snapshot's limits on size and number", m.Unsaved[0])
	case len(m.Unsaved) > 1:
		return fmt.Sprintf("undo does not cover %s and %d more: unreadable, or beyond a snapshot's limits on size and number", m.Unsaved[0], len(m.Unsaved)-1)
	}
	return ""
}

// Cover tells the snapshot that twa is about to write the named file on purpose.
// From then on the file is covered even if it is ignored, and is never taken for
// a build product.
func (s *Snapshot) Cover(name string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.manifest
	if slices.Contains(m.Edited, name) || listing.IsOwn(name) || s.store.isOwn(name) {
		return nil
	}
	m.Edited = append(slices.Clone(m.Edited), name)
	return s.store.writing(context.Background(), func() error {
		i, listed := find(m.Entries, name)
		if listed {
			return s.save(m)
		}
		e := entry{Path: name}
		if m.mayHaveMissed(name) {
			e = stat(s.store.root, name)
			if err := s.store.copy(&e); err != nil {
				return err
			}
		}
		e.Untracked = true
		m.Entries = slices.Insert(slices.Clone(m.Entries), i, e)
		return s.save(m)
	})
}

// mayHaveMissed reports whether a file that has no entry may have existed all the same.
func (m manifest) mayHaveMissed(name string) bool {
	return m.Partial != "" || covers(m.Ignored, name)
}
