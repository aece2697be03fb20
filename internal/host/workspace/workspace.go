// Package workspace is the one door to the user's files. Reads may leave the
// workspace. Writes stay inside it and out of .git, are atomic, happen one at a
// time, and can be undone. Error messages are short enough to give to the model.
package workspace

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"sync"

	"twa/internal/host/disk"
	"twa/internal/host/listing"
)

// Workspace is a folder that twa works in. It is safe for concurrent use once
// its hooks are set.
type Workspace struct {
	// Approve, if set, is shown each change before it is made. An error stops
	// the change and reaches the caller as it is.
	Approve func(context.Context, Change) error
	// BeforeWrite, if set, is told the name of each file just before it changes,
	// so that a snapshot can cover it even if it is ignored.
	BeforeWrite func(name string) error

	root   string
	hidden []string // the folder that is never read, as named and as resolved

	mu        sync.Mutex // held for the whole of a change
	history   []step
	forgetful bool // the history has lost its oldest steps
}

// Open returns the workspace at dir, which must be a folder that can be read.
func Open(dir string) (*Workspace, error) {
	root, err := filepath.Abs(dir)
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil {
		err = checkFolder(root)
	}
	if err != nil {
		return nil, fmt.Errorf("workspace %w", disk.Named(dir, err))
	}
	return &Workspace{root: root}, nil
}

func checkFolder(path string) error {
	// The trailing slash makes anything but a folder fail at once, a pipe included.
	folder, err := os.Open(path + "/")
	if err != nil {
		return err
	}
	return folder.Close()
}

// Root returns the workspace's absolute path, free of symbolic links.
func (w *Workspace) Root() string { return w.root }

// Files lists the files that are not ignored.
func (w *Workspace) Files(ctx context.Context) (listing.Listing, error) {
	return listing.Files(ctx, w.root)
}
