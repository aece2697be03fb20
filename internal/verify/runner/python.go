package runner

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/text/script"
)

// python is what the runners of a Python project share.
type python struct {
	module
	interpreter
	tests []string
}

// pythonRunner returns the runner that the project's Python tests are written for.
func (p Project) pythonRunner() Runner {
	tests := p.testFiles(".py")
	if len(tests) == 0 {
		return nil
	}
	interpreters := p.interpreters()
	if len(interpreters) == 0 {
		return nil
	}
	py := python{module{p, "."}, interpreters[0], tests}
	switch {
	case p.has("tests/runtests.py") && p.has("django/__init__.py"):
		return newDjango(py)
	case p.has("bin/test") && p.has("sympy/__init__.py"):
		return sympy{py}
	case strings.Contains(p.read("manage.py"), "django") && !strings.Contains(p.pytestConfig(), "DJANGO_SETTINGS_MODULE"):
		return newManage(py)
	}
	for _, candidate := range interpreters {
		if p.installed(candidate, "pytest") {
			py.interpreter = candidate
			return pytest{py, py.start() + " -m pytest"}
		}
	}
	if runner := newUnittest(py); runner != nil {
		return runner
	}
	if p.program("pytest") != "" && p.virtualEnv() == "" {
		return pytest{py, py.importPath(".") + "pytest"}
	}
	return nil
}

// start returns the words that start the interpreter with dirs importable.
func (py python) start(dirs ...string) string { return py.importPath(dirs...) + py.command }

// importPath returns the assignment, if one is needed, that makes dirs and the
// project's code importable. Without it tests would miss the code, or find an installed copy.
func (py python) importPath(dirs ...string) string {
	for _, project := range py.projects() {
		if src := path.Join(project, "src"); py.has(src) && !py.has(src+"/__init__.py") {
			dirs = append(dirs, src)
		} else if project != "." {
			dirs = append(dirs, project)
		}
	}
	current := filepath.SplitList(py.Getenv("PYTHONPATH"))
	dirs = lists.Keep(dirs, func(dir string) bool { return !slices.Contains(current, filepath.Join(py.Root, dir)) })
	if len(dirs) == 0 {
		return ""
	}
	// Tests that change folder and start another Python need absolute paths.
	assignment := "PYTHONPATH=" + strings.Join(collect(dirs, func(dir string) string { return path.Join("$PWD", script.Quote(dir)) }), ":")
	return assignment + inheritedPath + " "
}

const inheritedPath = "${PYTHONPATH:+:$PYTHONPATH}"

// projects returns the root, and the folders under it that are Python projects with tests of their own.
func (py python) projects() []string {
	dirs := collect(py.manifests("pyproject.toml", "setup.py"), path.Dir)
	return lists.Distinct(append([]string{"."}, lists.Keep(dirs, func(dir string) bool {
		return slices.ContainsFunc(py.tests, func(test string) bool { return subpath.Within(test, dir) })
	})...))
}

// shorten drops from a command what only a copy of the tree needs.
func (py python) shorten(command string) string {
	if py.Getenv("PYTHONPATH") == "" {
		command = strings.Replace(command, inheritedPath, "", 1)
	}
	return strings.Replace(command, py.Root+"/", "", 1)
}

func (py python) Owns(file string) bool { return py.owns(file, ".py", ".pyi", ".pyx") }

// files returns the test files of a scope, or says that it takes all of them.
func (py python) files(scope Scope) (files []string, all bool) {
	if slices.Contains(scope.Named, ".") || len(scope.Changed) > 0 && len(py.tests) <= smallSuite {
		return py.tests, true
	}
	files = lists.Keep(py.tests, func(file string) bool { return subpath.WithinAny(file, scope.Named) })
	return lists.Distinct(append(files, lists.Keep(scope.Related, func(file string) bool { return slices.Contains(py.tests, file) })...)), false
}

// job selects a scope for a command that takes test files, and without any runs them all.
func (py python) job(command string, scope Scope) (Job, bool) {
	files, all := py.files(scope)
	if all {
		return Job{Command: command}, true
	}
	return Job{Command: words(command, files...), Targets: files}, len(files) > 0
}

// Python returns the words that start the project's Python, with its code importable.
func (p Project) Python() string {
	interpreters := append(p.interpreters(), interpreter{command: "python3"})
	return python{module{p, "."}, interpreters[0], p.testFiles(".py")}.start(".")
}

// ImportRoot returns the folder from which a Python file is imported as part of
// a package, or nothing if it is in none.
func (p Project) ImportRoot(file string) string {
	root := ""
	for dir := path.Dir(file); dir != "." && p.has(dir+"/__init__.py"); dir = path.Dir(dir) {
		root = path.Dir(dir)
	}
	return root
}

// dotted returns the name by which a Python file is imported.
func dotted(file string) string { return strings.ReplaceAll(strings.TrimSuffix(file, ".py"), "/", ".") }
