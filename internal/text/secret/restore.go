package secret

import (
	"errors"
	"slices"
	"strings"
)

// ErrUnplaced means that a placeholder in an edit fits no one hidden value.
var ErrUnplaced = errors.New(Placeholder + " stands for a hidden value, and it is not clear for which; " +
	"keep each one after its name, and edit one at a time")

// maxContext bounds the text that is compared on each side of a placeholder. It spans a private key.
const maxContext = 4 << 10

// hole is a placeholder in a masked text.
type hole struct {
	before, after string // the masked text on each side
	value         string
}

// Restore puts a file's secrets back into an edit that was written from its masked
// text. The edit replaces old by repl. Without old, repl may hold any of the file's secrets.
func (m *Masker) Restore(file, old, repl string) (realOld, realRepl string, err error) {
	if !strings.Contains(old, Placeholder) && !strings.Contains(repl, Placeholder) {
		return old, repl, nil
	}
	spans := m.find(file)
	if len(spans) == 0 {
		return old, repl, nil
	}
	hidden := hiddenIn(file, spans)
	if old != "" {
		if old, hidden, err = fill(old, hidden, false); err != nil {
			return "", "", err
		}
	}
	repl, _, err = fill(repl, hidden, old != "")
	return old, repl, err
}

// hiddenIn returns the holes of a file once it is masked. A placeholder that the file itself has stands for itself.
func hiddenIn(file string, spans []span) []hole {
	var values []string
	done := 0
	for _, s := range append(spans, span{len(file), len(file)}) {
		values = append(values, slices.Repeat([]string{Placeholder}, strings.Count(file[done:s.start], Placeholder))...)
		values, done = append(values, s.of(file)), s.end
	}
	holes := holesIn(strings.ReplaceAll(replace(file, spans), "\r\n", "\n"))
	for i := range holes {
		holes[i].value = values[i]
	}
	return holes
}

func holesIn(text string) (holes []hole) {
	for at := 0; ; {
		i := strings.Index(text[at:], Placeholder)
		if i < 0 {
			return holes
		}
		start := at + i
		at = start + len(Placeholder)
		holes = append(holes, hole{before: text[max(0, start-maxContext):start], after: text[at:min(len(text), at+maxContext)]})
	}
}

// fill gives each placeholder of text the value of a different one of the hidden
// holes, and returns those. If mayRename, a last pair need not have the same name.
func fill(text string, hidden []hole, mayRename bool) (filled string, used []hole, err error) {
	wanted := holesIn(strings.ReplaceAll(text, "\r\n", "\n"))
	free := slices.Clone(hidden)
	used = make([]hole, len(wanted))
	var open []int
	for i, h := range wanted {
		if best := h.likest(free); best >= 0 {
			used[i] = free[best]
			free = slices.Delete(free, best, best+1)
		} else {
			open = append(open, i)
		}
	}
	if mayRename && len(open) == 1 && len(free) == 1 {
		used[open[0]] = free[0]
	} else if len(open) > 0 {
		return "", nil, ErrUnplaced
	}
	parts := strings.Split(text, Placeholder)
	for i, h := range used {
		parts[i] += h.value
	}
	return strings.Join(parts, ""), used, nil
}

// likest returns the index of the hole of the same name whose surroundings agree
// furthest with those of h. It is -1 if there is none, or if two values fit as well.
func (h hole) likest(holes []hole) int {
	best, bestScore, tied, name := -1, -1, false, h.name()
	for i, other := range holes {
		if other.name() != name && strings.TrimLeft(h.before, "\"'=: ") != "" {
			continue
		}
		switch score := h.agreement(other); {
		case score > bestScore:
			best, bestScore, tied = i, score, false
		case score == bestScore && other.value != holes[best].value:
			tied = true
		}
	}
	if tied {
		return -1
	}
	return best
}

// name returns the last word before the hole on its line.
func (h hole) name() string {
	line := h.before[strings.LastIndexByte(h.before, '\n')+1:]
	end := skipBack(line, len(line), func(c byte) bool { return !isWord(c) })
	return line[skipBack(line, end, isWord):end]
}

// agreement counts the bytes that two holes have in common around them. What comes before
// counts for more, since that is where a section or an object is named.
func (h hole) agreement(other hole) int {
	before, after := 0, 0
	for before < min(len(h.before), len(other.before)) && h.before[len(h.before)-1-before] == other.before[len(other.before)-1-before] {
		before++
	}
	for after < min(len(h.after), len(other.after)) && h.after[after] == other.after[after] {
		after++
	}
	return before*(maxContext+1) + after
}

func (m *Masker) noteHidden(h hole) {
	m.known.mu.Lock()
	defer m.known.mu.Unlock()
	insert(&m.known.hidden, strings.Clone(h.name()), true)
}

// Recall notes the placeholders in a text that an earlier process masked.
func (m *Masker) Recall(masked string) {
	for _, h := range holesIn(masked) {
		m.noteHidden(h)
	}
}

// StandsAsValue reports whether text gives the placeholder as a value to a name whose value was
// hidden, as a copy of masked text would. After other names it is a word like any other.
func (m *Masker) StandsAsValue(text string) bool {
	if m == nil {
		return false
	}
	m.known.mu.RLock()
	defer m.known.mu.RUnlock()
	return slices.ContainsFunc(holesIn(text), func(h hole) bool {
		return endsIn(strings.TrimRight(h.before, "\"'\\ "), "=", ":", "Bearer") && h.name() != "" && m.known.hidden[h.name()]
	})
}
