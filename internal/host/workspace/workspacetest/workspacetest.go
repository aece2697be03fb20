// Package workspacetest helps tests to set up files and to compare them.
package workspacetest

import (
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"twa/internal/host/disk"
)

// Main runs a package's tests with git free of the settings of whoever runs them.
func Main(m *testing.M) {
	os.Setenv("GIT_CONFIG_GLOBAL", os.DevNull)
	os.Setenv("GIT_CONFIG_NOSYSTEM", "1")
	os.Setenv("XDG_CONFIG_HOME", os.DevNull)
	m.Run()
}

// Sh runs a shell script in dir, as a command of the model or of the user would.
func Sh(t testing.TB, dir, script string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v\n%s", script, err, out)
	}
}

// Tree is every file and link under a folder, with its mode and bytes.
type Tree map[string]string

// ReadTree reads dir, less any .git below it.
func ReadTree(t testing.TB, dir string) Tree {
	t.Helper()
	tree := Tree{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && entry.Name() == ".git" && path != dir:
			return fs.SkipDir
		case entry.IsDir():
			return nil
		}
		state, err := disk.Load(path, 1<<30)
		tree[path[len(dir)+1:]] = fmt.Sprintf("%v %q", state.Mode, state.Data)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// Check fails the test unless dir holds exactly this tree.
func (want Tree) Check(t testing.TB, dir string) {
	t.Helper()
	got := ReadTree(t, dir)
	names := maps.Clone(got)
	maps.Copy(names, want)
	for name := range names {
		if got[name] != want[name] {
			t.Errorf("%q is [%.200s], want [%.200s]", name, got[name], want[name])
		}
	}
}
