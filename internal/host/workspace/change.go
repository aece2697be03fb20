package workspace

import (
	"fmt"
	"strings"

	"twa/internal/host/disk"
)

// NewText returns a changed file's new text, as Read would.
func NewText(c disk.Change) string { return strings.TrimPrefix(c.After.Data, bom) }

// Diff returns a unified diff for people to read.
func Diff(c disk.Change) string {
	if c.Empty() {
		return ""
	}
	from, to := "a/"+c.Path, "b/"+c.Path
	if !c.Before.Exists {
		from = "/dev/null"
	}
	if !c.After.Exists {
		to = "/dev/null"
	}
	if c.Before.IsBinary() || c.After.IsBinary() {
		return Display(fmt.Sprintf("Binary files %s and %s differ\n", from, to))
	}
	hunks := disk.Hunks(strings.TrimPrefix(c.Before.Data, bom), NewText(c))
	return Display(fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, hunks))
}
