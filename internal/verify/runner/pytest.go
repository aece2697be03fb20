package runner

import (
	"io"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/verify/testlog"
)

type pytest struct {
	python
	usage string
}

func (p Project) pytestConfig() string {
	return strings.Join(collect([]string{
		"pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini",
	}, p.read), "\n")
}

func (r pytest) Usage() string { return r.shorten(r.usage) }

// Probe loads the plugins, settings and conftest files, and collects nothing: that is status 5.
func (r pytest) Probe() string {
	if len(r.tests) <= smallSuite && !r.mayLackSomething() {
		return ""
	}
	return r.usage + " -p no:cacheprovider --collect-only --ignore-glob='*' || [ $? = 5 ]"
}

func (r pytest) Select(scope Scope) (Job, bool) { return r.job(r.run(), scope) }

// Retry selects by keyword, since one node id that is missing would stop the whole run.
func (r pytest) Retry(_ Job, tests []testlog.ID, root string) string {
	files := suitesIn(root, tests)
	if len(files) == 0 {
		return ""
	}
	if names := shortNames(tests); len(names) > 0 && len(names) <= 50 && !slices.ContainsFunc(names, isNodeID) {
		files = append(files, "-k", strings.Join(names, " or "))
	}
	return words(r.run(), files...)
}

func isNodeID(name string) bool { return strings.Contains(name, "::") }

// run overrides the settings that would hide a test's outcome or fail a partial run.
func (r pytest) run() string {
	command := r.usage + " -v -rfE --tb=short --maxfail=0 --continue-on-collection-errors --rootdir=. -p no:cacheprovider"
	config := r.pytestConfig()
	if pytestQuiet().MatchString(config) {
		command += " --verbosity=1"
	}
	if pytestCoverage().MatchString(config) {
		command += " --no-cov"
	}
	if pytestReordered().MatchString(config) {
		command = strings.Replace(command, "-rfE", "-rA", 1)
	}
	return command
}

var (
	pytestQuiet    = lazy.Regexp(addopts + `(?:-[lsvx]*q[lqsvx]*|--quiet)\b`)
	pytestCoverage = lazy.Regexp(addopts + `--cov\b`)
	// Workers and uncaptured output break up the progress lines, so the summary must list the passes.
	pytestReordered = lazy.Regexp(addopts + `(?:-n|--numprocesses|-[lqvx]*s[lqvx]*\b|--capture)|log_cli\b`)
)

// addopts matches that setting, with its continuation lines, up to the start of an option.
const addopts = `addopts *=(?:(?:.*\n[ \t"'])*.*[\s"'])?`

func (pytest) Parse(r io.Reader) testlog.Log { return testlog.Pytest(r) }

func (pytest) LogFormat() string { return "pytest" }
