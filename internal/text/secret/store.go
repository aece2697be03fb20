package secret

import (
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
)

const (
	// minLength keeps stand-in keys for local servers, such as "ollama" or
	// "not-needed", from being masked in ordinary text.
	minLength = 12
	// headLength is the length of the shortest value that a store can hold.
	headLength = 8
)

// store holds the secrets that are known by value. It only grows.
type store struct {
	mu sync.RWMutex

	byHead  map[string][]string // values by their first bytes, so that a search takes one pass however many there are
	starts  [256][4]uint64      // a bit for the first two bytes of each value, which spares most look-ups
	longest int

	// weak holds values that could be ordinary words, and are hidden only after their name.
	// The password of a URL has the name "".
	weak   map[string][]string
	exempt map[string]bool
	// hidden holds the names after which a placeholder has been shown.
	hidden map[string]bool
}

func insert[V any](into *map[string]V, key string, value V) {
	if *into == nil {
		*into = map[string]V{}
	}
	(*into)[key] = value
}

// add also stores the forms that a value takes in a URL and in a string literal.
func (s *store) add(value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	quoted := strconv.Quote(value)
	for _, form := range []string{value, url.QueryEscape(value), quoted[1 : len(quoted)-1]} {
		s.addForm(form)
	}
}

func (s *store) addForm(value string) {
	if head := value[:headLength]; !slices.Contains(s.byHead[head], value) {
		insert(&s.byHead, head, append(s.byHead[head], value))
		s.starts[value[0]][value[1]/64] |= 1 << (value[1] % 64)
		s.longest = max(s.longest, len(value))
	}
}

func (s *store) addWeak(name, value string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !slices.Contains(s.weak[name], value) {
		insert(&s.weak, name, append(s.weak[name], value))
	}
}

func (s *store) find(text string) (found []span) {
	for i := 0; s.longest > 0 && i+headLength <= len(text); i++ {
		if s.starts[text[i]][text[i+1]/64]&(1<<(text[i+1]%64)) == 0 {
			continue
		}
		for _, value := range s.byHead[text[i:i+headLength]] {
			if strings.HasPrefix(text[i:], value) {
				found = append(found, span{i, i + len(value)})
			}
		}
	}
	return found
}

// weakAt returns the length of the weak value of a name with which text starts, or 0.
func (s *store) weakAt(name, text string) (length int) {
	for _, value := range s.weak[name] {
		if rest, ok := strings.CutPrefix(text, value); ok && (rest == "" || !isWord(rest[0])) {
			length = max(length, len(value))
		}
	}
	return length
}

// unfinished returns the start of the longest ending of text that begins a
// value without completing it, or len(text).
func (s *store) unfinished(text string) int {
	s.mu.RLock()
	defer s.mu.RUnlock()
	for i := max(0, len(text)-s.longest+1); i < len(text); i++ {
		rest := text[i:]
		begins := func(value string) bool { return len(value) > len(rest) && strings.HasPrefix(value, rest) }
		if len(rest) >= headLength {
			if slices.ContainsFunc(s.byHead[rest[:headLength]], begins) {
				return i
			}
		} else if s.starts[rest[0]] != [4]uint64{} {
			for head := range s.byHead {
				if begins(head) {
					return i
				}
			}
		}
	}
	return len(text)
}
