package listing

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/host/git"
)

// WithoutCopies returns Paths less those in other worktrees of the same repository.
func (l Listing) WithoutCopies() []string {
	if len(l.Worktrees) == 0 {
		return l.Paths
	}
	return slices.DeleteFunc(slices.Clone(l.Paths), func(name string) bool {
		return slices.ContainsFunc(l.Worktrees, func(dir string) bool { return strings.HasPrefix(name, dir) })
	})
}

// isWorktree reports whether a nested repository is another checkout of the one that is being listed.
func (l *lister) isWorktree(nested string) bool {
	own, err := os.Stat(commonDir(git.Top(l.root)))
	other, otherErr := os.Stat(commonDir(nested))
	return err == nil && otherErr == nil && os.SameFile(own, other)
}

// commonDir returns the folder of git's data that all the worktrees of a repository share.
func commonDir(top string) string {
	dir := filepath.Join(top, ".git")
	state, _ := disk.Load(dir, 1<<12) // it is a file only in a linked worktree or a submodule
	linked, ok := strings.CutPrefix(strings.TrimSpace(state.Data), "gitdir: ")
	if !ok {
		return dir
	}
	if !filepath.IsAbs(linked) {
		linked = filepath.Join(top, linked)
	}
	if parent := filepath.Dir(linked); filepath.Base(parent) == "worktrees" {
		return filepath.Dir(parent)
	}
	return linked
}
