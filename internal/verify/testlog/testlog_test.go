package testlog

import (
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestParsers(t *testing.T) {
	for _, c := range []struct {
		name   string
		parse  func(io.Reader) Log
		output string
		want   map[ID]Status
	}{
		{"pytest", Pytest, `=== test session starts ===
t.py::test_a PASSED [ 25%]
t.py::test_b[x - y] FAILED [ 50%]
t.py::test_c SKIPPED (no db) [ 75%]
t.py::test_d XFAIL [100%]
=== FAILURES ===
=== test session starts ===
inner.py::test_z FAILED [100%]
=== short test summary info ===
FAILED inner.py::test_z
=== 1 failed in 0.1s ===
=== short test summary info ===
ERROR t.py::test_a - teardown
FAILED t.py::test_b[x - y] - assert [1] == [2]
ERROR u.py - ImportError: no`, map[ID]Status{
			{"t.py", "t.py::test_a"}: Failed, {"t.py", "t.py::test_b[x - y]"}: Failed,
			{"t.py", "t.py::test_c"}: Skipped, {"t.py", "t.py::test_d"}: ExpectedFailure, {"u.py", ""}: Failed,
		}},
		{"unittest", Unittest, `test_a (m.T.test_a) ... noise
ok
test_sub (m.T) ... test_doc (m.T)
Sums add up. ... skipped 'no db'
ERROR: gone (unittest.loader._FailedTest.gone)
ERROR: setUpClass (m.U)
FAIL: test_sub (m.T) (i=1)`, map[ID]Status{
			{"m.T", "test_a (m.T)"}: Passed, {"m.T", "test_sub (m.T)"}: Failed, {"m.T", "test_doc (m.T)"}: Skipped,
			{"gone", ""}: Failed, {"m.U", ""}: Failed,
		}},
		{"unittest in any script", Unittest, "test_größe (店.T.test_größe) ... Loading (...)\nok\nFAIL: test_合计 (店.T)", map[ID]Status{
			{"店.T", "test_größe (店.T)"}: Passed, {"店.T", "test_合计 (店.T)"}: Failed,
		}},
		{"sympy with a file that does not import", SymPy,
			"s/test_a.py[1]\ntest_a ok\n\nEs/test_c.py[1]\ntest_c ok\n___ s/test_a.py:test_a ___\n  File \"s/test_b.py\", line 3, in <module>",
			map[ID]Status{{"s/test_a.py", "test_a"}: Passed, {"s/test_c.py", "test_c"}: Passed, {"s/test_b.py", ""}: Failed}},
		{"sympy in any script", SymPy, "s/test_a.py[1]\ntest_größe ok", map[ID]Status{{"s/test_a.py", "test_größe"}: Passed}},
		{"maven in any script", Maven, "[INFO] Running p.Größe\n[INFO] p.Größe.合计 -- Time elapsed: 0.01 s", map[ID]Status{{"p.Größe", "合计"}: Passed}},
		{"jest with a space in a path", JavaScript, "FAIL my app/a.test.js (5.1 s)\n  ✕ b\n FAIL  a.test.ts > reads b.js", map[ID]Status{{"my app/a.test.js", "b"}: Failed}},
		{"sympy", SymPy, `s/test_a.py[3]
test_one ok
test_two no numpy s
test_three E      [FAIL]
s/test_b.py[?]   Failed to import   [FAIL]
____ s/test_b.py ____`, map[ID]Status{
			{"s/test_a.py", "test_one"}: Passed, {"s/test_a.py", "test_two"}: Skipped, {"s/test_a.py", "test_three"}: Failed, {"s/test_b.py", ""}: Failed,
		}},
		{"go", Go, "--- FAIL: TestA (0.00s)\n    --- PASS: TestA/x (0.00s)\nFAIL\tm/a\t0.1s\nFAIL\tm/b [build failed]\n--- SKIP: TestA (0.00s)\nok  \tm/c\t0.1s", map[ID]Status{
			{"m/a", "TestA"}: Failed, {"m/a", "TestA/x"}: Passed, {"m/b", ""}: Failed, {"m/c", "TestA"}: Skipped,
		}},
		{"cargo", Cargo, "     Running unittests src/lib.rs (target/debug/deps/c-0a1b)\ntest t::a ... ok\n   Doc-tests c\ntest src/lib.rs - f (line 3) ... FAILED", map[ID]Status{
			{"c src/lib.rs", "t::a"}: Passed, {"Doc-tests c", "src/lib.rs - f"}: Failed,
		}},
		{"maven", Maven, `[INFO] Running p.ATest
[ERROR] Tests run: 2, Failures: 1, Errors: 0, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in p.ATest
[INFO] p.ATest.one -- Time elapsed: 0.01 s
two(p.ATest)  Time elapsed: 0.01 sec  <<< FAILURE!`, map[ID]Status{{"p.ATest", "one"}: Passed, {"p.ATest", "two"}: Failed}},
		{"maven cases", Maven, `[INFO] Running p.ATest
[INFO] Running p.ATest$Inner
[ERROR] p.ATest.one(int, int)[1] -- Time elapsed: 0.128 s
[ERROR] p.ATest.one(int, int)[2] -- Time elapsed: 0.057 s <<< FAILURE!
[ERROR] p.ATest$Inner.one(int, int)[2] -- Time elapsed: 0.013 s
[INFO] Running p.BTest
two[0](p.BTest)  Time elapsed: 0.01 sec  <<< FAILURE!
two[1](p.BTest) skipped`, map[ID]Status{
			{"p.ATest", "one(int, int)[1]"}: Passed, {"p.ATest", "one(int, int)[2]"}: Failed, {"p.ATest$Inner", "one(int, int)[2]"}: Passed,
			{"p.BTest", "two[0]"}: Failed, {"p.BTest", "two[1]"}: Skipped,
		}},
		{"cargo examples out of order", Cargo, "   Doc-tests c\ntest a.rs - f (line 10) ... ok\ntest a.rs - f (line 9) ... FAILED", map[ID]Status{
			{"Doc-tests c", "a.rs - f"}: Failed, {"Doc-tests c", "a.rs - f (2)"}: Passed,
		}},
		{"jest groups", JavaScript, "FAIL a.test.js\n  ✓ x\n  a\n    ✎ todo y\n    b\n      ✕ x\n  c\n    ✓ x\n\n  ● a › b › x", map[ID]Status{
			{"a.test.js", "x"}: Passed, {"a.test.js", "a › b › x"}: Failed, {"a.test.js", "c › x"}: Passed,
		}},
		{"tap", JavaScript, "ok 1 - works\n    not ok 1 - works\nok 2 - later # SKIP\nnot ok 3 - b.test.js", map[ID]Status{
			{"", "works"}: Passed, {"", "works (2)"}: Failed, {"", "later"}: Skipped, {"b.test.js", ""}: Failed,
		}},
		{"node spec", JavaScript, "✔ a (1.2ms)\n✖ b (0.3ms)\n✖ failing tests:\n✖ b (0.3ms)", map[ID]Status{{"", "a"}: Passed, {"", "b"}: Failed}},
		{"jest", JavaScript, "FAIL ./a.test.js\n  ✓ a (2 ms)\n  ✕ b\n  ○ skipped c\nFAIL ./b.test.js\n  ● Test suite failed to run", map[ID]Status{
			{"./a.test.js", "a"}: Passed, {"./a.test.js", "b"}: Failed, {"./a.test.js", "c"}: Skipped, {"./b.test.js", ""}: Failed,
		}},
		{"vitest", JavaScript, " ✓ a.test.ts > sums > a 1ms\n × a.test.ts > b\n FAIL  b.test.ts [ b.test.ts ]\n FAIL  a.test.ts > b", map[ID]Status{
			{"a.test.ts", "sums > a"}: Passed, {"a.test.ts", "b"}: Failed, {"b.test.ts", ""}: Failed,
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			log := c.parse(strings.NewReader(strings.Repeat("x", 100_000) + "\n" + c.output))
			for id, want := range c.want {
				if got := log.Status(id); got != want {
					t.Errorf("%s has status %d, want %d", id, got, want)
				}
			}
			if len(log.Tests) != len(c.want) {
				t.Errorf("found %v", log.Tests)
			}
		})
	}
}

func TestByName(t *testing.T) {
	if got := JavaScript(strings.NewReader("FAIL a.js\n  a\n    ✓ x\n  b\n    ✕ x")).ByName(); got["x"] != Passed || got["x (2)"] != Failed || got["a › x"] != Passed {
		t.Errorf("jest: %v", got)
	}
	if got := Maven(strings.NewReader("Running p.T\np.T.a(int)[1] -- Time elapsed: 0 s")).ByName(); got["a"] != Passed {
		t.Errorf("maven: %v", got)
	}
	if got := Unittest(strings.NewReader("test_a (m.T)\nSums add up. ... ok")).ByName(); got["Sums add up."] != Passed || got["test_a (m.T)"] != Passed {
		t.Errorf("unittest: %v", got)
	}
	if got := Pytest(strings.NewReader("== short test summary info ==\nPASSED t.py::test_a[x y]")).ByName(); got["t.py::test_a[x"] != Passed {
		t.Errorf("pytest: %v", got)
	}
}

// The count of passes must agree with the summary that the runner printed.
func TestRecordedOutputs(t *testing.T) {
	dir := testenv.Data(t, "outputs")
	for prefix, parse := range map[string]func(io.Reader) Log{"sympy": SymPy, "django-pass": Unittest} {
		names, _ := filepath.Glob(filepath.Join(dir, prefix+"-*.txt"))
		if len(names) == 0 {
			t.Errorf("no %s outputs", prefix)
		}
		for _, name := range names {
			text, _ := os.ReadFile(name)
			if !strings.Contains(string(text), " ok\n") {
				continue // not verbose
			}
			log := parse(strings.NewReader(string(text)))
			m := regexp.MustCompile(`tests finished: (\d+) passed|Ran (\d+) tests`).FindStringSubmatch(string(text))
			got := len(log.With(Passed))
			if m[2] != "" {
				got = len(log.Tests) - len(log.With(Absent))
			}
			if strconv.Itoa(got) != m[1]+m[2] {
				t.Errorf("%s: counted %d for %q", name, got, m[0])
			}
		}
	}
}
