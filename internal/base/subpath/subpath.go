// Package subpath tells whether a path lies in a folder. It goes by the names
// alone: a caller that must not be misled by links resolves them first.
package subpath

import (
	"path/filepath"
	"slices"
	"strings"
)

// Within reports whether path is dir or lies beneath it. Both must be clean and
// start from the same place. The folder "." holds every path.
func Within(path, dir string) bool {
	rest, ok := strings.CutPrefix(path, dir)
	return dir == "." || ok && (rest == "" || rest[0] == '/' || dir == "/")
}

// WithinAny reports whether path is within one of dirs.
func WithinAny(path string, dirs []string) bool {
	return slices.ContainsFunc(dirs, func(dir string) bool { return Within(path, dir) })
}

// Rel returns the name of path as seen from dir, and whether it is within dir.
// Neither needs to be clean.
func Rel(dir, path string) (string, bool) {
	name, err := filepath.Rel(dir, path)
	return name, err == nil && filepath.IsLocal(name)
}
