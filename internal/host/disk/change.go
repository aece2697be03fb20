package disk

// Change is one file before and after, with its content.
type Change struct {
	Path          string // relative to the workspace's root
	Before, After State
}

// Empty reports whether the file is as it was.
func (c Change) Empty() bool { return c.Before == c.After }
