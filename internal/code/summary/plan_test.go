package summary

import (
	"strings"
	"testing"
)

func TestLineIn(t *testing.T) {
	for answer, want := range map[string]string{
		"  Parses\tURLs.\nMore.":                 "Parses URLs.",
		"Here it is:\n\n```\nParses URLs.\n```":  "Parses URLs.",
		"<think>\nHmm.\n</think>\nParses URLs.":  "Parses URLs.",
		"Hmm.\n</think>\nParses \x1b[31mURLs.":   "Parses URLs.",
		"<think>\nThe limit cut this thought.\n": "",
		"<think>\nAnd nothing followed.</think>": "",
		strings.Repeat("é", 2*maxLength):         strings.Repeat("é", maxLength),
	} {
		if got := LineIn(answer); got != want {
			t.Errorf("%q gave %q, want %q", answer, got, want)
		}
	}
}
