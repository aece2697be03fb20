package disk

import (
	"os"
	"path/filepath"
	"syscall"
)

// WithoutLinks makes path absolute and follows the links in as much of it as exists.
func WithoutLinks(path string) string {
	path, _ = filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(WithoutLinks(parent), filepath.Base(path))
	}
	return path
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
