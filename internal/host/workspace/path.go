package workspace

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"twa/internal/base/subpath"
	"twa/internal/host/disk"
)

// Reasons why a path cannot be written.
var (
	ErrOutside = errors.New("is outside the workspace")
	ErrGitDir  = errors.New("is git's own data; use a git command")
)

// Abs returns the absolute form of a path that the model or the user gave.
func (w *Workspace) Abs(path string) string {
	if path != "~" { // which may be a file's name
		path = disk.ExpandHome(path)
	}
	if !filepath.IsAbs(path) {
		return filepath.Join(w.root, path)
	}
	if rest, ok := subpath.Rel(disk.Testbed, path); ok && disk.TestbedIsAlias() {
		return filepath.Join(w.root, rest)
	}
	return filepath.Clean(path)
}

// Name returns the form in which to show a path: relative to the root if it is
// inside the workspace, else absolute.
func (w *Workspace) Name(path string) string {
	abs := w.Abs(path)
	if name, ok := subpath.Rel(w.root, abs); ok {
		return name
	}
	// The root may be known by another name, as /tmp is on macOS.
	if resolved, err := resolve(abs); err == nil {
		if name, ok := subpath.Rel(w.root, resolved); ok {
			return name
		}
	}
	return abs
}

// place is a path that may be written.
type place struct {
	abs  string // no folder on the way is a link
	name string // relative to the root
}

// target returns the place that a write to path reaches, through every link.
func (w *Workspace) target(path string) (place, error) {
	abs, err := resolve(w.Abs(path))
	if err != nil {
		return place{}, err
	}
	return w.confine(abs)
}

// entry returns the place of path itself, even if it is a link.
func (w *Workspace) entry(path string) (place, error) {
	abs := w.Abs(path)
	dir, err := resolve(filepath.Dir(abs))
	if err != nil {
		return place{}, err
	}
	return w.confine(filepath.Join(dir, filepath.Base(abs)))
}

func (w *Workspace) confine(abs string) (place, error) {
	name, ok := subpath.Rel(w.root, abs)
	if !ok {
		return place{}, ErrOutside
	}
	for part := range strings.SplitSeq(name, "/") {
		if strings.EqualFold(part, ".git") {
			return place{}, ErrGitDir
		}
	}
	return place{abs, name}, nil
}

// resolve follows every link in an absolute path. Unlike filepath.EvalSymlinks
// it also answers for a path, or a link's target, that does not exist yet.
func resolve(path string) (string, error) { return resolveFrom("/", path) }

// resolveFrom resolves a path that starts at a folder which is free of links.
func resolveFrom(resolved, path string) (string, error) {
	const maxLinks = 40
	rest := strings.Split(path, "/")
	for links := 0; len(rest) > 0; {
		next := filepath.Join(resolved, rest[0])
		rest = rest[1:]
		target, err := os.Readlink(next)
		if errors.Is(err, syscall.EINVAL) && !strings.Contains(next, "\x00") || disk.IsAbsent(err) {
			resolved = next
			continue
		}
		if err != nil {
			return "", err
		}
		if links++; links > maxLinks {
			return "", syscall.ELOOP
		}
		if filepath.IsAbs(target) {
			resolved = "/"
		}
		rest = append(strings.Split(target, "/"), rest...)
	}
	return resolved, nil
}
