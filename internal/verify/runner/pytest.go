package runner

import (
	_ "embed"
	"encoding/json"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/verify/testlog"
)

//go:embed twa_pytest.py
var pytestPlugin []byte

type pytest struct {
	python
	start string
	own   ownCall
}

func newPytest(py python, start string, unusual []string) Runner {
	py.tests = lists.Distinct(append(py.tests, unusual...))
	return pytest{py, start, py.ownCallOf("pytest")}
}

func (m module) pytestConfig() string {
	return strings.Join(collect([]string{
		"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini",
	}, m.file), "\n")
}

var (
	pythonFilesSetting = lazy.Regexp(`(?m)^python_files *=.*(?:\n[ \t"'].*)*`)
	filePattern        = lazy.Regexp(`[\w*/?-]+\.py`)
)

// unusualPytestFiles returns the files that hold tests by the project's
// settings, whatever their names say: doctests, and those that python_files matches.
func (py python) unusualPytestFiles() []string {
	config := py.pytestConfig()
	doctests := strings.Contains(config, "--doctest-modules")
	if !doctests && !strings.Contains(config, "python_files") {
		return nil
	}
	patterns := filePattern().FindAllString(pythonFilesSetting().FindString(config), -1)
	return lists.Keep(py.Files, func(file string) bool {
		if !hasEnding(file, ".py") || innermost(file, py.projects) != py.dir || index.RoleOf(file) > index.Test {
			return false
		}
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			matches, _ := path.Match(pattern, path.Base(file))
			matchesPath, _ := path.Match(pattern, py.local(file))
			return (matches || matchesPath) && path.Base(file) != "__init__.py" && path.Base(file) != "conftest.py"
		}) || doctests && strings.Contains(py.read(file), ">>> ")
	})
}

func (r pytest) Usage() string { return r.usage(r.own.prefix()+r.start, r.start == "pytest") }

// Probe loads the plugins, settings and conftest files, and collects nothing: that is status 5.
func (r pytest) Probe() string {
	const fewFiles = 12
	if len(r.tests) <= fewFiles && !r.mayLackSomething() {
		return ""
	}
	return r.Usage() + " -p no:cacheprovider --collect-only --ignore-glob='*' || [ $? = 5 ]"
}

// Command overrides the settings that would end a run early, shuffle it, or fail a part of the suite.
func (r pytest) Command(job Job) (string, error) {
	args := append(r.ownArgs(), "-p", "twa_pytest", "-p", "no:randomly", "-q", "--tb=short", "--maxfail=0", "--continue-on-collection-errors")
	if r.installed(r.interpreter, "pytest_cov") && pytestCoverage().MatchString(r.pytestConfig()) {
		args = append(args, "--no-cov")
	}
	text, err := r.script(job, words(r.own.prefix()+r.start, args...))
	return text, errors.Join(err, r.writeSelection(job), os.WriteFile(filepath.Join(job.Dir, "twa_pytest.py"), pytestPlugin, 0o600))
}

// ownArgs returns the project's own arguments, less coverage and any that need a plugin which only tox installs.
func (r pytest) ownArgs() (args []string) {
	for i, arg := range r.own.args {
		previous := r.own.args[max(i-1, 0)]
		takesValue := slices.Contains([]string{"-m", "-k", "-c", "-W", "--ignore", "--deselect", "--ds"}, previous)
		isPath := !strings.HasPrefix(previous, "--cov") && arg != "" && filepath.IsLocal(arg) && r.has(path.Join(r.dir, arg))
		if option, _, _ := strings.Cut(arg, "="); takesValue || isPath || builtInOption().MatchString(option) &&
			!slices.Contains([]string{"--tb", "--color", "--durations", "--maxfail", "--capture", "--import-mode"}, arg) {
			args = append(args, arg)
		}
	}
	return args
}

func (r pytest) writeSelection(job Job) error {
	inCopy := func(file string) string { return filepath.Join(job.Root, file) }
	var folders []string
	for _, file := range job.Units {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			folders = append(folders, dir)
		}
	}
	foreign := lists.Keep(r.projects, func(dir string) bool {
		return dir != r.dir && subpath.Within(dir, r.dir) && slices.ContainsFunc(r.Files, func(file string) bool {
			return subpath.Within(file, dir) && isTestFile(file, ".py")
		})
	})
	data, err := json.Marshal(map[string][]string{
		"files":   collect(job.Units, inCopy),
		"folders": collect(append(folders, "."), inCopy),
		"foreign": collect(foreign, inCopy),
		"tests":   collect(job.Tests, func(id testlog.ID) string { return inCopy(id.Suite) + "::" + id.Name }),
	})
	return errors.Join(err, os.WriteFile(filepath.Join(job.Dir, "pytest.selection"), data, 0o600))
}

func (r pytest) Read(job Job, _ Output) Report {
	statuses := map[string]testlog.Status{"passed": testlog.Passed, "failed": testlog.Failed, "skipped": testlog.Skipped}
	data, _ := os.ReadFile(filepath.Join(job.Dir, "pytest.report")) // there is none if pytest did not start
	log := testlog.Log{Aborted: true}
	for line := range strings.Lines(string(data)) {
		var entry struct{ File, Name, Outcome, Case string }
		if json.Unmarshal([]byte(line), &entry) != nil {
			continue // the last line of a process that was killed
		}
		log.Aborted = log.Aborted && entry.Outcome != "finished"
		if status, ok := statuses[entry.Outcome]; ok {
			file, _ := subpath.Rel(job.Root, entry.File)
			id := testlog.ID{Suite: file, Name: entry.Name}
			log.Add(testlog.Test{ID: id, Status: status, FailedCases: lists.Distinct([]string{entry.Case})})
		}
	}
	return r.report(job, log)
}

// Plain overrides the settings that would hide a test's outcome from the text.
func (r pytest) Plain(files []string) (command, logFormat string) {
	if files = r.among(files); len(files) == 0 {
		return "", ""
	}
	command = r.Usage() + " --verbosity=1 -rA --tb=short --maxfail=0 --continue-on-collection-errors --rootdir=. -p no:cacheprovider"
	if pytestCoverage().MatchString(r.pytestConfig()) {
		command += " --no-cov"
	}
	return words(command, files...), "pytest"
}

// pytestCoverage matches --cov in addopts or its continuation lines.
var pytestCoverage = lazy.Regexp(`addopts *=(?:(?:.*\n[ \t"'])*.*[\s"'])?--cov\b`)
