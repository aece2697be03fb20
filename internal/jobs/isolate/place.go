// Package isolate gives a job a place of its own to run in: a scratch folder,
// a checkout without history, and a process or container that ends with it.
package isolate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"twa/internal/host/disk"
	"twa/internal/host/snapshot"
)

const folderPrefix = "twa-job-"

// Place is a workspace and the way in which commands run there. It is plain
// data, so that a job can be taken up by another process.
type Place struct {
	// Dir is the workspace on this machine.
	Dir string `json:"dir"`
	// Env holds variables for every command, as NAME=value. None may be secret.
	Env []string `json:"env,omitempty"`
	// Container is nil if commands run on this machine.
	Container *Container `json:"container,omitempty"`
}

// New makes an empty workspace with the given name in a new temporary folder.
func New(name string) (Place, error) {
	root, err := os.MkdirTemp("", fmt.Sprintf("%s%d-", folderPrefix, os.Getpid()))
	if err == nil {
		root, err = filepath.EvalSymlinks(root)
	}
	if err == nil {
		root, err = filepath.Abs(root)
	}
	if err != nil {
		return Place{}, err
	}
	p := Place{Dir: filepath.Join(root, name)}
	return p, errors.Join(os.Mkdir(p.Dir, 0o755), os.Mkdir(p.Aside(), 0o755))
}

// Aside names a path that commands can reach but that is no part of the workspace.
func (p Place) Aside(names ...string) string {
	return filepath.Join(filepath.Dir(p.Dir), ".aside", filepath.Join(names...))
}

// Workspace is the path of the workspace as commands see it.
func (p Place) Workspace() string {
	if p.Container != nil {
		return cmp.Or(p.Container.Dir, Testbed)
	}
	return p.Dir
}

// Private names a path that goes with the workspace and that no container is shown.
func (p Place) Private(name string) string {
	return filepath.Join(filepath.Dir(p.Dir), ".private", name)
}

// Snapshots is the store that tells what a job has changed in the workspace.
func (p Place) Snapshots() *snapshot.Store { return snapshot.NewStore(p.Private("snapshots"), p.Dir) }

// Remove deletes the workspace and what lies aside.
func (p Place) Remove() error {
	root := filepath.Dir(p.Dir)
	if !strings.HasPrefix(filepath.Base(root), folderPrefix) {
		return errors.New(root + " is not a job's folder")
	}
	return disk.RemoveTree(root)
}

// Discard is Remove for when a folder left in the temporary directory should spoil no result.
func (p Place) Discard() { _ = p.Remove() }

// Sweep removes the places that a process left when it was killed, but for those to keep.
func Sweep(pid int, keep []Place) (err error) {
	if pid <= 0 || !errors.Is(syscall.Kill(pid, 0), syscall.ESRCH) {
		return nil
	}
	names, _ := fs.Glob(os.DirFS(os.TempDir()), fmt.Sprintf("%s%d-*", folderPrefix, pid)) // the pattern is sound
	for _, name := range names {
		if !slices.ContainsFunc(keep, func(p Place) bool { return filepath.Base(filepath.Dir(p.Dir)) == name }) {
			err = errors.Join(err, Place{Dir: filepath.Join(os.TempDir(), name, "any")}.Remove())
		}
	}
	return err
}
