package snapshot

import (
	"maps"
	"slices"

	"twa/internal/base/lists"
)

// Interleaved returns the files that changed between the turns with the given
// ids, which are in order, and so hold work that may not be twa's. Those that
// one of the turns has changed too are shared.
func (s *Store) Interleaved(ids []string) (foreign, shared []string, err error) {
	if len(ids) < 2 {
		return nil, nil, nil
	}
	var first, left map[string]version // the files at the very start, and as the last turn left them
	own := map[string]bool{}
	for _, id := range ids {
		turn, err := s.turn(id)
		if err != nil {
			continue // pruned, as only the oldest are
		}
		start, err := s.Open(id)
		if err != nil {
			return nil, nil, err
		}
		found := start.view().versions()
		if first == nil {
			first, left = maps.Clone(found), found
		}
		for _, files := range []map[string]version{found, left} {
			for path := range files {
				// What is as it was at the very start, as after an undo, is nobody's work.
				if found[path] != left[path] && found[path] != first[path] && !covers(start.view().Ignored, path) {
					foreign = append(foreign, path)
				}
			}
		}
		left = found
		for _, c := range turn.Changes {
			left[c.Path], own[c.Path] = c.After, true
		}
	}
	slices.Sort(foreign)
	shared, foreign = lists.Split(slices.Compact(foreign), func(path string) bool { return own[path] })
	return foreign, shared, nil
}

func (m manifest) versions() map[string]version {
	versions := map[string]version{}
	for _, e := range m.Entries {
		versions[e.Path] = e.Version
	}
	return versions
}
