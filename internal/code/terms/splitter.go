package terms

import "hash/maphash"

// Splitter gives the same terms as Of, several times faster over a long text:
// code repeats its words, so it remembers the latest. It is not safe for concurrent use.
type Splitter struct {
	seed    maphash.Seed
	recent  [1 << 12]remembered
	scratch []Term
}

// remembered fills half a cache line.
type remembered struct {
	key   uint64
	count uint32
	terms [5]Term
}

// NewSplitter returns a Splitter that has seen no words.
func NewSplitter() *Splitter { return &Splitter{seed: maphash.MakeSeed()} }

// Of returns the terms of word. They are valid until the next call.
func (s *Splitter) Of(word []byte) []Term {
	key := maphash.Bytes(s.seed, word)
	slot := &s.recent[key%uint64(len(s.recent))]
	if slot.key == key {
		return slot.terms[:slot.count]
	}
	s.scratch = appendTerms(s.scratch[:0], word)
	if len(s.scratch) <= len(slot.terms) {
		slot.key, slot.count = key, uint32(copy(slot.terms[:], s.scratch))
	}
	return s.scratch
}
