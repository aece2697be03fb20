package swebench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/lists"
	"twa/internal/base/testenv"
	"twa/internal/verify/testlog"
)

func TestARowOfSWEBenchPro(t *testing.T) {
	rows, skipped, err := Load(fileWith(t, `{"instance_id":"instance_a","repo":"o/r","base_commit":"c","dockerhub_tag":"o.r-a","repo_language":"go",
		"problem_statement":"\"It broke.\\nBadly.\"","requirements":"Keep \"x\".","interface":null,
		"fail_to_pass":"['a \"b\"', \"it's\", 'caf\\xe9 é \\\\ \\'']","pass_to_pass":"[]"}`))
	if err != nil || len(skipped) > 0 {
		t.Fatal(skipped, err)
	}
	in := rows[0]
	if want := (Names{`a "b"`, "it's", `café é \ '`}); !slices.Equal(in.FailToPass, want) {
		t.Errorf("the tests are %q", in.FailToPass)
	}
	recipes, _ := LoadRecipes("", "")
	task := NewTask(in, Options{Recipes: recipes})
	if image, dir := in.image(); task.Statement() != "It broke.\nBadly.\n\nRequirements:\nKeep \"x\"." || task.recipe.Log != "go" ||
		image != "jefzda/sweap-images:o.r-a" || dir != "/app" {
		t.Errorf("%q, %+v, in %s of %s", task.Statement(), task.recipe, dir, image)
	}
}

func TestACheckoutRunsTheTestsOfAnEvalScript(t *testing.T) {
	repo := testenv.Repo(t, map[string]string{"suite.sh": "echo '--- PASS: TestNew (0.01s)'\n"})
	in := Instance{
		ID: "x", Repo: "o/r", Commit: "HEAD", FailToPass: Names{"TestNew"}, LogParser: "parse_log_gotest",
		EvalScript: "exit 9\n: '" + startMark + "'\nbash /testbed/suite.sh\n: '" + endMark + "'\nexit 9\n",
	}
	recipes, _ := LoadRecipes("", "")
	if grade, err := NewTask(in, Options{Repos: repo, Recipes: recipes}).Grade(t.Context(), "", io.Discard); err != nil || !grade.Passed {
		t.Errorf("%+v, %v", grade, err)
	}
	own, _ := LoadRecipes("", fileWith(t, "o/r: {test: mine, log: cargo}"))
	if got := own.For(in); got.Test != "mine" || got.Log != "cargo" || got.EvalScript != "" {
		t.Errorf("the user's recipe became %+v", got)
	}
	in.LogParser = "parse_log_phpunit"
	if err := NewTask(in, Options{Repos: repo, Recipes: recipes}).Check(t.Context()); err == nil || !strings.Contains(err.Error(), "phpunit") {
		t.Error(err)
	}
}

func TestListedNamesAreFoundAsTheOfficialParsersSpellThem(t *testing.T) {
	const pytest = `=== test session starts ===
t.py::a[x y] PASSED
t.py::a[x z] SKIPPED
t.py::real FAILED
=== PASSES ===
PASSED inner.py::printed
PASSED t.py::real
=== short test summary info ===
PASSED t.py::a[x y]
PASSED t.py::path[/usr/lib/os.py]
PASSED t.py::click[MouseButton.LEFT]
PASSED t.py::spaces[a  b]
PASSED t.py::b[x y]
FAILED t.py::b[x z] - assert 0
`
	const unittest = "test_a (m.C.test_a) ... ok\ntest_b (m.C.test_b)\nSee (ticket) ... ok\ntest_c (m.C.test_c) ... FAIL\n"
	for _, c := range []struct {
		found outcomes
		want  map[string]bool
	}{
		{outcomesOf(testlog.Pytest(strings.NewReader(pytest)), pytest), map[string]bool{
			"t.py::a[x": true, "t.py::path[/os.py]": true, "t.py::click[1]": true, "t.py::spaces[a b]": true, "inner.py::printed": true,
			"[100%]": true, "t.py::b[x": false, "t.py::real": false, "t.py::absent": false,
		}},
		{outcomesOf(testlog.Unittest(strings.NewReader(unittest)), unittest), map[string]bool{
			"test_a (m.C)": true, "test_a (m.C.test_a)": true, "See (ticket)": true, "test_c (m.C.test_c)": false, "test_a (m.D.test_a)": false,
		}},
	} {
		for name, want := range c.want {
			if got := c.found.status(name); (got == testlog.Passed) != want {
				t.Errorf("%s has the status %d", name, got)
			}
		}
	}
}

// printedLog is what the instance's runner would print if its listed tests ran, and only the one named failing failed.
// It restores what the lists have lost of the names.
func printedLog(in Instance, format, failing string) string {
	var progressLines, passed, failed strings.Builder
	isTest := regexp.MustCompile(`^\w+ \(\w+\.[\w.]+\)$`)
	for i, name := range lists.Distinct(slices.Concat(in.FailToPass, in.PassToPass)) {
		verdict := func(good, bad string) string { return map[bool]string{false: good, true: bad}[name == failing] }
		switch {
		case format == "sympy":
			fmt.Fprintf(&passed, "%s %s\n", name, verdict("ok", "F"))
		case format == "django" && isTest.MatchString(name):
			fmt.Fprintf(&passed, "%s ... %s\n", name, verdict("ok", "FAIL"))
		case format == "django":
			fmt.Fprintf(&passed, "test_%d (app.tests.Documented)\n%s ... %s\n", i, name, verdict("ok", "FAIL"))
		case name == "[100%]":
			progressLines.WriteString("PASSED [100%]\n")
		default:
			full := name
			if strings.Count(name, "[") > strings.Count(name, "]") {
				full += " cut]"
			} else if in.Repo == "psf/requests" || in.Repo == "pylint-dev/pylint" {
				full = regexp.MustCompile(`\[(/[^/]+\])$`).ReplaceAllString(name, "[/testbed/lib$1")
			}
			fmt.Fprintf(&progressLines, "%s %s [ 50%%]\n", full, verdict("PASSED", "FAILED"))
			fmt.Fprintln(map[bool]io.Writer{false: &passed, true: &failed}[name == failing], verdict("PASSED", "FAILED"), full)
		}
	}
	if format != "pytest" {
		return passed.String()
	}
	return "=== test session starts ===\n" + progressLines.String() + "=== short test summary info ===\n" + passed.String() + failed.String()
}

func TestEveryRowIsGradedAsTheOfficialPackageGradesIt(t *testing.T) {
	python := os.Getenv("TWA_TEST_SWEBENCH_PYTHON")
	if python == "" {
		testenv.Skip(t, "TWA_TEST_SWEBENCH_PYTHON names no interpreter with the swebench package")
	}
	testenv.Program(t, "gzip")
	rows, err := exec.Command("gzip", "-dc", testenv.Data(t, "patches/instances.jsonl.gz")).Output()
	instances, skipped, loadErr := Load(fileWith(t, string(rows)))
	if err != nil || loadErr != nil || len(skipped) > 0 || len(instances) == 0 {
		t.Fatal(err, loadErr, skipped)
	}
	recipes, _ := LoadRecipes("", "")
	var runs bytes.Buffer
	var ours []string
	for _, in := range instances {
		runner, _ := runnerNamed(recipes.For(in).Log)
		for _, failing := range []string{"", in.FailToPass[0]} {
			output := printedLog(in, runner.name, failing)
			grade := in.grade(outcomesOf(runner.parse(strings.NewReader(output)), output))
			if grade.Passed != (failing == "") {
				t.Errorf("%s with %q failing: %q", in.ID, failing, grade.Failures)
			}
			ours = append(ours, fmt.Sprint(in.ID, " ", grade.Passed))
			_ = json.NewEncoder(&runs).Encode([]any{in.ID, in.Repo, output, slices.Concat(in.FailToPass, in.PassToPass)})
		}
	}
	cmd := exec.Command(python, "-c", `import json, sys
from swebench.harness.grading import test_passed
from swebench.harness.log_parsers.python import MAP_REPO_TO_PARSER_PY as parsers
for id, repo, output, names in map(json.loads, sys.stdin):
    found = parsers[repo](output, None)
    print(id, json.dumps(all(test_passed(name, found) for name in names)))`)
	cmd.Stdin, cmd.Stderr, cmd.Env = &runs, os.Stderr, []string{"HOME=" + t.TempDir()}
	official, err := cmd.Output()
	theirs := strings.Split(strings.TrimSpace(string(official)), "\n")
	if err != nil || len(theirs) != len(ours) {
		t.Fatal(len(theirs), err)
	}
	for i := range ours {
		if ours[i] != theirs[i] {
			t.Errorf("resolved: twa says %s, and the package %s", ours[i], theirs[i])
		}
	}
}
