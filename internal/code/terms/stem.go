package terms

// suffix is an ending that is replaced if at least keep letters precede it.
type suffix struct {
	ending, replacement string
	keep                int
}

var (
	plurals = []suffix{{"ies", "i", 2}, {"ss", "ss", 0}, {"us", "us", 0}, {"is", "is", 0}, {"s", "", 3}}

	derivations = []suffix{
		{"ization", "iz", 3}, {"tion", "t", 3}, {"sion", "s", 4}, {"ing", "", 3}, {"eed", "eed", 0},
		{"ed", "", 3}, {"er", "", 4}, {"tor", "t", 4}, {"ly", "", 5}, {"able", "", 4},
	}

	finals = []suffix{{"e", "", 3}, {"y", "i", 2}}
)

// stem cuts English endings from a lower-case word, in place, so that
// "validates", "validation" and "validator" agree. The result need not be a word.
func stem(word []byte) []byte {
	word = replaceSuffix(replaceSuffix(replaceSuffix(word, plurals), derivations), finals)
	if n := len(word); n > 3 && word[n-1] == word[n-2] && isLower(word[n-1]) {
		return word[:n-1]
	}
	return word
}

func replaceSuffix(word []byte, rules []suffix) []byte {
	for _, rule := range rules {
		if at := len(word) - len(rule.ending); at >= rule.keep && word[at] == rule.ending[0] && string(word[at:]) == rule.ending {
			return append(word[:at], rule.replacement...)
		}
	}
	return word
}
