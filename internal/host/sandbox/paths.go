package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/host/derived"
	"twa/internal/host/disk"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// present returns the paths that exist and have not been swapped for links.
func present(paths []string) []string {
	return slices.DeleteFunc(slices.Clone(paths), func(path string) bool {
		resolved, err := filepath.EvalSymlinks(path)
		return err != nil || resolved != path
	})
}

// outermost resolves paths and drops those that lie within another.
func outermost(paths []string) []string {
	var resolved, kept []string
	for _, path := range paths {
		resolved = append(resolved, disk.WithoutLinks(path))
	}
	slices.Sort(resolved)
	for _, path := range resolved {
		if !subpath.WithinAny(path, kept) {
			kept = append(kept, path)
		}
	}
	return kept
}

// hiddenPaths adds the targets of links to files, since dotfile managers keep the
// real .env elsewhere.
func hiddenPaths(hide []string) []string {
	paths := slices.Clone(hide)
	for _, dir := range hide {
		entries, _ := os.ReadDir(dir)
		for _, entry := range entries {
			if path := filepath.Join(dir, entry.Name()); entry.Name() == ".env" || filepath.Ext(path) == ".yaml" {
				paths = append(paths, path)
			}
		}
	}
	return outermost(paths)
}

// gitDirs returns the git directory of the repository that holds dir and, for a
// linked worktree, the one that it shares.
func gitDirs(dir string) []string {
	for dir = disk.WithoutLinks(dir); !exists(filepath.Join(dir, ".git")); dir = filepath.Dir(dir) {
		if dir == filepath.Dir(dir) {
			return nil
		}
	}
	own := filepath.Join(dir, ".git")
	if !isDir(own) {
		own = pointer(own, "gitdir:")
	}
	dirs := []string{own, pointer(filepath.Join(own, "commondir"), "")}
	// A pointer is the repository's own text, and must not open up any other folder.
	return slices.DeleteFunc(dirs, func(dir string) bool { return dir == "" || !exists(filepath.Join(dir, "HEAD")) })
}

// pointer reads a file that holds a path after a prefix.
func pointer(file, prefix string) string {
	state, err := disk.Load(disk.WithoutLinks(file), 1<<20)
	if err != nil || !state.Exists {
		return ""
	}
	path := strings.TrimSpace(strings.TrimPrefix(state.Data, prefix))
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(file), path)
}

// pythonEnvironments returns the environments that are active or on PATH.
func pythonEnvironments() []string {
	var found []string
	for _, bin := range append(filepath.SplitList(os.Getenv("PATH")), filepath.Join(os.Getenv("VIRTUAL_ENV"), "bin")) {
		if root := filepath.Dir(filepath.Clean(bin)); filepath.IsAbs(root) && derived.IsVirtualEnv(root, exists) {
			found = append(found, root)
		}
	}
	if conda := os.Getenv("CONDA_PREFIX"); conda != "" && isDir(filepath.Join(conda, "conda-meta")) {
		found = append(found, conda)
	}
	return found
}

func temporaryDirs() []string { return []string{os.TempDir(), "/tmp", "/var/tmp"} }
