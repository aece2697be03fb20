package terms

// MaxSet is the most terms that a Set holds.
const MaxSet = 1 << 11

// setSlots leaves the table so sparse that most misses take one probe.
const setSlots = 8 * MaxSet

// Set numbers terms in the order in which they were added. It is made for
// being asked about every term of a repository. The zero value is empty.
type Set struct {
	slots [setSlots]uint16 // a term's number plus one
	terms []Term
}

// Len returns the number of terms.
func (s *Set) Len() int { return len(s.terms) }

// At returns the term that has a number.
func (s *Set) At(number int) Term { return s.terms[number] }

// Add returns the number of t, adding it if need be, or -1 if the set is full.
func (s *Set) Add(t Term) int {
	slot := s.slot(t)
	if s.slots[slot] == 0 && len(s.terms) < MaxSet {
		s.terms = append(s.terms, t)
		s.slots[slot] = uint16(len(s.terms))
	}
	return int(s.slots[slot]) - 1
}

// Find returns the number of t, or -1.
func (s *Set) Find(t Term) int { return int(s.slots[s.slot(t)]) - 1 }

func (s *Set) slot(t Term) Term {
	slot := t % setSlots
	for s.slots[slot] != 0 && s.terms[s.slots[slot]-1] != t {
		slot = (slot + 1) % setSlots
	}
	return slot
}
