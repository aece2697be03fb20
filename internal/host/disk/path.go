package disk

import (
	"os"
	"path/filepath"
	"strings"
	"syscall"
)

// WithoutLinks makes path absolute and follows the links in as much of it as exists.
func WithoutLinks(path string) string {
	path, _ = filepath.Abs(path)
	// Resolving looks at every part of a path, so one look first is cheaper for the many that are absent.
	if _, err := os.Lstat(path); err == nil {
		if resolved, err := filepath.EvalSymlinks(path); err == nil {
			return resolved
		}
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(WithoutLinks(parent), filepath.Base(path))
	}
	return path
}

// ExpandHome puts the home folder in the place of a leading ~, as a shell would.
func ExpandHome(path string) string {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(path+"/", "~/") {
		return home + path[1:]
	}
	return path
}

// Exists reports whether a path names anything, be it a link that leads nowhere.
func Exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

// ExistingParent returns the nearest existing path above path.
func ExistingParent(path string) string {
	for {
		path = filepath.Dir(path)
		if _, err := os.Lstat(path); !IsAbsent(err) {
			return path
		}
	}
}

// RemoveEmptyParents removes the empty folders between path and keep, which is above it.
func RemoveEmptyParents(path, keep string) {
	for dir := filepath.Dir(path); len(dir) > len(keep) && syscall.Rmdir(dir) == nil; {
		dir = filepath.Dir(dir)
	}
}

// Testbed is where benchmark images keep the repository. Models that were trained
// there use the path everywhere, so it stands for the workspace unless it exists.
const Testbed = "/testbed"

// TestbedIsAlias reports whether Testbed stands for the workspace on this machine.
func TestbedIsAlias() bool {
	_, err := os.Lstat(Testbed)
	return err != nil
}
