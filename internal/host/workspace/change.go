package workspace

import (
	"fmt"
	"strings"

	"twa/internal/host/disk"
)

// Change is one file before and after.
type Change struct {
	Path          string // relative to the root, with links followed
	Before, After disk.State
}

// Empty reports whether the file is as it was.
func (c Change) Empty() bool { return c.Before == c.After }

// Text returns the file's new text, as Read would.
func (c Change) Text() string { return strings.TrimPrefix(c.After.Data, bom) }

// Diff returns a unified diff for people to read.
func (c Change) Diff() string {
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
	hunks := disk.Hunks(strings.TrimPrefix(c.Before.Data, bom), c.Text())
	return Display(fmt.Sprintf("--- %s\n+++ %s\n%s", from, to, hunks))
}
