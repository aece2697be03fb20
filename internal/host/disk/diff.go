package disk

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Hunks returns the body of a unified diff, from its first "@@" on.
func Hunks(before, after string) string {
	text := string(diff.Diff("a", []byte(before), "b", []byte(after)))
	return strings.TrimPrefix(text, "diff a b\n--- a\n+++ b\n")
}

// ChangedLines returns the numbers of the lines that a diff removes from before and adds to after.
func ChangedLines(before, after string) (removed, added []int) {
	var oldLine, newLine int
	for line := range strings.Lines(Hunks(before, after)) {
		switch line[0] {
		case '@':
			_, _ = fmt.Sscanf(line, "@@ -%d,%d +%d", &oldLine, new(int), &newLine) // every header has this form
		case '-':
			removed = append(removed, oldLine)
			oldLine++
		case '+':
			added = append(added, newLine)
			newLine++
		case ' ':
			oldLine++
			newLine++
		}
	}
	return removed, added
}
