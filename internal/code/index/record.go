package index

import (
	"bytes"
	"encoding/binary"
	"iter"

	"twa/internal/code/terms"
)

// A record is what the index keeps of a file's text: a run of sections, each
//
//	entries uint32, length uint32, name size uint8, name, entries × uint32
//
// An entry is a term above a four-bit count. A count of zero marks a term of the
// section's name. There is no inverted index: reading every entry of a large
// repository takes milliseconds, and a record depends on its own file alone.
type record []byte

const (
	sectionHeader = 9
	countBits     = 32 - terms.Bits
	maxCount      = 1<<countBits - 1
)

// Section is a stretch of a file from one line that looks like the start of a
// definition to the next. Sections are found without parsing, so they are only
// close to the real definitions.
type Section struct {
	// Length is the number of terms, repeats included.
	Length  int
	name    []byte
	entries []byte
}

// Hit says how often a section holds a term of a set.
type Hit struct {
	// Term is the term's number in the set.
	Term uint16
	// Count is zero for a term of the name that the section defines, and for terms.Exact of that name.
	Count uint8
}

// Sections returns the file's sections in order.
func (f *File) Sections() iter.Seq[Section] {
	return func(yield func(Section) bool) {
		for rest := f.record; len(rest) > 0; {
			start := sectionHeader + int(rest[8])
			end := start + 4*int(binary.LittleEndian.Uint32(rest))
			if !yield(Section{int(binary.LittleEndian.Uint32(rest[4:])), rest[sectionHeader:start], rest[start:end]}) {
				return
			}
			rest = rest[end:]
		}
	}
}

// AppendHits appends a hit for each term of set that the section holds.
func (s Section) AppendHits(hits []Hit, set *terms.Set) []Hit {
	for rest := s.entries; len(rest) >= 4; rest = rest[4:] {
		entry := binary.LittleEndian.Uint32(rest)
		if term := set.Find(terms.Term(entry >> countBits)); term >= 0 {
			hits = append(hits, Hit{uint16(term), uint8(entry & maxCount)})
		}
	}
	return hits
}

// Defines returns the term of the whole name that the section defines, or zero.
func (s Section) Defines() terms.Term {
	if len(s.name) < 2 {
		return 0
	}
	return terms.Term(binary.LittleEndian.Uint32(s.entries) >> countBits)
}

// Terms returns the distinct terms of the section's text.
func (s Section) Terms() iter.Seq[terms.Term] {
	return func(yield func(terms.Term) bool) {
		for rest := s.entries; len(rest) >= 4; rest = rest[4:] {
			if entry := binary.LittleEndian.Uint32(rest); entry&maxCount > 0 && !yield(terms.Term(entry>>countBits)) {
				return
			}
		}
	}
}

// holds reports whether any section of the file has the term.
func (f *File) holds(term terms.Term) bool {
	for section := range f.Sections() {
		for rest := section.entries; len(rest) >= 4; rest = rest[4:] {
			if terms.Term(binary.LittleEndian.Uint32(rest)>>countBits) == term {
				return true
			}
		}
	}
	return false
}

const (
	// maxSectionTerms ends a section that has this many distinct terms.
	maxSectionTerms = 1 << 10
	// maxLine is the length in bytes beyond which a line starts no definition.
	maxLine = 400
)

// scanner makes records. Each worker has its own.
type scanner struct {
	splitter *terms.Splitter
	out      record

	// The open section. slots is a hash table of places in entries, plus one.
	name    []byte
	length  int
	entries []uint32
	slots   [4 * maxSectionTerms]uint16
	used    []uint16
}

func newScanner() *scanner { return &scanner{splitter: terms.NewSplitter()} }

// scan returns the record of text. Only code is searched for definitions.
func (s *scanner) scan(text []byte, code bool) record {
	s.out = s.out[:0]
	for line := range bytes.Lines(text) {
		if code && len(line) <= maxLine {
			if name, opens := definedName(line); name != nil {
				s.define(name, opens)
			}
		}
		for start, end := terms.Next(line, 0); start < end; start, end = terms.Next(line, end) {
			for _, term := range s.splitter.Of(line[start:end]) {
				s.count(term)
			}
		}
	}
	s.closeSection()
	return bytes.Clone(s.out)
}

func (s *scanner) define(name []byte, opens bool) {
	if opens || len(s.entries) >= maxSectionTerms {
		s.closeSection()
		s.name = name[:min(len(name), 255)]
		for _, term := range s.splitter.Of(name) {
			s.entries = append(s.entries, uint32(term)<<countBits)
		}
	}
	s.entries = append(s.entries, uint32(terms.Exact(string(name)))<<countBits)
}

func (s *scanner) count(term terms.Term) {
	if len(s.entries) >= maxSectionTerms {
		s.closeSection()
	}
	s.length++
	const size = terms.Term(len(s.slots))
	slot := term % size
	for ; s.slots[slot] != 0; slot = (slot + 1) % size {
		if entry := &s.entries[s.slots[slot]-1]; terms.Term(*entry>>countBits) == term {
			if *entry&maxCount < maxCount {
				*entry++
			}
			return
		}
	}
	s.entries = append(s.entries, uint32(term)<<countBits|1)
	s.slots[slot] = uint16(len(s.entries))
	s.used = append(s.used, uint16(slot))
}

func (s *scanner) closeSection() {
	if len(s.entries) > 0 {
		s.out = binary.LittleEndian.AppendUint32(s.out, uint32(len(s.entries)))
		s.out = binary.LittleEndian.AppendUint32(s.out, uint32(s.length))
		s.out = append(append(s.out, byte(len(s.name))), s.name...)
		for _, entry := range s.entries {
			s.out = binary.LittleEndian.AppendUint32(s.out, entry)
		}
	}
	for _, slot := range s.used {
		s.slots[slot] = 0
	}
	s.name, s.length, s.entries, s.used = nil, 0, s.entries[:0], s.used[:0]
}
