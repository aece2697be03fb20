// Package secret hides known secret values in text, whole or streamed.
package secret

import (
	"slices"
	"strings"
)

// Placeholder stands where a secret stood.
const Placeholder = "[secret]"

// minLength keeps stand-in keys for local servers, such as "ollama" or
// "not-needed", from being masked in ordinary text.
const minLength = 12

// Masker hides a fixed set of values. A nil Masker hides nothing.
type Masker struct {
	values []string
}

// New returns a Masker for those values that are too long to be ordinary text.
func New(values ...string) *Masker {
	m := &Masker{}
	for _, v := range values {
		if v = strings.TrimSpace(v); len(v) >= minLength && !slices.Contains(m.values, v) {
			m.values = append(m.values, v)
		}
	}
	return m
}

// Mask returns text with every secret replaced by Placeholder.
func (m *Masker) Mask(text string) string {
	return replace(text, m.find(text))
}

// Longest returns the length in bytes of the longest secret. Text that was cut
// at an arbitrary place may hold a part of a secret this close to the cut.
func (m *Masker) Longest() int {
	longest := 0
	for _, v := range m.list() {
		longest = max(longest, len(v))
	}
	return longest
}

func (m *Masker) list() []string {
	if m == nil {
		return nil
	}
	return m.values
}

type span struct{ start, end int }

// find returns the places of secrets in order. Overlapping ones are merged, so
// that masking one never leaves the rest of another.
func (m *Masker) find(text string) []span {
	var found []span
	for _, v := range m.list() {
		for from := 0; ; from++ {
			i := strings.Index(text[from:], v)
			if i < 0 {
				break
			}
			from += i
			found = append(found, span{from, from + len(v)})
		}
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
