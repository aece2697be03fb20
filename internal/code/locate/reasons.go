package locate

import (
	"cmp"
	"slices"
	"strings"

	"twa/internal/code/terms"
)

// because collects the reasons that hold.
type because []string

func (b *because) add(holds bool, reason string) {
	if holds {
		*b = append(*b, reason)
	}
}

func (s *search) fileReasons(m *match) []string {
	f := m.features
	var reasons because
	reasons.add(f[fileFrame] > 0, "in the stack trace")
	reasons.add(f[filePlace] > 0 || f[fileModule] >= 0.5, "named in the task")
	reasons.add(m.named != "" && f[fileDefines] >= 0.2, "defines "+m.named)
	reasons.add(f[filePhrases] >= 1.5, "has text that the task quotes")
	reasons.add(f[filePlace] == 0 && f[filePath] >= 0.6, "path matches")
	reasons.add(f[fileCited] > 0, "changed by a commit that the task cites")
	reasons.add(f[fileTitleCommits] >= 0.9, "changed by similar commits")
	reasons = append(reasons, m.advisedFor...)
	var shared []uint16
	for _, hit := range m.hits {
		if hit.Count > 0 {
			shared = append(shared, hit.Term)
		}
	}
	return s.withWords(reasons, shared)
}

func (s *search) definitionReasons(c *candidate) []string {
	f := c.features
	var reasons because
	reasons.add(f[defFrame] > 0, "in the stack trace")
	reasons.add(f[defPointedAt] > 0 && f[defFrame] == 0, "the task points at its lines")
	reasons.add(c.named, "named in the task")
	reasons.add(!c.named && f[defOwnerNamed] >= capitalised, "the task names "+c.owner)
	reasons.add(f[defPhrases] >= 1.5, "has text that the task quotes")
	reasons.add(!c.named && f[defCalledByNamed] >= 0.5, "used by code that the task names")
	return s.withWords(reasons, c.hits)
}

// withWords adds the most telling of the shared terms to reasons, as the task spells them.
func (s *search) withWords(reasons because, shared []uint16) []string {
	shared = slices.Compact(slices.Sorted(slices.Values(shared)))
	slices.SortStableFunc(shared, func(a, b uint16) int { return cmp.Compare(s.worth[b], s.worth[a]) })
	var words []string
	for _, term := range shared {
		if len(words) == 4 || s.worth[term] == 0 {
			break
		}
		if word := terms.Spell(s.spellings[term], s.set.At(int(term))); !slices.Contains(words, word) {
			words = append(words, word)
		}
	}
	reasons.add(len(words) > 0, "matches "+strings.Join(words, ", "))
	reasons.add(len(reasons) == 0, "shares no word with the task")
	return reasons
}

// signal is the better of two measures: how surely the task names something
// that exists, and how much of what it says the best files have.
func (s *search) signal() float64 {
	var signal float32
	for _, m := range s.files[:min(len(s.files), 5)] {
		f := m.features
		signal = max(signal, f[filePlace], f[fileFrame], f[fileDefines], s.wordsCovered(m))
	}
	return float64(signal)
}

// wordsCovered measures the task's words that a file has, by their rarity. It
// takes about three rare words, or several commoner ones, to reach a half.
func (s *search) wordsCovered(m *match) float32 {
	seen := map[uint16]bool{}
	var held float32
	for _, hit := range m.hits {
		if hit.Count > 0 && !seen[hit.Term] {
			seen[hit.Term] = true
			held += min(1, s.weights[hit.Term][viewAll]) * rarity(int(s.inFiles[hit.Term]), s.sources+1)
		}
	}
	return held / (held + 2*rarity(1, s.sources+1))
}
