package runner

import (
	"cmp"
	goversion "go/version"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/text/script"
)

// interpreter is an installed Python.
type interpreter struct {
	command string // as the shell is to spell it
	file    string
}

// virtualEnv returns the project's own environment, else the active one.
func (p Project) virtualEnv() string {
	for _, dir := range []string{filepath.Join(p.Root, ".venv"), filepath.Join(p.Root, "venv"), p.Getenv("VIRTUAL_ENV")} {
		if dir != "" && executable(filepath.Join(dir, "bin", "python")) {
			return dir
		}
	}
	return ""
}

// interpreters returns the Pythons that may be the project's, likeliest first.
func (p Project) interpreters() []interpreter {
	if env := p.virtualEnv(); env != "" {
		file := filepath.Join(env, "bin", "python")
		if file == p.program("python") {
			return []interpreter{{"python", file}}
		}
		return []interpreter{{script.Quote(file), file}}
	}
	var found []interpreter
	for _, name := range []string{"python", "python3"} {
		if file := p.behindShim(p.program(name)); file != "" {
			found = append(found, interpreter{name, file})
		}
	}
	return found
}

// behindShim returns the program that one of pyenv's shims would start. Asking
// pyenv takes longer than all the rest of twa's start.
func (p Project) behindShim(file string) string {
	shims := filepath.Dir(file)
	if filepath.Base(shims) != "shims" {
		return file
	}
	pyenv := filepath.Dir(shims)
	global, _ := os.ReadFile(filepath.Join(pyenv, "version"))
	chosen := cmp.Or(strings.ReplaceAll(p.Getenv("PYENV_VERSION"), ":", " "), p.read(".python-version"), string(global))
	for version := range strings.FieldsSeq(chosen) {
		for _, folder := range []string{version, version + ".*"} {
			if matches, _ := filepath.Glob(filepath.Join(pyenv, "versions", folder, "bin", filepath.Base(file))); len(matches) > 0 {
				return slices.MaxFunc(matches, byPyenvVersion)
			}
		}
	}
	return file
}

// byPyenvVersion orders programs in versions/VERSION/bin, with 3.12.10 after 3.12.9.
// Python numbers its releases as Go does.
func byPyenvVersion(a, b string) int {
	release := func(program string) string { return "go" + filepath.Base(filepath.Dir(filepath.Dir(program))) }
	return goversion.Compare(release(a), release(b))
}

// installed reports whether an interpreter's search path holds a module.
func (p Project) installed(py interpreter, name string) bool {
	return slices.ContainsFunc(p.searchPath(py), func(dir string) bool {
		if !filepath.IsAbs(dir) {
			dir = filepath.Join(p.Root, dir)
		}
		return exists(dir, name+"/__init__.py") || exists(dir, name+".py")
	})
}

// searchPath returns the folders in which an interpreter finds modules other than its own.
func (p Project) searchPath(py interpreter) []string {
	dirs := append(filepath.SplitList(p.Getenv("PYTHONPATH")), ".", "src")
	prefix, version := filepath.Dir(filepath.Dir(py.file)), "python3*"
	if resolved, err := filepath.EvalSymlinks(py.file); err == nil && !exists(prefix, "pyvenv.cfg") {
		prefix = filepath.Dir(filepath.Dir(resolved))
		if base := filepath.Base(resolved); strings.HasPrefix(base, "python3.") {
			version = base
		}
		dirs = append(dirs, filepath.Join(p.Getenv("HOME"), ".local/lib", version, "site-packages"))
	}
	for _, lib := range []string{"lib/" + version, "local/lib/" + version, "lib/python3"} {
		matches, _ := filepath.Glob(filepath.Join(prefix, lib, "*-packages"))
		dirs = append(dirs, matches...)
	}
	return dirs
}

// SearchPathCommand returns a command that prints the module search path of the
// project's Python, one folder to a line. It is empty if there is no Python.
func (p Project) SearchPathCommand() string {
	interpreters := p.interpreters()
	if len(interpreters) == 0 {
		return ""
	}
	return words(interpreters[0].command, "-c", `import sys; print("\n".join(sys.path))`)
}
