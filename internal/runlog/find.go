package runlog

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lists"
)

const suffix = ".jsonl"

// Folder holds logs, each named after its id.
type Folder string

// Path is where the log with this id is kept.
func (f Folder) Path(id string) string { return filepath.Join(string(f), id+suffix) }

// IDOf is the id of the log at path.
func IDOf(path string) string { return strings.TrimSuffix(filepath.Base(path), suffix) }

// List returns the logs' paths, the last written first, since a resumed run keeps its id.
func (f Folder) List() []string {
	entries, _ := os.ReadDir(string(f)) // there may be none yet
	var paths []string
	written := map[string]time.Time{}
	for _, entry := range slices.Backward(entries) {
		if info, err := entry.Info(); err == nil && info.Mode().IsRegular() && strings.HasSuffix(entry.Name(), suffix) {
			path := filepath.Join(string(f), entry.Name())
			paths, written[path] = append(paths, path), info.ModTime()
		}
	}
	slices.SortStableFunc(paths, func(a, b string) int { return written[b].Compare(written[a]) })
	return paths
}

// Find returns the logs that a name stands for, oldest first: the one with that
// id, else all with that run id, else the only one whose id holds it.
func (f Folder) Find(name string) ([]string, error) {
	paths, id := f.List(), IDOf(name)
	if slices.Contains(paths, f.Path(id)) {
		return []string{f.Path(id)}, nil
	}
	slices.Sort(paths)
	if found := lists.Keep(paths, func(path string) bool { return hasRunID(path, name) }); len(found) > 0 {
		return found, nil
	}
	paths = slices.DeleteFunc(paths, func(path string) bool { return !strings.Contains(IDOf(path), id) })
	switch len(paths) {
	case 0:
		return nil, fmt.Errorf("no run has the id %q; `twa runs` lists them", name)
	case 1:
		return paths, nil
	default:
		return nil, ambiguous(name, paths)
	}
}

// FindOne is Find for a caller that can use only one log.
func (f Folder) FindOne(name string) (string, error) {
	paths, err := f.Find(name)
	if err != nil {
		return "", err
	}
	if len(paths) > 1 {
		return "", ambiguous(name, paths)
	}
	return paths[0], nil
}

func ambiguous(name string, paths []string) error {
	return fmt.Errorf("%q fits %d runs, such as %s and %s", name, len(paths), IDOf(paths[0]), IDOf(paths[len(paths)-1]))
}

func hasRunID(path, id string) bool {
	for event := range ReadFile(path) {
		return event.Start != nil && event.Start.RunID == id
	}
	return false
}
