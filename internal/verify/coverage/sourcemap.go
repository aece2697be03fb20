package coverage

import (
	"slices"
	"strings"
)

// sourceMap is one as Node records it: with absolute sources, and the lengths of the generated lines.
type sourceMap struct {
	LineLengths []int
	Data        struct {
		Sources  []string
		Mappings string
	}
}

// fits reports whether the map is for code of a length. Jest and Vitest wrap the code that they run.
func (m sourceMap) fits(length int) bool {
	total := len(m.LineLengths) - 1
	for _, n := range m.LineLengths {
		total += n
	}
	return total == length && m.Data.Mappings != ""
}

// anchors returns those of each source to which name gives a name.
func (m sourceMap) anchors(name func(source string) string) map[string][]anchor {
	names := make([]string, len(m.Data.Sources))
	for i, source := range m.Data.Sources {
		names[i] = name(source)
	}
	found := map[string][]anchor{}
	if !slices.ContainsFunc(names, func(name string) bool { return name != "" }) {
		return found
	}
	lines := strings.Split(m.Data.Mappings, ";")
	start, source, at := 0, 0, position{Line: 1}
	for i, line := range lines[:min(len(lines), len(m.LineLengths))] {
		column := 0
		for segment := range strings.SplitSeq(line, ",") {
			steps := decodeVLQ(segment)
			if len(steps) > 0 {
				column += steps[0]
			}
			if len(steps) < 4 {
				continue
			}
			source, at = source+steps[1], position{at.Line + steps[2], at.Column + steps[3]}
			if 0 <= source && source < len(names) && names[source] != "" {
				found[names[source]] = append(found[names[source]], anchor{start + column, at})
			}
		}
		start += m.LineLengths[i] + 1
	}
	for _, anchors := range found {
		slices.SortStableFunc(anchors, func(a, b anchor) int { return a.offset - b.offset })
	}
	return found
}

// decodeVLQ reads numbers in base 64. A digit's sixth bit says that more follow, and a number's lowest is its sign.
func decodeVLQ(text string) (numbers []int) {
	const digits = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"
	value, shift := 0, 0
	for _, c := range text {
		digit := strings.IndexRune(digits, c)
		if digit < 0 {
			return nil
		}
		value, shift = value|digit&31<<shift, shift+5
		if digit&32 == 0 {
			numbers = append(numbers, (value>>1)*(1-2*(value&1)))
			value, shift = 0, 0
		}
	}
	return numbers
}
