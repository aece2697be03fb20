package formats

import "hash/maphash"

// Seen is a set of the ids of messages. Its zero value is empty.
type Seen struct {
	ids  map[uint64]struct{}
	seed maphash.Seed
}

// repeats adds an id, and reports whether it was there. An empty one never is. A set that holds most starts again.
func (s *Seen) repeats(id string, most int) bool {
	if id == "" {
		return false
	}
	if s.ids == nil || len(s.ids) == most {
		s.ids, s.seed = map[uint64]struct{}{}, maphash.MakeSeed()
	}
	key := maphash.String(s.seed, id)
	_, met := s.ids[key]
	s.ids[key] = struct{}{}
	return met
}
