package snapshot

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/listing"
)

// Kind is the way in which a file changed.
type Kind string

// The kinds of change. A new mode counts as a modification.
const (
	Added    Kind = "added"
	Modified Kind = "modified"
	Deleted  Kind = "deleted"
)

// Change is a file that differs from a snapshot.
type Change struct {
	Path          string
	Before, After version
	// Product marks what a build or a test run made, as opposed to source.
	Product bool
}

// Kind returns the way in which the file changed.
func (c Change) Kind() Kind {
	switch {
	case !c.Before.exists():
		return Added
	case !c.After.exists():
		return Deleted
	}
	return Modified
}

// Changes returns the files that differ from the snapshot now, sorted by path.
func (s *Snapshot) Changes(ctx context.Context) ([]Change, error) {
	m := s.view()
	now, err := s.rescan(ctx, m)
	if err != nil {
		return nil, err
	}
	var changes []Change
	for _, e := range now {
		if before := m.before(e); before != e.Version {
			changes = append(changes, Change{Path: e.Path, Before: before, After: e.Version})
		}
	}
	for _, e := range m.Entries {
		if _, ok := find(now, e.Path); !ok && e.Version.exists() {
			changes = append(changes, Change{Path: e.Path, Before: e.Version})
		}
	}
	slices.SortFunc(changes, func(a, b Change) int { return strings.Compare(a.Path, b.Path) })
	for i, c := range changes {
		changes[i].Product = m.isProduct(s.store.root, c)
	}
	return changes, nil
}

// rescan looks at the snapshot's own paths as well as the listed ones, so that
// a file is not taken for deleted because a new rule ignores it.
func (s *Snapshot) rescan(ctx context.Context, m manifest) ([]entry, error) {
	files, err := listing.Files(ctx, s.store.root)
	if err != nil {
		return nil, err
	}
	paths := files.Paths
	for _, e := range m.Entries {
		if _, ok := slices.BinarySearch(files.Paths, e.Path); !ok {
			paths = append(paths, e.Path)
		}
	}
	slices.Sort(paths)
	return s.store.scan(ctx, paths, m.Entries)
}

// before returns the version that a file had when the snapshot was taken. A file
// that was ignored then must never count as added, or undo would delete it.
func (m manifest) before(now entry) version {
	i, listed := find(m.Entries, now.Path)
	switch {
	case listed:
		return m.Entries[i].Version
	case !m.mayHaveMissed(now.Path):
		return version{}
	case now.Stamp.Changed < m.Taken.UnixNano():
		return now.Version
	}
	return version{Mode: now.Version.Mode, Blob: unreadMark}
}

// Fingerprint returns a string that is the same for the same present paths,
// modes and content, among the files that Changes looks at.
func (s *Snapshot) Fingerprint(ctx context.Context) (string, error) {
	now, err := s.rescan(ctx, s.view())
	if err != nil {
		return "", err
	}
	hash := sha256.New()
	for _, e := range now {
		fmt.Fprintf(hash, "%s\x00%o %s\x00", e.Path, uint32(e.Version.Mode), e.Version.Blob)
	}
	return fmt.Sprintf("%x", hash.Sum(nil)[:16]), nil
}

// Omission is a changed file that was passed over.
type Omission struct{ Path, Reason string }

// Source returns the changes that belong in a patch or a commit, and names the rest.
func (s *Snapshot) Source(ctx context.Context) (deltas []disk.Change, omitted []Omission, err error) {
	changes, err := s.Changes(ctx)
	if err != nil {
		return nil, nil, err
	}
	return s.SourceAmong(ctx, changes)
}

// SourceAmong is Source for a caller that has the Changes.
func (s *Snapshot) SourceAmong(ctx context.Context, changes []Change) (deltas []disk.Change, omitted []Omission, err error) {
	contents := s.store.contents(ctx)
	defer contents.close()
	for _, c := range changes {
		if c.Product {
			omitted = append(omitted, Omission{c.Path, "build product"})
			continue
		}
		before, beforeErr := contents.load(c.Path, c.Before)
		after, afterErr := contents.load(c.Path, c.After)
		switch {
		case beforeErr != nil:
			omitted = append(omitted, Omission{c.Path, beforeErr.Error()})
		case afterErr != nil:
			omitted = append(omitted, Omission{c.Path, "too large, unreadable or still being written"})
		default:
			deltas = append(deltas, disk.Change{Path: c.Path, Before: before, After: after})
		}
	}
	return deltas, omitted, ctx.Err()
}
