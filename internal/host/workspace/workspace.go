// Package workspace is the only way to the user's files. Reads may leave the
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
	"twa/internal/host/snapshot"
	"twa/internal/text/secret"
)

// Options are what a workspace needs to be written in. All are optional.
type Options struct {
	// Approve is shown each change before it is made. An error stops the change
	// and reaches the caller as it is.
	Approve func(context.Context, disk.Change) error

	// SnapshotDir is where snapshots are kept. BeginTurn needs it.
	SnapshotDir string
	// OwnPaths are twa's own files and folders, which snapshots leave out.
	OwnPaths []string
	// Secrets are kept out of the commits that the model's commands make.
	Secrets *secret.Masker
}

// Workspace is a folder that twa works in. It is safe for concurrent use.
type Workspace struct {
	approve   func(context.Context, disk.Change) error
	snapshots *snapshot.Store
	secrets   *secret.Masker
	turn      turnState

	root   string
	hidden []string // the folder that is never read, as named and as resolved

	mu        sync.Mutex // held for the whole of a change
	history   []step
	forgetful bool // the history has lost its oldest steps
}

// Open returns the workspace at dir, which must be a folder that can be read.
func Open(dir string) (*Workspace, error) { return OpenWith(dir, Options{}) }

// OpenWith is Open with options.
func OpenWith(dir string, options Options) (*Workspace, error) {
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
	w := &Workspace{root: root, approve: options.Approve, secrets: options.Secrets}
	if options.SnapshotDir != "" {
		w.snapshots = snapshot.NewStore(options.SnapshotDir, root, options.OwnPaths...)
	}
	return w, nil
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
