package model

import "strings"

// The tags around reasoning that a server leaves in a reply's text.
const (
	ThinkOpen  = "<think>"
	ThinkClose = "</think>"
)

// AfterReasoning returns where a reply's own words begin. A chat template may
// have supplied the opening tag. A closing tag inside a code block is a quotation.
func AfterReasoning(text string) int {
	opened := strings.HasPrefix(strings.TrimSpace(text), ThinkOpen)
	before, _, closed := strings.Cut(text, ThinkClose)
	line := strings.TrimRight(before, " \t")
	alone := (line == "" || strings.HasSuffix(line, "\n")) && !strings.Contains(before, ThinkOpen) && strings.Count(before, "```")%2 == 0
	switch {
	case closed && (opened || alone):
		return len(before) + len(ThinkClose)
	case opened:
		return len(text)
	}
	return 0
}
