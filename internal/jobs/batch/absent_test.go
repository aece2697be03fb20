package batch_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/jobs/batch"
)

// surveyed is a job, and how it ends if its model changes nothing.
type surveyed struct {
	task, verify string
	status       batch.Status
	reason       string
}

const reachesModel = "changed no file"

func expectSurveys(t *testing.T, p *project, cases []surveyed) {
	t.Helper()
	jobs := "defaults: {max_iterations: 1}\njobs:\n"
	for i, c := range cases {
		jobs += fmt.Sprintf("  - {id: j%d, task: %q, verify: %q}\n", i, c.task, c.verify)
	}
	testenv.Write(t, p.jobs, jobs)
	p.batch("--sandbox=off", "--no-brief") // both only save time
	for i, result := range p.results() {
		c := cases[i]
		if result.Status != c.status || !strings.Contains(result.Reason, c.reason) || result.Calls > 0 != (c.status == batch.Failed) {
			t.Errorf("%s, `%s`: %s after %d calls: %s", c.task, c.verify, result.Status, result.Calls, result.Reason)
		}
	}
}

func TestAMistypedTestCostsNothingUnlessTheJobIsToWriteIt(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3")
	const unittest = "python3 -S -m unittest "
	files := map[string]string{"test_sum.py": "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): pass\n"}
	expectSurveys(t, newProject(t, files, "", inTurn(running("true"))), []surveyed{
		{"Make test_smu pass", unittest + "test_smu", batch.Errored, "finds no test: No module named 'test_smu'"},
		{"Fix add", unittest + "test_sum.T.test_b", batch.Errored, "finds no test: AttributeError"},
		{"Fix add", unittest + "test_sum -k typo", batch.Errored, "Ran 0 tests"},
		{"Fix add, and write a test that passes", unittest + "test_add", batch.Failed, reachesModel},
		{"Schreibe test_add", unittest + "test_add", batch.Failed, reachesModel},
	})
}

func TestAMistypedTargetOfPytestCostsNothing(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "pytest")
	const pytest = "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest "
	expectSurveys(t, newProject(t, map[string]string{"test_sum.py": "def test_a(): pass\n"}, "", mend), []surveyed{
		{"Fix add", pytest + "test_smu.py", batch.Errored, "not found: test_smu.py"},
		{"Fix add", pytest + "test_sum.py::test_b", batch.Errored, "not found: test_sum.py::test_b"},
	})
}

func TestAJobWhosePathsListATestFileMayWriteItsTest(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "pytest")
	p := newProject(t, map[string]string{"test_sum.py": ""}, `
jobs: [{id: a, task: Prueba la suma, paths: [test_sum.py], verify: "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 pytest test_sum.py::test_b"}]
`, inTurn(running("echo 'def test_b(): assert 1 + 1 == 2' > test_sum.py")))
	p.batch().Expect(0, "1 validated")
}

func TestAnImportThatIsNotInstalledCostsNothingUnlessTheJobCanSupplyIt(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3")
	p := newProject(t, map[string]string{
		"test_sum.py": "import absent\n", "test_greet.py": "import greet\n", "test_urls.py": "from words import slug\n",
		"app.py": "import private\n", ".gitignore": "env\n",
	}, "", inTurn(running("true")))
	testenv.Write(t, filepath.Join(p.repo, "env/lib/python3.12/site-packages/private.py"), "")
	expectSurveys(t, p, []surveyed{
		{"Fix add", "python3 -S test_sum.py", batch.Errored, "which test_sum.py imports"},
		{"Fix add", "python3 -S app.py", batch.Errored, "which you have in env/lib"},
		{"Make the test pass", "python3 -S test_greet.py", batch.Failed, reachesModel},
		{"Implement slug", "python3 -S test_urls.py", batch.Failed, reachesModel},
	})
}

func TestAnImportThatOutlastsAnAttemptEndsTheJob(t *testing.T) {
	t.Parallel()
	testenv.Program(t, "python3")
	p := newProject(t, map[string]string{"a.py": "import absent\n"}, "jobs: [{id: a, task: Mend it, verify: python3 -S a.py}]",
		inTurn(running("echo pass >> a.py")))
	p.batch().Expect(4, "1 failed; 1 model call", "No module named 'absent'. Install it")
}

func TestASearchOfNoFileDoesNotPass(t *testing.T) {
	t.Parallel()
	const want, pass = "for want of its file", "already pass"
	expectSurveys(t, newProject(t, map[string]string{"a.txt": "", "d/b.txt": ""}, "", mend), []surveyed{
		{"Drop x", "! git grep x -- a.txt '*.rs' ':!typo'", batch.Unchanged, pass},
		{"Drop x", "cd d && ! grep -A 3 x b.txt", batch.Unchanged, pass},
		{"Drop x", "test ! -f gone || ! grep x gone", batch.Unchanged, pass},
		{"Drop x from typo", "! grep -q x typo", batch.Errored, want},
		{"Drop x", "! git grep x -- a.txt typo", batch.Errored, want},
		{"Drop x", "! git grep x typo", batch.Errored, want},
		{"Drop x", `test -z "$(grep -s x typo)"`, batch.Errored, want},
	})
}

func TestANegatedCheckOfAnItemThatIsGoneDoesNotPass(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), `
for_each: {items: [a0.txt, gone.txt]}
jobs:
  - {id: runbook, runbook: migration, with: {change: Drop x, old: x, test: "cat {item}"}}
  - {id: piped, task: "Mend {item}", verify: "! cat {item} | grep x"}
`, mend)
	p.batch().Expect(1, "2 unchanged, 2 error; 0 model calls", "it cannot read gone.txt")
}

func TestRemovingAFileDoesNotPassItsSearchUnlessThatIsTheTask(t *testing.T) {
	t.Parallel()
	p := newProject(t, brokenFiles(1), `
defaults: {verify: "! git grep broken -- a0.txt", max_iterations: 1}
jobs: [{id: mend, task: Remove the fault from a0.txt}, {id: delete, task: Delete a0.txt}]
`, inTurn(running("rm a0.txt")))
	p.batch().Expect(4, "passes only because a0.txt is gone", "delete.patch")
}
