package snapshot

import (
	"cmp"
	"context"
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
	// Ignored marks an ignored file that the editor did not write.
	Ignored bool
	// Unnamed marks a file that changed while a command ran that does not name it.
	Unnamed bool
	// InUse marks a file that the user has saved during the same turns.
	InUse bool
	// Interrupted marks a file that changed between a kill during a command and the resume.
	Interrupted bool
	// Mixed marks a change that includes somebody else's, to the same lines.
	Mixed bool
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

// Changes returns what twa has changed in the snapshot's turns, sorted by path. After
// is each file as it is now, and Before as it would be had twa done nothing, so
// both hold the work of others. Without a turn, every difference counts.
func (s *Snapshot) Changes(ctx context.Context) ([]Change, error) {
	steps, hasTurns, err := s.steps()
	if err != nil {
		return nil, err
	} else if !hasTurns {
		return s.differences(ctx)
	}
	return s.own(ctx, steps), ctx.Err()
}

func (s *Snapshot) steps() (steps []Step, hasTurns bool, _ error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, id := range s.turns {
		turn, err := s.store.turn(id)
		if err != nil {
			return nil, true, err
		}
		if steps = append(steps, turn.Steps...); !turn.Ended && !turn.Idle && i+1 < len(s.turns) {
			unrecorded, err := s.store.stepsAfterKill(turn, s.turns[i+1])
			if err != nil {
				return nil, true, err
			}
			steps = append(steps, unrecorded...)
		}
	}
	return steps, len(s.turns) > 0, nil
}

// Foreign names the source files that differ from the snapshot and are not among its Changes.
func (s *Snapshot) Foreign(ctx context.Context, own []Change) (foreign []Omission, _ error) {
	all, err := s.differences(ctx)
	if err != nil {
		return nil, err
	}
	steps, _, err := s.steps()
	reasons := map[string]string{}
	for _, step := range steps {
		if step.doubtful() {
			reasons[step.Path] = "it changed while a check or a background process ran"
		} else if step.Author == Checkout {
			reasons[step.Path] = "in a submodule or nested repository"
		}
	}
	for _, c := range all {
		_, isOwn := slices.BinarySearchFunc(own, c.Path, func(c Change, name string) int { return strings.Compare(c.Path, name) })
		if !isOwn && !c.Product && !covers(s.manifest.Ignored, c.Path) {
			foreign = append(foreign, Omission{c.Path, cmp.Or(reasons[c.Path], "it may be your change")})
		}
	}
	return foreign, err
}

// differences returns the files that differ from the snapshot now, whoever changed them.
func (s *Snapshot) differences(ctx context.Context) ([]Change, error) {
	m := s.manifest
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

// Omission is a changed file that was passed over.
type Omission struct{ Path, Reason string }

// BuildProduct is the Reason for a file that is no part of a change.
const BuildProduct = "build product"

// Source returns those of the Changes that belong in a patch or a commit, and names the rest.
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
			omitted = append(omitted, Omission{c.Path, BuildProduct})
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
