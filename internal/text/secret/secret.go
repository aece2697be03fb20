// Package secret finds secrets in text, whole or streamed, and hides them. It
// knows some by value, from settings and key files, and others by their shape.
//
// The shapes are matched by hand in one pass. A general rule set is hundreds of
// regular expressions, which would all be compiled before a run's first request.
package secret

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Placeholder stands where a secret stood. It never covers the end of a line that
// lies in a private key, so the lines of a masked file keep their numbers.
const Placeholder = "[secret]"

// Masker hides secrets. It is safe for concurrent use. A nil Masker hides nothing.
type Masker struct {
	known *store
	level level
}

// level is how much evidence a Masker needs.
type level int

const (
	byValue level = iota
	byShape
	bySuspicion
)

// New returns a Masker for the secrets that show by their shape, and for those
// of the values that are too long to be ordinary text.
func New(values ...string) *Masker {
	m := &Masker{known: &store{}, level: byShape}
	for _, v := range values {
		if v = strings.TrimSpace(v); len(v) >= minLength {
			m.known.add(v)
		}
	}
	return m
}

// Known returns a view of m that goes by value alone. It is for text that a guess
// must not alter: what the model wrote, and what a program will parse.
func (m *Masker) Known() *Masker { return m.at(byValue) }

// Strict returns a view of m that also hides weak passwords, and with them some
// test data. It is for text that is published, and that no model has to work with.
func (m *Masker) Strict() *Masker { return m.at(bySuspicion) }

func (m *Masker) at(l level) *Masker {
	if m == nil {
		return nil
	}
	return &Masker{known: m.known, level: l}
}

// Mask returns text with every secret replaced by Placeholder.
func (m *Masker) Mask(text string) string { return m.hide(text, m.find(text)) }

func (m *Masker) hide(text string, spans []span) string {
	for _, s := range spans {
		m.noteHidden(hole{before: text[max(0, s.start-maxName):s.start]})
	}
	return replace(text, spans)
}

// Added returns the secrets that a file holds after a change, and did not hold before.
func (m *Masker) Added(before, after string) (added []string) {
	seen := map[string]bool{}
	for _, s := range m.findAlsoEncoded(before) {
		seen[s.of(before)] = true
	}
	for _, s := range m.findAlsoEncoded(after) {
		if value := s.of(after); !seen[value] {
			added, seen[value] = append(added, value), true
		}
	}
	return added
}

// AddedByPatch reports whether the new lines of a unified diff hold a secret that its other lines do not.
func (m *Masker) AddedByPatch(patch string) bool {
	var before, after strings.Builder
	for line := range strings.Lines(patch) {
		if line[0] == '+' {
			after.WriteString(line[1:])
		} else {
			before.WriteString(line[1:])
		}
	}
	return len(m.Added(before.String(), after.String())) > 0
}

// Exempt notes that the model wrote a text. What only looks like a secret in it,
// such as a key made up for a test, is not hidden from then on.
func (m *Masker) Exempt(text string) {
	if m == nil {
		return
	}
	m.known.mu.Lock()
	defer m.known.mu.Unlock()
	for _, s := range append(m.shapes(text), encoded(text, m.hasShape)...) {
		insert(&m.known.exempt, strings.Clone(s.of(text)), true)
	}
}

// Longest returns the length in bytes of the longest known secret. Text that was
// cut at an arbitrary place may hold a part of a secret this close to the cut.
func (m *Masker) Longest() int {
	if m == nil {
		return 0
	}
	m.known.mu.RLock()
	defer m.known.mu.RUnlock()
	return m.known.longest
}

type span struct{ start, end int }

func (s span) of(text string) string { return text[s.start:s.end] }

// find returns the places of secrets in order. Overlapping ones are merged, so that masking one never leaves
// the rest of another. Known decodes nothing, since its stream would have to hold back every word.
func (m *Masker) find(text string) []span {
	return m.search(text, m != nil && m.level != byValue)
}

func (m *Masker) findAlsoEncoded(text string) []span { return m.search(text, true) }

func (m *Masker) search(text string, decode bool) []span {
	if m == nil {
		return nil
	}
	m.known.mu.RLock()
	defer m.known.mu.RUnlock()
	found := append(m.unexempted(text, m.shapes(text)), m.known.find(text)...)
	if decode {
		found = append(found, encoded(text, func(data string, places []span) bool {
			return len(m.known.find(data)) > 0 || m.hasShape(data, places) && len(m.unexempted(text, slices.Clone(places))) > 0
		})...)
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var merged []span
	for _, s := range found {
		if last := len(merged) - 1; last >= 0 && s.start < merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else {
			merged = append(merged, s)
		}
	}
	return merged
}

func (m *Masker) unexempted(text string, spans []span) []span {
	return slices.DeleteFunc(spans, func(s span) bool { return m.known.exempt[s.of(text)] })
}

// hasShape reports whether decoded data is text in which a secret shows.
func (m *Masker) hasShape(data string, _ []span) bool {
	return utf8.ValidString(data) && len(m.unexempted(data, m.shapes(data))) > 0
}

// shapes needs the store's lock held.
func (m *Masker) shapes(text string) []span {
	if m.level == byValue {
		return nil
	}
	keys, _ := privateKeys(text)
	return slices.Concat(keys, tokens(text), m.urlPasswords(text), m.assignments(text))
}

func replace(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var out strings.Builder
	done := 0
	for _, s := range spans {
		out.WriteString(text[done:s.start])
		out.WriteString(Placeholder)
		done = s.end
	}
	out.WriteString(text[done:])
	return out.String()
}
