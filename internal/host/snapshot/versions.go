package snapshot

import (
	"context"
	"errors"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"time"

	"twa/internal/base/lists"
)

// Saved is one version of a file that the store holds.
type Saved struct {
	Time   time.Time
	Author Author
	Path   string // of a copy that its owner alone can read
}

// Versions writes out every saved version of a file, and returns them oldest first.
// The copies last until the next pruning.
func (s *Store) Versions(ctx context.Context, name string) ([]Saved, error) {
	turns, err := s.Turns()
	if err != nil {
		return nil, err
	}
	first := map[version]Saved{}
	note := func(v version, saved Saved) {
		if _, seen := first[v]; !seen && v.exists() {
			first[v] = saved
		}
	}
	for _, turn := range slices.Backward(turns) {
		// What a command did just before a kill is in no step.
		var start manifest
		if !turn.Ended && s.read(turn.ID, snapshotSuffix, &start) == nil {
			if i, ok := find(start.Entries, name); ok {
				note(start.Entries[i].Version, Saved{Time: turn.Started, Author: User})
			}
		}
		for _, step := range lists.Keep(turn.Steps, func(step Step) bool { return step.Path == name }) {
			note(step.Before, Saved{Time: turn.Started, Author: User})
			note(step.After, Saved{Time: step.Time, Author: step.Author})
		}
	}
	contents := s.contents(ctx)
	defer contents.close()
	dir := filepath.Join(s.dir, versionsFolder)
	var found []Saved
	for _, turn := range turns {
		if rescued := s.rescuedDir(turn.ID); stat(rescued, name).Version.exists() {
			found = append(found, Saved{Time: turn.Started, Author: User, Path: filepath.Join(rescued, name)})
		}
	}
	for _, v := range slices.SortedFunc(maps.Keys(first), func(a, b version) int { return first[a].Time.Compare(first[b].Time) }) {
		state, loadErr := contents.load(name, v)
		if loadErr != nil {
			continue // beyond the limits
		}
		saved := first[v]
		saved.Path = filepath.Join(dir, v.Blob[:8]+"-"+path.Base(name))
		if err := errors.Join(os.MkdirAll(dir, 0o700), writeFile(saved.Path, state.Data)); err != nil {
			return nil, err
		}
		found = append(found, saved)
	}
	slices.SortStableFunc(found, func(a, b Saved) int { return a.Time.Compare(b.Time) })
	return found, nil
}
