package verify

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/host/disk"
)

// What a lender copies before it falls back on links.
const (
	maxCopiedFile    = 1 << 20
	maxCopiedBytes   = 256 << 20
	maxCopiedEntries = 20_000
)

// lender gives the old tree the ignored files that tests need, such as built
// extensions and installed packages. It copies where it can afford to, since a
// test would write through a link into the workspace.
type lender struct {
	from, to string
	entries  int
	bytes    int64
}

func (l *lender) lend(name string) error {
	source, target := filepath.Join(l.from, name), filepath.Join(l.to, name)
	info, err := os.Lstat(source)
	if err != nil || isDerived(name) {
		return nil //nolint:nilerr // a file that has gone since cannot be needed
	}
	if err := os.MkdirAll(filepath.Dir(target), 0o777); err != nil {
		return err
	}
	l.entries++
	switch {
	case info.Mode()&fs.ModeSymlink != 0:
		err = l.relink(source, target)
	case isInstalled(source) || l.entries > maxCopiedEntries || l.bytes > maxCopiedBytes || info.Size() > maxCopiedFile:
		err = os.Symlink(source, target)
	case info.IsDir():
		err = l.lendFolder(name)
	case info.Mode().IsRegular():
		l.bytes += info.Size()
		err = disk.CopyNew(source, target, info.Mode())
	}
	if errors.Is(err, fs.ErrExist) || errors.Is(err, fs.ErrPermission) {
		return nil
	}
	return err
}

func (l *lender) lendFolder(name string) error {
	entries, err := os.ReadDir(filepath.Join(l.from, name))
	if err != nil {
		return err
	}
	for _, entry := range entries {
		if err := l.lend(path.Join(name, entry.Name())); err != nil {
			return err
		}
	}
	return os.MkdirAll(filepath.Join(l.to, name), 0o777)
}

// relink copies a link. One that leads into the workspace, as those of npm
// workspaces do, then leads into the old tree.
func (l *lender) relink(source, target string) error {
	link, err := os.Readlink(source)
	if err != nil {
		return err
	}
	if !filepath.IsAbs(link) {
		link = filepath.Join(filepath.Dir(source), link)
	}
	if rest, ok := strings.CutPrefix(link, l.from+"/"); ok {
		link = filepath.Join(l.to, rest)
	}
	return os.Symlink(link, target)
}

// isDerived reports whether an ignored path is a cache that may hold the new code.
func isDerived(name string) bool {
	return slices.Contains([]string{"__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache", ".tox", ".nox", ".cache", ".vite", ".git", "target"}, path.Base(name))
}

// isInstalled reports whether a path is a virtual environment or one of npm's packages.
func isInstalled(source string) bool {
	if _, err := os.Stat(filepath.Join(source, "pyvenv.cfg")); err == nil {
		return true
	}
	parent := filepath.Dir(source)
	if strings.HasPrefix(filepath.Base(parent), "@") {
		parent = filepath.Dir(parent)
	}
	return filepath.Base(parent) == "node_modules" && !strings.HasPrefix(filepath.Base(source), "@")
}
