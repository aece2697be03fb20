package disk

import (
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// RemoveTree is os.RemoveAll, also for folders that forbid deleting their
// files, as tests and Go's module cache leave them.
func RemoveTree(root string) error {
	if os.RemoveAll(root) == nil {
		return nil
	}
	_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700) // if this fails, so does the removal
		}
		return nil
	})
	return os.RemoveAll(root)
}

// RemoveOlder removes what has lain unchanged in a folder for longer than age. What it cannot remove waits for the next time.
func RemoveOlder(dir string, age time.Duration) {
	entries, _ := os.ReadDir(dir) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > age {
			_ = RemoveTree(filepath.Join(dir, entry.Name()))
		}
	}
}
