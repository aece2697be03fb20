package distill

import "unicode/utf8"

// Tokens estimates how many tokens a model counts in text, and errs a little on
// the high side. It splits as tokenizers do, into words, groups of digits and runs
// of punctuation: command output has anything from two to six bytes a token.
func Tokens(text string) int {
	tenths := 0
	for i := 0; i < len(text); {
		size, cost := piece(text[i:])
		i, tenths = i+size, tenths+cost
	}
	return (tenths + 9) / 10
}

// piece returns the length of the first piece of s, and its cost in tenths of a token.
func piece(s string) (size, cost int) {
	switch c := s[0]; {
	case isLetter(c):
		return word(s)
	case isDigit(c):
		size = run(s, isDigit)
		return size, 10 * ((size + 2) / 3)
	case c == '\n':
		return 1, 10
	case c == ' ' || c == '\t':
		size = run(s, func(b byte) bool { return b == c })
		cost = 10 * ((size + 30) / 32) // the last space joins the next piece, unless that is a number
		if c == '\t' || size < len(s) && isDigit(s[size]) {
			cost += 10
		}
		return size, cost
	case c >= utf8.RuneSelf:
		_, size = utf8.DecodeRuneInString(s)
		return size, [...]int{1: 10, 2: 5, 3: 13, 4: 25}[size]
	}
	if size = run(s, func(b byte) bool { return b == s[0] }); size > 3 {
		return size, 20 + 10*(size/32)
	}
	size = run(s, isPunctuation)
	if size < len(s) && s[size] == '\n' {
		return size + 1, 6 + 6*size
	}
	if size == 1 && len(s) > 1 && isLetter(s[1]) {
		return 1, 5 // it often joins the word
	}
	return size, 4 + 6*size
}

// word measures one part of a camel-case name. Long words and those without vowels take several tokens.
func word(s string) (size, cost int) {
	upper := run(s, func(c byte) bool { return 'A' <= c && c <= 'Z' })
	size = upper + run(s[upper:], func(c byte) bool { return 'a' <= c && c <= 'z' })
	cost = 10 + 2*max(0, size-8) + 3*max(0, upper-1) + 3*max(0, size-12)
	consonants := 0
	for i := range size {
		switch s[i] | 0x20 {
		case 'a', 'e', 'i', 'o', 'u', 'y':
			consonants = 0
		default:
			if consonants++; consonants > 2 {
				cost += 4
			}
		}
	}
	return size, cost
}

func run(s string, in func(byte) bool) int {
	n := 0
	for n < len(s) && in(s[n]) {
		n++
	}
	return n
}

func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func isPunctuation(c byte) bool {
	return c < utf8.RuneSelf && !isLetter(c) && !isDigit(c) && c != ' ' && c != '\t' && c != '\n'
}
