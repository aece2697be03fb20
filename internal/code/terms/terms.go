// Package terms turns text into search terms. An identifier gives one term for
// each of its words and one for the whole, so "parseHTTPHeaders",
// "parse_http_header" and "parsing an HTTP header" all find one another.
package terms

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Term is the hash of a normalised word. Distinct words collide rarely, which
// ranking tolerates; whatever must be exact is checked against the text.
type Term uint32

// Bits is the width of a Term. The rest of a 32-bit word is free for a count.
const Bits = 28

const (
	// maxWord is the length in bytes beyond which an ASCII word is taken for encoded data.
	maxWord = 80
	// foreignStem is how many letters of a non-English word are kept. Cutting
	// the ending stands in for a stemmer in inflected languages.
	foreignStem = 5
)

// Exact returns a term for name as it is spelled, distinct from the terms of its words.
func Exact(name string) Term { return hash(append([]byte{'='}, name...)) }

// Of returns the terms of a word that Next found: the whole first, then its
// parts if it has several. A word that says nothing, such as "x" or "_", has none.
func Of(word string) []Term { return appendTerms(nil, []byte(word)) }

// Spell returns the part of word that has the term t, or else all of word.
func Spell(word string, t Term) string {
	for start := 0; start < len(word); {
		end := partEnd([]byte(word), start)
		if part := strings.TrimRight(word[start:end], "_"); slices.Equal(Of(part), []Term{t}) {
			return part
		}
		start = end
	}
	return word
}

// Whole returns a term that every text with the identifier has, if there is one.
func Whole(identifier string) (Term, bool) {
	if all := In(identifier); len(all) > 0 {
		return all[0], true
	}
	return 0, false
}

// In returns the terms of every word of text, in order.
func In(text string) []Term {
	var all []Term
	data := []byte(text)
	for start, end := Next(data, 0); start < end; start, end = Next(data, end) {
		all = appendTerms(all, data[start:end])
	}
	return all
}

// Distinct returns the terms of text, sorted and each once.
func Distinct(text string) []Term {
	all := In(text)
	slices.Sort(all)
	return slices.Compact(all)
}

// Next returns the bounds of the first word at or after from, which are equal
// if there is none. A word is a run of ASCII letters, digits and underscores, or
// a run of other scripts: Chinese puts no space around an identifier.
func Next(text []byte, from int) (start, end int) {
	start = from
	for start < len(text) && class[text[start]] == separator {
		start++
	}
	if start >= len(text) {
		return len(text), len(text)
	}
	kind := class[text[start]]
	end = start + 1
	for end < len(text) && class[text[end]] == kind {
		end++
	}
	return start, end
}

// HasWord reports whether text holds word other than as part of a longer identifier.
func HasWord(text, word []byte) bool {
	for from := 0; len(word) > 0; {
		at := bytes.Index(text[from:], word)
		if at < 0 {
			break
		}
		start, end := from+at, from+at+len(word)
		if (start == 0 || !InIdentifier(text[start-1])) && (end == len(text) || !InIdentifier(text[end])) {
			return true
		}
		from = start + 1
	}
	return false
}

// InIdentifier reports whether c can be part of an ASCII identifier.
func InIdentifier(c byte) bool { return class[c] == ascii }

const (
	separator = iota
	ascii
	foreign
)

var class = func() (table [256]uint8) {
	for c := range table {
		switch b := byte(c); {
		case b >= utf8.RuneSelf:
			table[c] = foreign
		case b == '_' || isDigit(b) || isLower(b) || isUpper(b):
			table[c] = ascii
		}
	}
	return table
}()

func isDigit(c byte) bool { return '0' <= c && c <= '9' }
func isLower(c byte) bool { return 'a' <= c && c <= 'z' }
func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

func appendTerms(out []Term, word []byte) []Term {
	switch {
	case len(word) < 2:
		return out
	case word[0] >= utf8.RuneSelf:
		return appendForeign(out, word)
	case len(word) > maxWord, isDigit(word[0]) && len(word) != 3:
		// Of all numbers, only those that look like status codes are worth finding.
		return out
	}
	var wholeBuffer, partBuffer [maxWord]byte
	whole := appendLower(wholeBuffer[:0], word)
	letters := len(whole)
	if letters < 2 {
		return out
	}
	out = append(out, hash(stem(whole)))
	for start := 0; start < len(word); {
		end := partEnd(word, start)
		if part := appendLower(partBuffer[:0], word[start:end]); len(part) > 1 && len(part) < letters {
			out = append(out, hash(stem(part)))
		}
		start = end
	}
	return out
}

// appendLower appends word in lower case, without its underscores.
func appendLower(out, word []byte) []byte {
	for _, c := range word {
		if isUpper(c) {
			c += 'a' - 'A'
		}
		if c != '_' {
			out = append(out, c)
		}
	}
	return out
}

// partEnd returns where the part of an identifier that begins at start ends.
func partEnd(word []byte, start int) int {
	for i := start + 1; i < len(word); i++ {
		previous, c := word[i-1], word[i]
		endsAcronym := isUpper(previous) && i+1 < len(word) && isLower(word[i+1]) && string(word[i+1:]) != "s"
		if previous == '_' || isDigit(previous) != isDigit(c) || isUpper(c) && (isLower(previous) || endsAcronym) {
			return i
		}
	}
	return len(word)
}

// appendForeign appends the stems of alphabetic words, and each pair of
// neighbouring characters for scripts that are written without spaces.
func appendForeign(out []Term, run []byte) []Term {
	var buffer [foreignStem * utf8.UTFMax]byte
	word, letters := buffer[:0], 0
	flush := func() {
		if letters > 2 {
			out = append(out, hash(word))
		}
		word, letters = buffer[:0], 0
	}
	pairStart := -1
	for at := 0; at < len(run); {
		r, size := utf8.DecodeRune(run[at:])
		switch {
		case !unicode.IsLetter(r):
			flush()
			pairStart = -1
		case r >= 0x3040 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul):
			if pairStart >= 0 {
				out = append(out, hash(run[pairStart:at+size]))
			}
			pairStart = at
		case letters < foreignStem:
			word = utf8.AppendRune(word, unicode.ToLower(r))
			letters++
		}
		at += size
	}
	flush()
	return out
}

// hash is FNV-1a, folded to Bits. It never returns zero, which marks an empty slot.
func hash(word []byte) Term {
	h := uint64(14695981039346656037)
	for _, c := range word {
		h = (h ^ uint64(c)) * 1099511628211
	}
	h = (h ^ h>>32) * 0x9E3779B97F4A7C15
	return max(1, Term(h>>(64-Bits)))
}
