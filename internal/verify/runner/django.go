package runner

import (
	"strings"

	"twa/internal/base/lists"
)

// newDjango returns the runner of Django's own test suite. Its worker processes
// cannot report a failure unless tblib is installed, so it gets only one.
func newDjango(py python) Runner {
	// runtests.py leaves out the same folders when it chooses the tests itself, on SQLite.
	py.tests = lists.Keep(py.tests, func(file string) bool {
		folder, isTest := strings.CutPrefix(py.local(file), "tests/")
		return isTest && !lists.AnyIn("/"+folder, []string{"/gis_tests/", "/test_runner_apps/", "/import_error_package/"}) &&
			strings.Contains(folder, "/")
	})
	start := py.command + " tests/runtests.py --parallel=1"
	return unittest{python: py, start: start, options: " -v2 --noinput", probe: start + " --help", base: "tests/"}
}

// newManage returns the runner of a site that is built on Django.
func newManage(py python) Runner {
	manage := py.ownCallOf("manage.py", "test").prefix() + py.command + " manage.py"
	return unittest{python: py, start: manage + " test", options: " -v2 --noinput", probe: manage + " check"}
}
