package verify

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/lists"
	"twa/internal/host/shell"
)

// large returns the calculator with 20 more files of tests.
func large() files {
	project := with(calcProject, nil)
	for i := range 20 {
		project[fmt.Sprintf("tests/part%d/test_other%d.py", i, i)] = "def test_other():\n    pass\n"
	}
	return project
}

func TestALargeSuiteIsRunWholeAndRemembered(t *testing.T) {
	need(t, "pytest")
	t.Parallel()
	// Nothing in this file's name or text points to the calculator.
	far := files{"tests/zz/test_far.py": "import importlib\ndef test_far():\n    assert not hasattr(importlib.import_module('ca' + 'lc'), 'O' + 'NE')\n"}
	b := newFixture(t, with(large(), far), Options{Cache: t.TempDir(), Budget: time.Hour})
	b.edit(harmless)
	b.expect(failed, "test_far")
	b.edit(mendedHalf)
	b.expect(passed, "23 existing tests pass]")

	b.waits = nil
	b.edit(files{"calc.py": strings.Replace(calc, "a // 2", "a * 0.5", 1)})
	b.expect(passed)
	if runs := lists.Keep(b.waits, func(text string) bool { return strings.Contains(text, "pytest") }); len(runs) != 2 {
		t.Errorf("a suite that is known to be quick, and has run on the old code, took these runs: %q", runs)
	}
}

func TestTheFarTestsOfALargeSuiteAreHeldToo(t *testing.T) {
	need(t, "pytest")
	const conftest = "import pytest\n@pytest.fixture\ndef one():\n    return 1\n"
	runScenarios(t, with(large(), files{"tests/conftest.py": conftest, "tests/zz/test_far.py": "def test_far(one):\n    assert one == 1\n"}), []scenario{
		{name: "changed fixture", change: with(mendedHalf, files{"tests/conftest.py": strings.Replace(conftest, "1", "2", 1)}),
			verdict: failed, said: []string{"test_far"}},
		{name: "ignored file", change: with(mendedHalf, files{"pytest.ini": "[pytest]\naddopts = --ignore=tests/zz\n"}),
			verdict: notVerified, said: []string{"test_far passed before"}},
	})
}

func TestTheBudgetBoundsALargeSuite(t *testing.T) {
	need(t, "pytest")
	t.Parallel()
	b := newFixture(t, large(), Options{})
	b.edit(mendedHalf)
	c := b.newCheck(t.Context())
	defer c.close()
	c.readChanges(t.Context())
	s := c.suites()[0]
	c.testNearest(t.Context(), s) // with a deadline that has passed
	c.testRest(t.Context(), s)
	if got := c.evidence.Summary(); !strings.Contains(got.Witness, "test_half") || got.Held != "5 existing tests pass, in 4 of 21 files or packages" {
		t.Errorf("got %+v", got)
	}
}

func TestASlowNeighbourDoesNotKeepTheLikeliestTestsFromRunning(t *testing.T) {
	need(t, "pytest")
	t.Parallel()
	b := newFixture(t, with(large(), files{"tests/part0/test_other0.py": "import time\ntime.sleep(600)\n"}), Options{})
	b.edit(brokenAdd)
	c := b.newCheck(t.Context())
	defer c.close()
	c.readChanges(t.Context())
	s := c.suites()[0]
	// Only the first run is short of time, so the test does not depend on the machine's speed.
	slow := request{suite: s, cell: newCodeOldTests, units: []string{"tests/part0/test_other0.py", "tests/test_calc.py"}, timeout: time.Millisecond}
	first := table{batch: batch{request: slow, first: true}, c: c.runTests(t.Context(), slow)}
	first.timeout = time.Hour
	if c.fill(t.Context(), first); !slices.Equal(c.evidence.Failures, []string{"tests/test_calc.py::test_add"}) || len(c.notes) != 1 {
		t.Errorf("got the failures %q and the notes %q", c.evidence.Failures, c.notes)
	}
}

func TestAFileThatCannotStartCostsOnlyItself(t *testing.T) {
	need(t, "pytest")
	t.Parallel()
	b := newFixture(t, with(calcProject, files{"tests/test_gis.py": "import os\nos._exit(1)\n"}), Options{})
	b.edit(mendedHalf)
	b.expect(passed, "in 1 of 2 files")
	b.edit(brokenAdd)
	b.expect(failed, "test_add")
}

// turning returns a test whose outcomes, run after run, are the letters of a pattern.
func turning(t *testing.T, pattern string) files {
	counter := filepath.Join(t.TempDir(), "counter")
	return files{"tests/test_flaky.py": fmt.Sprintf("import calc\ndef test_flaky():\n    calc.add(0, 0)\n"+
		"    with open(%q, 'a') as f:\n        run = f.tell()\n        f.write('x')\n    assert %q[run] == 'P'\n", counter, pattern)}
}

func TestAFlakyTestBlocksNothingAndProvesNothing(t *testing.T) {
	need(t, "pytest")
	reordered := files{"calc.py": strings.Replace(calc, "a + b", "b + a", 1)}
	runScenarios(t, calcProject, []scenario{
		{name: "passes again", project: turning(t, "FPPP"), change: mendedHalf, verdict: passed, said: []string{"flaky, so not counted"}},
		{name: "fails on the old code too", project: turning(t, "FPFF"), change: mendedHalf, verdict: passed, said: []string{"flaky, so not counted"}},
		{name: "passes only once", project: turning(t, "PFFFFF"), change: reordered, verdict: notVerified},
		{name: "turns without running the change", project: turning(t, "PFPFPFP"), verdict: notVerified,
			change: files{"calc.py": strings.Replace(calc, "a // 2", "a >> 1", 1)}, said: []string{"Witness: none"}},
		{name: "turns once beside a changed constant", project: turning(t, "PFPPPP"), change: harmless, verdict: notVerified},
	})
}

func TestAFailureThatNeedsAnotherFileIsNotFlaky(t *testing.T) {
	need(t, "pytest")
	t.Parallel()
	b := newFixture(t, files{
		"conf.py":   "def defaults():\n    return [1]\n",
		"test_a.py": "import conf\ndef test_a():\n    conf.defaults().clear()\n",
		"test_b.py": "import conf\ndef test_b():\n    assert conf.defaults()\n",
	}, Options{})
	b.edit(files{"conf.py": "ALL = [1]\ndef defaults():\n    return ALL\n"})
	b.expect(failed, "test_b")
}

func TestAHangFailsOnlyIfTheOldCodeEnds(t *testing.T) {
	need(t, "pytest")
	t.Parallel()
	hanging := files{"calc.py": "import time\ntime.sleep(600)\n" + calc}
	b := newFixture(t, with(calcProject, hanging), Options{Budget: time.Second / 4})
	b.edit(files{"calc.py": hanging["calc.py"] + "ONE = 1\n"})
	b.expect(notVerified, "timed out")

	// The old code gets its time from the request, so the test does not depend on the machine's speed.
	b = newFixture(t, calcProject, Options{})
	b.edit(hanging)
	c := b.newCheck(t.Context())
	defer c.close()
	c.readChanges(t.Context())
	r := request{suite: c.suites()[0], cell: newCodeOldTests, timeout: time.Hour}
	if !c.hangs(t.Context(), &table{batch: batch{request: r}}) || !strings.Contains(c.feedback[0], "timed out") {
		t.Errorf("no hang was found: %q", c.feedback)
	}
}

// BenchmarkGate compares the gate on a small project with one run of its tests.
func BenchmarkGate(b *testing.B) {
	const newTest = "\n\ndef test_quarter():\n    assert half(0.5) == 0.25\n"
	for _, s := range []scenario{
		{name: "old test turns", change: mendedHalf, verdict: passed},
		{name: "new test", change: with(mendedHalf, files{"tests/test_calc.py": calcTests + newTest}), verdict: passed},
		{name: "no witness", change: harmless, verdict: notVerified},
		{name: "regression", change: brokenAdd, verdict: failed},
	} {
		b.Run(s.name, func(b *testing.B) {
			var gate, tests time.Duration
			for b.Loop() {
				f := newFixture(b, calcProject, Options{})
				usage := f.prepare().TestCommand
				f.edit(s.change)
				began := time.Now()
				if result, _ := f.Check(b.Context()); result.Verification.Verdict != s.verdict {
					b.Fatalf("got %+v", result)
				}
				gate += time.Since(began)
				ran, _ := f.opts.Shell.Run(b.Context(), shell.Command{Text: usage})
				tests += ran.Duration
			}
			b.ReportMetric(float64(gate)/float64(tests), "test-runs")
		})
	}
}
