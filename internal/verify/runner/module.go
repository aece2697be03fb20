package runner

import (
	"path"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/text/script"
)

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

// owns reports whether a file of the module is code with one of the endings, or data that such code may read.
func (m module) owns(file string, endings ...string) bool {
	return subpath.Within(file, m.dir) && (hasEnding(file, endings...) || isData(file))
}

// named returns those of the scope's named paths that overlap the module.
func (m module) named(scope Scope) []string {
	return lists.Keep(scope.Named, func(name string) bool { return subpath.Within(name, m.dir) || subpath.Within(m.dir, name) })
}

// nested reports whether a folder above the module has the given manifest.
func (m module) nested(manifest string) bool {
	for dir := m.dir; dir != "."; {
		if dir = path.Dir(dir); m.has(path.Join(dir, manifest)) {
			return true
		}
	}
	return false
}

// isData reports whether a file is neither code nor prose.
func isData(file string) bool {
	return index.RoleOf(path.Base(file)) == index.Other || hasEnding(file, ".snap")
}
