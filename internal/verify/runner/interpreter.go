package runner

import (
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	goversion "go/version"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/host/git"
	"twa/internal/text/script"
)

// interpreter is an installed Python.
type interpreter struct {
	command string // as the shell is to spell it
	path    string
}

// virtualEnv returns the environment of the module or the nearest folder above
// it in its repository, else the active one, else one that Poetry or tox keeps for it.
func (m module) virtualEnv() string {
	own := filepath.Join(m.Root, m.dir)
	var dirs []string
	for dir, top := own, cmp.Or(git.Top(m.Root), m.Root); ; dir = filepath.Dir(dir) {
		if dirs = append(dirs, filepath.Join(dir, ".venv"), filepath.Join(dir, "venv")); dir == top {
			break
		}
	}
	dirs = append(dirs, m.Getenv("UV_PROJECT_ENVIRONMENT"), m.Getenv("VIRTUAL_ENV"))
	if m.has(path.Join(m.dir, "poetry.lock")) { // Poetry names an environment after its project's path
		sum := sha256.Sum256([]byte(own))
		cache := cmp.Or(m.Getenv("XDG_CACHE_HOME"), filepath.Join(m.Getenv("HOME"), ".cache"))
		matches, _ := filepath.Glob(filepath.Join(cache, "pypoetry/virtualenvs/*-"+base64.URLEncoding.EncodeToString(sum[:6])+"-py*"))
		dirs = append(dirs, matches...)
	}
	made, _ := filepath.Glob(filepath.Join(own, ".tox/py*"))
	for _, dir := range append(dirs, made...) {
		if filepath.IsAbs(dir) && executable(filepath.Join(dir, "bin", "python")) {
			return dir
		}
	}
	return ""
}

// interpreters returns the Pythons that may be the project's, likeliest first.
func (m module) interpreters() []interpreter {
	if env := m.virtualEnv(); env != "" {
		file := filepath.Join(env, "bin", "python")
		if file == m.program("python") {
			return []interpreter{{"python", file}}
		}
		return []interpreter{{script.Quote(file), file}}
	}
	var found []interpreter
	for _, name := range []string{"python", "python3"} {
		if file := m.behindShim(m.program(name)); file != "" {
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
	prefix, version := filepath.Dir(filepath.Dir(py.path)), "python3*"
	if resolved, err := filepath.EvalSymlinks(py.path); err == nil && !exists(prefix, "pyvenv.cfg") {
		prefix = filepath.Dir(filepath.Dir(resolved))
		if base := filepath.Base(resolved); strings.HasPrefix(base, "python3.") {
			version = base
		}
		dirs = append(dirs, filepath.Join(p.Getenv("HOME"), ".local/lib", version, "site-packages"))
	}
	for _, prefix := range lists.Distinct([]string{prefix, basePrefix(prefix)}) {
		for _, lib := range []string{"lib/" + version, "local/lib/" + version, "lib/python3"} {
			matches, _ := filepath.Glob(filepath.Join(prefix, lib, "*-packages"))
			dirs = append(dirs, matches...)
		}
	}
	return dirs
}

// basePrefix returns the Python whose packages a virtualenv sees as well as its own, if any.
func basePrefix(env string) string {
	data, _ := os.ReadFile(filepath.Join(env, "pyvenv.cfg"))
	settings := "[env]\n" + string(data)
	if home := iniValue(settings, "env", "home"); len(home) == 1 &&
		slices.Contains(iniValue(settings, "env", "include-system-site-packages"), "true") {
		return filepath.Dir(home[0])
	}
	return ""
}
