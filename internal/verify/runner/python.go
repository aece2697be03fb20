package runner

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/text/script"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// python is what the runners of a Python project share. A repository may hold
// several, each with its own settings and environment.
type python struct {
	module
	interpreter
	projects []string // the folders of all of them
	tests    []string
}

// pythonProjects returns the root, and the folders with a Python project's files.
func (p Project) pythonProjects() []string {
	return lists.Distinct(append([]string{"."}, p.foldersWith(
		"pyproject.toml", "setup.py", "setup.cfg", "pytest.ini", "tox.ini", "requirements.txt", "manage.py", "Pipfile",
	)...))
}

func (p Project) pythonRunners() (runners []Runner) {
	if !slices.ContainsFunc(p.Files, func(file string) bool { return hasEnding(file, ".py") }) {
		return nil
	}
	projects, tests := p.pythonProjects(), map[string][]string{}
	for _, file := range p.testFiles(".py") {
		dir := innermost(file, projects)
		tests[dir] = append(tests[dir], file)
	}
	for _, dir := range projects {
		if runner := (python{module: module{p, dir}, projects: projects, tests: tests[dir]}).runner(); runner != nil {
			runners = append(runners, runner)
		}
	}
	return runners
}

// runner returns the one that the project's tests are written for.
func (py python) runner() Runner {
	unusual := py.unusualPytestFiles()
	interpreters := py.interpreters()
	if len(py.tests)+len(unusual) == 0 || len(interpreters) == 0 {
		return nil
	}
	py.interpreter = interpreters[0]
	switch {
	case py.has(path.Join(py.dir, "tests/runtests.py")) && py.has(path.Join(py.dir, "django/__init__.py")):
		return newDjango(py)
	case py.has(path.Join(py.dir, "bin/test")) && py.has(path.Join(py.dir, "sympy/__init__.py")):
		return sympy{py}
	case strings.Contains(py.file("manage.py"), "django") && !py.usesPytestDjango():
		return newManage(py)
	}
	for _, candidate := range interpreters {
		if py.installed(candidate, "pytest") {
			py.interpreter = candidate
			return newPytest(py, py.command+" -m pytest", unusual)
		}
	}
	// The interpreter may be a wrapper, as asdf and mise make, which hides its packages.
	plain := newUnittest(py)
	if len(plain.leftOut)+len(unusual) > 0 && py.program("pytest") != "" && py.virtualEnv() == "" {
		return newPytest(py, "pytest", unusual)
	} else if len(plain.tests) > 0 {
		return plain
	}
	return nil
}

func (py python) usesPytestDjango() bool {
	settings := py.pytestConfig() + strings.Join(py.ownCallOf("pytest").args, " ")
	return lists.AnyIn(settings, []string{"DJANGO_SETTINGS_MODULE", "--ds"}) ||
		py.installed(py.interpreter, "pytest_django") && (py.Getenv("DJANGO_SETTINGS_MODULE") != "" || strings.Contains(py.conftests(), "django"))
}

func (py python) Module() Module { return Module{py.dir, []string{".py", ".pyi"}} }

func (py python) Units([]string) []string { return py.tests }

func (py python) UnitOf(file string) string {
	if slices.Contains(py.tests, file) || !py.has(file) && isTestFile(file, ".py") && innermost(file, py.projects) == py.dir {
		return file
	}
	return ""
}

// sourceFolder returns the folder from which a project's code is imported.
func (p Project) sourceFolder(project string) string {
	if src := path.Join(project, "src"); p.has(src) && !p.has(src+"/__init__.py") && !p.importsSrc(project) {
		return src
	}
	return project
}

// importsSrc reports whether a project's tests take src for a package. Making its
// contents importable too would let an import pass that fails for the user.
func (p Project) importsSrc(project string) bool {
	const sample = 10
	tests := lists.Keep(p.testFiles(".py"), func(file string) bool { return subpath.Within(file, project) })
	return slices.ContainsFunc(tests[:min(len(tests), sample)], func(file string) bool {
		return lists.AnyIn(p.read(file), []string{"from src.", "from src ", "import src."})
	})
}

// usage returns a command as a person would type it, with the project's code importable.
// The module's own folder needs naming only if the command does not start with python -m.
func (py python) usage(command string, withOwnFolder bool) string {
	dirs := []string{py.local(py.sourceFolder(py.dir))}
	if withOwnFolder {
		dirs = append([]string{"."}, dirs...)
	} else if dirs[0] == "." {
		dirs = nil
	}
	current := filepath.SplitList(py.Getenv("PYTHONPATH"))
	dirs = lists.Keep(dirs, func(dir string) bool { return !slices.Contains(current, filepath.Join(py.Root, py.dir, dir)) })
	if dirs = collect(dirs, func(dir string) string { return path.Join("$PWD", dir) }); len(dirs) > 0 {
		if len(current) > 0 {
			dirs = append(dirs, "$PYTHONPATH")
		}
		command = "PYTHONPATH=" + strings.Join(dirs, ":") + " " + command
	}
	return py.in(strings.Replace(command, filepath.Join(py.Root, py.dir)+"/", "", 1))
}

// prepare returns the lines that make a Python import the job's copy and no
// other, under the probe. first are the folders to search before the others.
func (py python) prepare(job Job, first ...string) (string, error) {
	dirs := first
	// An editable install may use an import hook. The search path overrules that.
	for _, file := range lists.Keep(job.Changed, func(file string) bool { return hasEnding(file, ".py") }) {
		if root := py.importRoot(file); path.Base(root) != "src" || !py.importsSrc(path.Dir(root)) {
			dirs = append(dirs, root)
		}
	}
	// The members of a workspace import each other, and the tests at the root may import any project.
	together := py.dir == "." || module{py.Project, "."}.configures("[tool.uv.workspace")
	for _, project := range py.projects {
		if source := py.sourceFolder(project); source != "." && together {
			dirs = append(dirs, source)
		}
	}
	dirs = collect(lists.Distinct(dirs), func(dir string) string { return filepath.Join(job.Root, dir) })
	// A copy is run several times, so its bytecode is worth keeping.
	lines := "export TWA_PROBE=" + script.Quote(job.Dir) + " PYTHONHASHSEED=${PYTHONHASHSEED:-0} PYTHONDONTWRITEBYTECODE=\n" +
		"export PYTHONPATH=" + script.Quote(strings.Join(append([]string{job.Dir}, dirs...), ":")) + "${PYTHONPATH:+:$PYTHONPATH}\n"
	if env := py.virtualEnv(); env != "" {
		lines += "export VIRTUAL_ENV=" + script.Quote(env) + " PATH=" + script.Quote(env+"/bin") + ":$PATH\n"
	}
	return lines, job.Python(job.Origins)
}

// script returns the whole of a job's script, given the command that runs its tests.
func (py python) script(job Job, command string) (string, error) {
	lines, err := py.prepare(job, py.dir, py.sourceFolder(py.dir))
	return lines + py.in(keepProbe(command)), err
}

// keepProbe keeps a command that sets the search path from dropping the probe.
func keepProbe(command string) string {
	return script.ExtendVariable(command, "PYTHONPATH", `:"$TWA_PROBE"`)
}

// importRoot returns the folder from which a source file is imported as part of a package, if it is.
func (p Project) importRoot(file string) (root string) {
	for dir := path.Dir(file); dir != "." && p.has(dir+"/__init__.py"); dir = path.Dir(dir) {
		root = path.Dir(dir)
	}
	return root
}

// report adds to a log what each test ran. Tests are named Class::function, with any case after that.
func (python) report(job Job, log testlog.Log) Report {
	outside, byName := job.ReadPython()
	report := Report{Log: log, ByTest: map[testlog.ID]coverage.Files{}}
	assigned := map[string]bool{}
	for _, test := range log.Tests {
		parts := strings.Split(pythonFunction(test.ID), "::")
		name := strings.Join(parts[max(len(parts)-2, 0):], ".")
		if files, ok := byName[name]; ok {
			report.ByTest[test.ID], assigned[name] = files, true
		}
	}
	rest := []coverage.Files{outside}
	for name, files := range byName {
		if !assigned[name] {
			rest = append(rest, files)
		}
	}
	report.Coverage = coverage.Merge(rest...)
	return report
}

// pythonFunction returns a test's name without its parameters or subtest.
func pythonFunction(id testlog.ID) string {
	if end := strings.IndexAny(id.Name, "[ "); end >= 0 {
		return id.Name[:end]
	}
	return id.Name
}

// among returns the project's test files among some paths, as seen from its folder.
func (py python) among(paths []string) []string {
	return collect(lists.Keep(py.tests, func(file string) bool { return subpath.WithinAny(file, paths) }), py.local)
}

// Python returns the words that start the project's Python, with its code importable.
func (p Project) Python() string {
	root := module{p, "."}
	py := python{module: root, interpreter: append(root.interpreters(), interpreter{command: "python3"})[0]}
	return py.usage(py.command, true)
}
