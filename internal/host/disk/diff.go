package disk

import (
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// Hunks returns the body of a unified diff, from its first "@@" on.
func Hunks(before, after string) string {
	text := string(diff.Diff("a", []byte(before), "b", []byte(after)))
	return strings.TrimPrefix(text, "diff a b\n--- a\n+++ b\n")
}
