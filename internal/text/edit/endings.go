package edit

import (
	"slices"
	"strings"
)

func toLF(text string) string { return strings.ReplaceAll(text, "\r\n", "\n") }

// MatchEndings gives repl, which is to replace text whole, the line endings of text.
func MatchEndings(text, repl string) string {
	if !strings.Contains(text, "\r\n") {
		return repl
	}
	return restoreEndings(text, toLF(repl))
}

// restoreEndings gives each line of edited, which has LF endings, the ending that
// it had in original. A new line ends like the one that it replaces or follows.
func restoreEndings(original, edited string) string {
	switch strings.Count(original, "\r\n") {
	case 0:
		return edited
	case strings.Count(original, "\n"):
		return strings.ReplaceAll(edited, "\n", "\r\n")
	}
	was := slices.Collect(strings.Lines(original))
	before, after := slices.Collect(strings.Lines(toLF(original))), slices.Collect(strings.Lines(edited))
	lastEnded := strings.Count(original, "\n") - 1
	var out []string
	next := 0
	for _, h := range diff(before, after) {
		out = append(out, was[next:h.a0]...)
		for i, s := range after[h.b0:h.b1] {
			neighbour := max(0, min(h.a0+i, h.a1-1, lastEnded))
			if strings.HasSuffix(was[neighbour], "\r\n") {
				s = strings.Replace(s, "\n", "\r\n", 1)
			}
			out = append(out, s)
		}
		next = h.a1
	}
	return strings.Join(append(out, was[next:]...), "")
}
