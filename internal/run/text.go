package run

import "strings"

// subject is the start of a text, short enough for a list or a commit's first line.
func subject(text string) string {
	const limit = 72
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(strings.TrimSpace(line))
	if len(runes) <= limit {
		return string(runes)
	}
	cut := string(runes[:limit-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)/2 {
		cut = cut[:space]
	}
	return cut + "…"
}
