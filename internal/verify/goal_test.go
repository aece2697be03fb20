package verify

import (
	"fmt"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/verify/runner"
)

func TestReadGoal(t *testing.T) {
	project := runner.Project{Files: []string{"src/calc.py", "tests/test_calc.py"}}
	project.Root = testenv.Dir(t, files{"src/calc.py": "", "tests/test_calc.py": ""})
	padding := strings.Repeat("It happens with every version that I tried. ", 10)
	for want, tasks := range map[string][]string{
		"tests [.] []": {
			"Fix the failing tests", "fix tests", "Please make all the tests pass.", "The tests are failing, fix them", "get the test suite green",
			"Fix the broken unit tests without touching them", "Implement slugify so that the tests pass", "pytest fails. Fix it.",
			"Fix the test failures", "make npm test pass", "Fix the failing tests, but don't skip or delete any", "make go test ./... pass",
			"Fix the failing tests\n\n" + padding, "Fix the tests. Don't touch tests/test_calc.py.", "Can you fix the failing parser tests?",
		},
		"tests [tests] []":                      {"Fix the failing tests in tests/", "The tests in tests don't pass"},
		"tests [tests/test_calc.py] []":         {"make `tests/test_calc.py` pass", "test_calc.py is failing", "Fix test_calc.py"},
		"tests [tests/test_calc.py] [test_add]": {"Fix tests/test_calc.py::test_add"},
		"tests [.] [TestSum]":                   {"TestSum fails"},
		"lint [src/calc.py] []":                 {"fix the lint errors in src/calc.py", "Make src/calc.py pass ruff."},
		"lint [.] []":                           {"Fix all ruff warnings", "make go vet happy", "Fix everything reported by the linter", "fix lint"},
		"tests lint [.] []":                     {"Fix the lint errors and the failing tests", "Fix the failing tests and lint errors"},
		"": {
			"Add a test for the parser", "Write a failing test for the overflow", "Fix the test runner's exit code", "Fix the lint command",
			"Rename add. Ignore the failing tests.", "Fix add. test_half fails too, but that is unrelated.", "Fix the latest release notes",
			"Crash on empty input\n" + padding + "\nThe failing test is below. Fix the tests.", "Delete the broken tests",
			"Report is wrong when a test fails\n" + padding, "Print a summary when a test fails", "Fix the bug in add and add a test",
			"Fix the bug in add. Don't fix the failing tests.",
		},
	} {
		for _, task := range tasks {
			g, got := readGoal(task, project), ""
			if g.tests {
				got += "tests "
			}
			if g.lint {
				got += "lint "
			}
			if got != "" {
				got += fmt.Sprint(g.paths, g.names)
			}
			if got != want {
				t.Errorf("%.60q is about %q, want %q", task, got, want)
			}
		}
	}
}
