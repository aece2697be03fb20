// Package listing finds the files of a folder that are not ignored: by asking
// git where it can, and by a bounded walk elsewhere.
package listing

import (
	"context"
	"fmt"
	"os"
	"path"
	"slices"
	"time"

	"twa/internal/host/derived"
	"twa/internal/host/disk"
)

// Listing is the files of a folder. Paths are relative to it and sorted.
type Listing struct {
	// Paths holds files and symbolic links. Links to folders are not entered.
	Paths []string
	// Partial says why there are more files than Paths holds, or is empty.
	Partial string
	// Untracked holds those of Paths that git lists and does not track.
	Untracked []string
	// Worktrees holds the folders, each ending in a slash, that are other checkouts of the same repository.
	Worktrees []string
	// Ignored holds what was left out, a folder as one path that ends in a
	// slash. Only Survey fills it.
	Ignored []string
	// Temporary holds the files that a twa is writing, or was when it was killed.
	Temporary []string
}

// Files lists the files under root. It leaves out what git would ignore,
// untracked dependency and cache folders, and twa's own files.
func Files(ctx context.Context, root string) (Listing, error) {
	return newLister(root).list(ctx)
}

// Survey is Files, and also says what was left out.
func Survey(ctx context.Context, root string) (Listing, error) {
	l := newLister(root)
	l.survey = true
	return l.list(ctx)
}

type lister struct {
	root     string
	survey   bool
	room     int           // how many more entries may be looked at, not counting tracked files
	patience time.Duration // how long looking for them may take
	deadline time.Time
	found    Listing
}

func newLister(root string) *lister {
	return &lister{root: root, room: 100_000, patience: 10 * time.Second}
}

func (l *lister) list(ctx context.Context) (Listing, error) {
	if _, err := os.Stat(l.root); err != nil {
		return Listing{}, err
	}
	l.deadline = time.Now().Add(l.patience)
	if !governedByGit(ctx, l.root) || !l.askGit(ctx, "") {
		l.walk(ctx, "")
	}
	if err := ctx.Err(); err != nil {
		return Listing{}, err
	}
	found := l.found
	for _, name := range slices.Concat(found.Paths, found.Ignored) {
		if disk.IsTemporary(path.Base(name)) {
			found.Temporary = append(found.Temporary, name)
		}
	}
	found.Paths = sorted(slices.DeleteFunc(found.Paths, IsOwn))
	found.Untracked = sorted(slices.DeleteFunc(found.Untracked, IsOwn))
	found.Ignored = sorted(found.Ignored)
	return found, nil
}

func sorted(paths []string) []string {
	slices.Sort(paths)
	return slices.Compact(paths)
}

// spend accounts for one more entry, and reports whether the bounds allow it.
func (l *lister) spend() bool {
	if l.room--; l.room < 0 {
		l.found.Partial = "too many files to list them all"
	}
	return l.room >= 0
}

func (l *lister) noteTimeout() {
	l.found.Partial = fmt.Sprintf("listing stopped after %s", l.patience)
}

func (l *lister) ignore(name string) {
	if l.survey {
		l.found.Ignored = append(l.found.Ignored, name)
	}
}

// IsOwn reports whether name, relative to the root, is a file that twa writes for itself.
func IsOwn(name string) bool {
	return name == "METRICS.json" || name == "SUBMISSION.json" || disk.IsTemporary(path.Base(name))
}

// skippedFolders are left out whether or not a rule ignores them.
var skippedFolders = append(derived.Folders(), ".hg", ".svn")
