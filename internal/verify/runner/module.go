package runner

import (
	"path"
	"strings"

	"twa/internal/base/subpath"
	"twa/internal/text/script"
)

// Module is a folder with tests of its own.
type Module struct {
	Dir string
	// Endings are those of the source files of its language.
	Endings []string
}

// Speaks reports whether a file is in the module's language, wherever it lies.
func (m Module) Speaks(file string) bool { return hasEnding(file, m.Endings...) }

// Owns reports whether a file is the module's own code.
func (m Module) Owns(file string) bool { return m.Speaks(file) && subpath.Within(file, m.Dir) }

// module is a folder with a manifest of its own, in which its commands run.
type module struct {
	Project
	dir string
}

// in makes a command start in the module's folder.
func (m module) in(command string) string {
	if m.dir == "." {
		return command
	}
	return "cd " + script.Quote(m.dir) + " && " + command
}

// local returns the path of a file as seen from the module's folder.
func (m module) local(file string) string {
	if subpath.Within(m.dir, file) {
		return "."
	}
	return strings.TrimPrefix(file, m.dir+"/")
}

// file returns the text of one of the module's files.
func (m module) file(name string) string { return m.read(path.Join(m.dir, name)) }

// nested reports whether a folder above the module has the given manifest.
func (m module) nested(manifest string) bool {
	for dir := m.dir; dir != "."; {
		if dir = path.Dir(dir); m.has(path.Join(dir, manifest)) {
			return true
		}
	}
	return false
}

// innermost returns the deepest of dirs that holds a file, or nothing.
func innermost(file string, dirs []string) (found string) {
	for _, dir := range dirs {
		if subpath.Within(file, dir) && (found == "" || subpath.Within(dir, found)) {
			found = dir
		}
	}
	return found
}
