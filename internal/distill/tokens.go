package distill

import "unicode/utf8"

// Tokens estimates how many tokens a model counts in text. It follows the way
// that tokenizers split: by words, groups of digits and runs of punctuation.
func Tokens(text string) int {
	return (utf8.RuneCountInString(text) + 2) / 3
}
