package snapshot

import (
	"context"
	"errors"
	"maps"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
)

// history is the steps of one file, oldest first. Where one does not begin as
// the last ended, somebody else has changed the file in between.
type history []Step

// histories groups steps by file, in the order of the paths.
func histories(steps []Step) []history {
	byPath := map[string]history{}
	for _, step := range steps {
		byPath[step.Path] = append(byPath[step.Path], step)
	}
	var all []history
	for _, name := range slices.Sorted(maps.Keys(byPath)) {
		all = append(all, byPath[name])
	}
	return all
}

func (h history) only(keep func(Step) bool) history { return lists.Keep(h, keep) }

func (h history) last() Step { return h[len(h)-1] }

func (h history) has(author Author) bool {
	return slices.ContainsFunc(h, func(s Step) bool { return s.Author == author })
}

// without returns what a file that is now at a version would be without the steps.
// It fails if they cannot be separated from the other changes to it.
func (c contents) without(steps history, now version) (_ version, ok bool) {
	for end := len(steps); end > 0; {
		start := end - 1
		for start > 0 && steps[start-1].After == steps[start].Before {
			start--
		}
		if now, ok = c.carry(steps[start].Path, steps[end-1].After, steps[start].Before, now); !ok {
			return version{}, false
		}
		end = start
	}
	return now, true
}

// carry applies the change between two versions of a file to a third.
func (c contents) carry(name string, from, to, onto version) (version, bool) {
	switch {
	case onto == from || onto == to:
		return to, true
	case from == to:
		return onto, true
	}
	var states [3]disk.State
	for i, v := range []version{from, to, onto} {
		var err error
		if states[i], err = c.load(name, v); err != nil {
			return version{}, false
		}
	}
	merged, ok := disk.Merge(states[0], states[1], states[2])
	if !ok || c.keep(merged) != nil {
		return version{}, false
	}
	return versionOf(merged), true
}

// sumUp works out from a turn's steps what undoing it means.
func (s *Store) sumUp(ctx context.Context, turn *Turn) {
	contents := s.contents(ctx)
	defer contents.close()
	turn.Changes, turn.Disowned = nil, map[string]version{}
	for _, h := range histories(turn.Steps) {
		own := h.undoable()
		if len(own) == 0 {
			continue
		}
		c := Change{Path: own[0].Path, After: own.last().After, Ignored: own.last().Ignored && !own.has(Editor)}
		var separable bool
		if c.Before, separable = contents.without(own, c.After); !separable {
			c.Before, turn.Disowned[c.Path] = own[0].Before, c.After
		}
		// A new ignored file is in nobody's way, and may hold what the user has typed into an app since.
		if (c.Before != c.After || !separable) && (!c.Ignored || c.Before.exists() && !c.Before.unread()) {
			turn.Changes = append(turn.Changes, c)
		}
	}
}

// stepsAfterKill returns how the files differ between the last record of a killed turn and
// the start of the next. The gate has to judge that, since the command may have broken something.
func (s *Store) stepsAfterKill(killed Turn, nextID string) (steps []Step, _ error) {
	var start, next manifest
	if err := errors.Join(s.read(killed.ID, snapshotSuffix, &start), s.read(nextID, snapshotSuffix, &next)); err != nil {
		return nil, err
	}
	before, after := s.newTracker(start), s.newTracker(next).known
	before.assume(killed.Steps)
	names := maps.Clone(before.known)
	maps.Copy(names, after)
	for name, e := range names {
		step := Step{
			Path: name, Before: before.known[name].Version, After: after[name].Version, Author: Interrupted, Ignored: e.Ignored,
		}
		unseen := !step.Before.exists() && start.mayHaveMissed(name) || !step.After.exists() && next.mayHaveMissed(name)
		// Skip a file that is back in its starting state, as after an undo.
		if !unseen && step.After != step.Before && step.After != start.before(entry{Path: name}) {
			steps = append(steps, step)
		}
	}
	return steps, nil
}

// own returns the part of the files' present state that the steps in the patch account for.
func (s *Snapshot) own(ctx context.Context, steps []Step) (changes []Change) {
	contents := s.store.contents(ctx)
	defer contents.close()
	for _, h := range histories(steps) {
		own := h.only(Step.inPatch)
		if len(own) == 0 {
			continue
		}
		c := Change{Path: own[0].Path, After: s.store.current(own[0].Path)}
		var separable bool
		if c.Before, separable = contents.without(own, c.After); !separable {
			// A check that rewrites twa's own lines is a formatter, and its result is what was verified.
			c.Before, separable = contents.without(h.undoable(), c.After)
		}
		if !separable {
			c.Before, c.Mixed = own[0].Before, true
		}
		if c.Before != c.After {
			c.Product = !own.has(Editor) && s.manifest.isProduct(s.store.root, c)
			c.Unnamed = len(own.only(Step.deliberate)) == 0
			c.InUse, c.Interrupted = h.has(User), own.has(Interrupted)
			changes = append(changes, c)
		}
	}
	return changes
}
