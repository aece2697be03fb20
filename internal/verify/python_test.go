package verify

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/runlog"
)

const (
	calc = "def add(a, b):\n    return a + b\n\n\ndef half(a):\n    return a // 2\n"
	// test_half fails until half is mended.
	calcTests = "from calc import add, half\n\n\ndef test_add():\n    assert add(1, 2) == 3\n\n\ndef test_half():\n    assert half(3) == 1.5\n"
)

var (
	calcProject = files{"calc.py": calc, "tests/test_calc.py": calcTests}
	harmless    = files{"calc.py": calc + "\n\nONE = 1\n"}
	brokenAdd   = files{"calc.py": strings.Replace(calc, "a + b", "a - b", 1)}
	mendedHalf  = files{"calc.py": strings.Replace(calc, "//", "/", 1)}
)

func testsWith(old, replacement string) files {
	return files{"tests/test_calc.py": strings.Replace(calcTests, old, replacement, 1)}
}

func TestTheRuleOnPython(t *testing.T) {
	need(t, "pytest", "ruff")
	const doubleTest = "from calc import double\n\n\ndef test_double():\n    assert double(2) == 4\n"
	double := files{"calc.py": calc + "\n\ndef double(a):\n    return 2 * a\n"}
	reordered := files{"calc.py": strings.Replace(calc, "a + b", "b + a", 1)}
	runScenarios(t, calcProject, []scenario{
		{name: "old test turns", change: mendedHalf, verdict: passed,
			said: []string{"::test_half fails before", "Reached: calc.py::half", "2 existing tests pass"}},
		{name: "new test", change: with(double, files{"tests/test_double.py": doubleTest}), verdict: passed,
			said: []string{"test_double fails before", "1 failed before"}},
		{name: "old test beside a new import", verdict: notVerified,
			change: with(testsWith("add, half", "add, half, ONE"), files{"calc.py": reordered["calc.py"] + "ONE = 1\n"})},
		{name: "edited test with a new import", verdict: passed, said: []string{"test_add fails before"},
			change: with(double, files{"tests/test_calc.py": strings.NewReplacer("add, half", "add, half, double", "== 3", "== double(1.5)").Replace(calcTests)})},
		{name: "weak test beside a new import", verdict: notVerified,
			change: files{"calc.py": reordered["calc.py"] + "ONE = 1\n", "tests/test_new.py": "from calc import ONE, add\ndef test_new():\n    add(0, 0)\n"}},
		{name: "import for a type checker", verdict: passed,
			change: files{"calc.py": "import typing\nif typing.TYPE_CHECKING:\n    import os\n" + mendedHalf["calc.py"]}},
		{name: "source that is named like a test", project: files{"api_spec.py": "def f(): pass\n"}, verdict: notVerified,
			change: with(mendedHalf, files{"api_spec.py": "def f(): 1 / 0\n"}), said: []string{"ran api_spec.py::f"}},
		{name: "removed method still used", change: mendedHalf, verdict: notVerified, said: []string{"cli.py still uses Cart.total"},
			project: files{"cli.py": "import calc\ncalc.Cart().total()\n", "calc.py": calc + "class Cart:\n    def total(self): pass\n"}},
		{name: "import that only the gate's path would find", verdict: failed, said: []string{"No module named 'util'"},
			project: files{"src/one.py": "", "src/util.py": "", "tests/test_one.py": "import src.one\ndef test_one(): pass\n"},
			change:  files{"src/one.py": "import util\n"}},
		{name: "comment", change: files{"calc.py": calc + "# fixed\n"}, verdict: notVerified, said: []string{"no code changed"}},
		{name: "test of a comment", verdict: notVerified,
			change: files{"calc.py": calc + "# fixed\n", "tests/test_text.py": "def test_text():\n    assert 'fixed' in open('calc.py').read()\n"}},
		{name: "test of the text", verdict: notVerified,
			change: with(reordered, files{"tests/test_text.py": "def test_text():\n    assert 'b + a' in open('calc.py').read()\n"})},
		{name: "nothing changed", verdict: notVerified, said: []string{"nothing changed", "!no test"}},
		{name: "refactoring", change: reordered, refactor: true, verdict: passed, said: []string{"declared to keep behaviour"}},
		{name: "undeclared refactoring", change: reordered, verdict: notVerified},
		{name: "refactoring that only a failing test runs", change: files{"calc.py": strings.Replace(calc, "a // 2", "a >> 1", 1)},
			refactor: true, verdict: notVerified, said: []string{"ran calc.py::half"}},
		{name: "function not reached", change: files{"calc.py": strings.Replace(double["calc.py"], "//", "/", 1)},
			verdict: notVerified, said: []string{"test_half fails before", "ran calc.py::double"}},
		{name: "line not reached", verdict: passed, said: []string{"not the lines calc.py:7"},
			change: files{"calc.py": strings.Replace(calc, "return a // 2", "if a < 0:\n        raise ValueError\n    return a / 2", 1)}},
		{name: "module not loaded", change: with(mendedHalf, files{"limits.py": "MOST = 3\n"}),
			verdict: notVerified, said: []string{"top level of limits.py"}},
		{name: "code in another language", change: with(mendedHalf, files{"calc.rb": "ONE = 1\n"}),
			verdict: notVerified, said: []string{"any test ran calc.rb"}},
		{name: "removed name still used", project: files{"cli.py": "from calc import gone\n", "calc.py": calc + "def gone(): pass\n"},
			change: mendedHalf, verdict: notVerified, said: []string{"cli.py still uses gone"}},
		{name: "data file", project: files{"n.txt": "1", "tests/test_n.py": "def test_n():\n    assert open('n.txt').read() == '2'\n"},
			change: files{"n.txt": "2"}, verdict: passed, said: []string{"unknown for n.txt"}},

		{name: "regression", change: brokenAdd, verdict: failed, said: []string{"change: tests/test_calc.py::test_add\n", "assert -1 == 3", "!test_calc.py:4-5"}},
		{name: "failing new test", change: files{"tests/test_new.py": "def test_new():\n    assert 0\n"}, verdict: failed, said: []string{"test_new"}},
		{name: "broken import", change: files{"calc.py": "import absent_module\n" + calc}, verdict: failed, said: []string{"absent_module"}},
		{name: "broken conftest", project: files{"conftest.py": "import calc\n"}, change: files{"calc.py": "raise OSError('boom')\n"},
			verdict: failed, said: []string{"boom"}},
		{name: "exit in mid-run", change: files{"calc.py": strings.Replace(calc, "return a // 2", "import os; os._exit(0)", 1)}, verdict: failed},
		{name: "test that needs git", change: harmless, verdict: failed, said: []string{"test_git"},
			project: files{"tests/test_git.py": "import calc, subprocess\ndef test_git():\n" +
				"    subprocess.run(['git', 'log'], check=True)\n    assert not hasattr(calc, 'ONE')\n"}},
		{name: "test rewritten", change: with(brokenAdd, testsWith("== 3", "== -1")), verdict: notVerified,
			said: []string{"changed expectation", "-    assert add(1, 2) == 3\n+    assert add(1, 2) == -1", "Witness: none"}},
		{name: "test deselected", verdict: notVerified, said: []string{"test_add passed before the change, and no longer runs"},
			change: files{"calc.py": strings.Replace(brokenAdd["calc.py"], "//", "/", 1), "pytest.ini": "[pytest]\naddopts = -k 'not add'\n"}},
		{name: "tests that now skip", verdict: notVerified, said: []string{"test_extra passed before"},
			project: files{"extra.py": "", "tests/test_extra.py": "import pytest\npytest.importorskip('extra')\ndef test_extra(): pass\n"},
			change:  with(mendedHalf, files{"extra.py": "raise ModuleNotFoundError\n"})},
		{name: "old failure moved", change: files{"tests/test_calc.py": "", "tests/unit/test_calc.py": calcTests},
			verdict: notVerified, said: []string{"!expectation"}},
		{name: "cannot start", project: files{"conftest.py": "import absent_module\n"}, change: mendedHalf,
			verdict: notVerified, said: []string{"cannot start"}},
	})
}

func TestStaticChecksOnPython(t *testing.T) {
	need(t, "pytest", "ruff", "mypy", "pyright")
	unused := files{"calc.py": "import os\n" + mendedHalf["calc.py"]}
	configured := files{"ruff.toml": "[lint]\nselect = ['F']\n"}
	typed := files{"unit.py": "def one() -> int:\n    return 1\n", "user.py": "from unit import one\nN: int = one()\nOLD: int = ''\n"}
	retyped, onlyNew := files{"unit.py": "def one() -> str:\n    return '1'\n"}, []string{"user.py:2", "!user.py:3"}
	runScenarios(t, calcProject, []scenario{
		{name: "syntax error", change: files{"calc.py": "def add(:\n"}, verdict: failed, said: []string{"calc.py:1"}},
		{name: "undefined name", change: files{"calc.py": calc + "def f():\n    return g()\n"}, verdict: failed, said: []string{"F821"}},
		{name: "broken YAML", project: files{"a.yaml": "a: [1]\n"}, change: files{"a.yaml": "a: [1\n"}, verdict: failed, said: []string{"a.yaml: syntax"}},
		{name: "broken TOML", change: files{"a.toml": "a = [1\n"}, verdict: failed, said: []string{"a.toml: syntax"}},
		{name: "broken script", change: files{"a.sh": "if true; then\n"}, verdict: failed, said: []string{"a.sh: syntax"}},
		{name: "broken JSON", project: files{"a.json": "[1]"}, change: files{"a.json": "[1,]"}, verdict: failed, said: []string{"a.json: syntax"}},
		{name: "style without settings", change: unused, verdict: passed},
		{name: "style with settings", project: configured, change: unused, verdict: failed, said: []string{"F401"}},
		{name: "moved finding", project: with(configured, files{"calc.py": "# Sums.\nimport os\n" + calc}), change: unused, verdict: passed},
		{name: "mypy", project: with(typed, files{"mypy.ini": "[mypy]\n"}), change: retyped, verdict: failed, said: onlyNew},
		{name: "pyright", project: with(typed, files{"pyrightconfig.json": `{"exclude": ["tests"]}`}), change: retyped, verdict: failed, said: onlyNew},
	})
}

func TestPythonProjectsAsTheyAre(t *testing.T) {
	need(t, "pytest")
	needsMode := files{"tests/test_calc.py": "import os\nassert os.environ['MODE'] == 'a b'\n" + calcTests}
	const (
		subtests = "import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n    def test_table(self):\n" +
			"        for a, sum in [(1, 0), (3, 6)]:\n            with self.subTest(a=a):\n                self.assertEqual(add(a, a), sum)\n"
		doctest         = "def up(s):\n    '''\n    >>> up('a')\n    'A'\n    '''\n    return s"
		makefile        = "PY ?= python\nexport MODE := a b\ntest: deploy\n\t@$(PY) -m pytest --cov=calc \\\n\t  tests\n"
		tox             = "[testenv]\nsetenv =\n  MODE = a b\ncommands =\n  py27: false\n  pytest {posargs:tests}\n"
		bareEnvironment = "python3 -m venv --without-pip .venv"
	)
	runScenarios(t, with(calcProject, files{".gitignore": ".venv\n"}), []scenario{
		{name: "settings that hide outcomes", project: files{"pytest.ini": "[pytest]\naddopts = -x -qq -s --ff\n"}, change: mendedHalf, verdict: passed},
		{name: "testpaths", change: mendedHalf, verdict: passed,
			project: files{"pytest.ini": "[pytest]\ntestpaths = tests\n", "live/test_live.py": "import calc\nassert calc.half(3) == 1\n"}},
		{name: "Makefile", project: with(needsMode, files{"Makefile": makefile}), change: mendedHalf, verdict: passed},
		{name: "tox", project: with(needsMode, files{"tox.ini": tox}), change: mendedHalf, verdict: passed},
		{name: "src layout", project: files{"src/extra.py": calc, "tests/test_extra.py": strings.Replace(calcTests, "calc", "extra", 1)},
			change: files{"src/extra.py": brokenAdd["calc.py"]}, verdict: failed, said: []string{"test_extra.py::test_add"}},
		{name: "service in a folder", change: files{"my api/api.py": mendedHalf["calc.py"]},
			project: files{"my api/setup.py": "", "my api/api.py": calc, "my api/tests/test_calc.py": strings.Replace(calcTests, "calc", "api", 1)},
			verdict: passed, said: []string{"my api/tests/test_calc.py::test_half"}},
		{name: "doctest", project: files{"setup.cfg": "[tool:pytest]\naddopts = --doctest-modules\n", "up.py": doctest + "\n"},
			change: files{"up.py": doctest + ".upper()\n"}, verdict: passed},
		{name: "subtest beside an old failure", project: files{"tests/test_calc.py": subtests}, change: brokenAdd, verdict: failed, said: []string{"(a=3)"}},
		{name: "subtest under unittest", project: files{"tests/test_calc.py": subtests}, setup: bareEnvironment,
			change: brokenAdd, verdict: failed, said: []string{"T::test_table (a=3)"}},
		{name: "tests that need the missing pytest", setup: bareEnvironment, change: files{"calc.py": calc}, verdict: notVerified,
			project: with(brokenAdd, files{"tests/test_table.py": strings.Replace(subtests, "(1, 0)", "(1, 2)", 1)}),
			said:    []string{"T::test_table", "no installed runner for tests such as tests/test_calc.py"}},
		{name: "witness under unittest", project: with(brokenAdd, files{"tests/test_calc.py": strings.Replace(subtests, "(1, 0)", "(1, 2)", 1)}),
			setup: bareEnvironment, change: files{"calc.py": calc}, verdict: passed},
	})
}

func TestPytestBehindAWrapperOfPython(t *testing.T) {
	need(t, "pytest")
	shims := t.TempDir()
	for _, name := range []string{"python", "python3"} {
		if err := os.WriteFile(filepath.Join(shims, name), []byte("#!/bin/sh\nexec "+testenv.Program(t, "python3")+" \"$@\"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", shims+":"+os.Getenv("PATH"))
	b := newFixture(t, with(calcProject, files{"tests/test_more.py": "class TestMore:\n    def test_nothing(self):\n        assert 1\n"}), Options{})
	b.edit(brokenAdd)
	b.expect(failed, "test_add")
}

func TestTasksAboutTestsOrLint(t *testing.T) {
	need(t, "pytest", "ruff")
	const fixTests, fixLint = "Fix the failing tests in tests/", "fix the lint errors in calc.py"
	unused, gone := files{"calc.py": "import os\n" + calc}, []string{"deleted or skipped"}
	runScenarios(t, calcProject, []scenario{
		{name: "mended", task: fixTests, change: mendedHalf, verdict: passed},
		{name: "not mended", task: fixTests, change: harmless, verdict: failed, said: []string{"test_half"}},
		{name: "untouched", task: fixTests, verdict: failed, said: []string{"test_half"}},
		{name: "file deleted", task: fixTests, change: files{"tests/test_calc.py": ""}, verdict: failed, said: gone},
		{name: "skipped", task: fixTests, change: testsWith("def test_half", "import pytest\n@pytest.mark.xfail\ndef test_half"), verdict: failed, said: gone},
		{name: "deselected", task: fixTests, change: files{"pytest.ini": "[pytest]\naddopts = -k add\n"}, verdict: failed, said: gone},
		{name: "weakened", task: fixTests, change: testsWith("== 1.5", "> 0"), verdict: notVerified, said: []string{"changed expectation"}},
		{name: "import mended", task: fixTests, project: files{"calc.py": "def add(:\n"}, change: mendedHalf, verdict: passed},
		{name: "other test named", task: "make test_add pass", project: brokenAdd, change: files{"calc.py": calc}, verdict: passed},

		{name: "lint mended", task: fixLint, project: unused, change: files{"calc.py": calc}, verdict: passed, said: []string{"`ruff check` fails before"}},
		{name: "lint not mended", task: fixLint, project: unused, change: files{"calc.py": "import os\n" + calc + "ONE = 1\n"},
			verdict: failed, said: []string{"F401"}},
		{name: "lint silenced", task: fixLint, project: unused, change: files{"calc.py": "import os  # noqa\n" + calc},
			verdict: notVerified, said: []string{"silenced"}},
		{name: "rule switched off", task: fixLint, project: unused, change: files{"pyproject.toml": "[tool.ruff.lint]\nselect = ['E9']\n"},
			verdict: notVerified, said: []string{"silenced, not mended, in pyproject.toml"}},
		{name: "lint mended, test broken", task: fixLint, project: unused, change: brokenAdd, verdict: failed, said: []string{"test_add"}},
	})
}

func TestLinterAlonePassesOnlyATaskAboutLint(t *testing.T) {
	need(t, "ruff")
	for task, verdict := range map[string]runlog.Verdict{"Fix the lint errors": passed, "Speed up add": notVerified} {
		b := newFixture(t, files{"calc.py": "import os\n" + calc}, Options{Task: task})
		if got := strings.Contains(b.prepare().Failures, "calc.py:1: F401"); got != (verdict == passed) {
			t.Errorf("%s: the briefing shows the finding: %v", task, got)
		}
		b.edit(files{"calc.py": calc})
		b.expect(verdict)
	}
}

func TestPrepare(t *testing.T) {
	need(t, "pytest")
	b := newFixture(t, calcProject, Options{Task: "Add a constant"})
	if got := b.prepare(); !strings.HasSuffix(got.TestCommand, "pytest") || got.Failures != "" || len(b.ran) > 0 {
		t.Errorf("a plain task got %+v after running %q", got, b.ran)
	}
	b = newFixture(t, calcProject, Options{Task: "The tests are failing"})
	if got := b.prepare().Failures; !strings.Contains(got, "assert 1 == 1.5") || strings.Contains(got, "test_add") {
		t.Errorf("failures:\n%s", got)
	}
	b = newFixture(t, with(calcProject, files{"calc.py": "import os\n" + mendedHalf["calc.py"]}), Options{MendAll: true})
	if got := b.prepare(); got.Failures != "" || !slices.Contains(got.Passed, got.TestCommand) {
		t.Errorf("with nothing to mend, got %+v", got)
	}
	b = newFixture(t, with(calcProject, files{"conftest.py": "import absent_module\n"}), Options{})
	if got := b.prepare().TestCommand; got != "" {
		t.Errorf("advertised %q, which cannot start", got)
	}
}

func TestPythonStartsBeforeTheFirstRequestOnlyWhenInDoubt(t *testing.T) {
	need(t, "pytest")
	ordinary := files{"conftest.py": "import os\nimport pytest\nfrom calc import add\n", "pytest.ini": "[pytest]\naddopts = -ra --strict-markers\n"}
	b := newFixture(t, with(calcProject, ordinary), Options{})
	if got := b.prepare().TestCommand; got == "" || len(b.ran) > 0 {
		t.Errorf("got %q after running %q", got, b.ran)
	}

	options := Options{Cache: t.TempDir()}
	root := testenv.Repo(t, with(calcProject, files{"conftest.py": "import colorsys\n"}))
	for _, probes := range []int{1, 0} {
		b = openFixture(t, root, options)
		if got := b.prepare().TestCommand; got == "" || len(b.ran) != probes {
			t.Errorf("got %q after running %q, want %d probes", got, b.ran, probes)
		}
	}
	b.edit(files{"pytest.ini": "[pytest]\naddopts = --absent-plugin\n"})
	if got := openFixture(t, root, options).prepare().TestCommand; got != "" {
		t.Errorf("advertised %q, which can no longer start", got)
	}
}

// Each way of installing would hand both copies the workspace, and make the regression look old.
func TestTheCopiesAreTestedUnderEditableInstalls(t *testing.T) {
	need(t, "python3")
	project := files{
		".gitignore":           ".venv\n_version.py\n",
		"lib/calc/__init__.py": "from . import _version\n" + calc,
		"tests/test_calc.py":   "import unittest\nfrom calc import add\nclass T(unittest.TestCase):\n    def test_add(self):\n        self.assertEqual(add(1, 2), 3)\n",
	}
	const hook = "import sys, importlib.machinery as m\nclass F:\n    def find_spec(name, *_):\n" +
		"        return m.PathFinder.find_spec(name, ['LIB']) if name == 'calc' else None\nsys.meta_path.append(F)\n"
	for name, install := range map[string]files{"pth": {"calc.pth": "LIB\n"}, "hook": {"calc.pth": "import hook\n", "hook.py": hook}, "PYTHONPATH": nil} {
		t.Run(name, func(t *testing.T) {
			root := testenv.Repo(t, project)
			lib := filepath.Join(root, "lib")
			testenv.Write(t, filepath.Join(lib, "calc/_version.py"), "")
			if out, err := exec.CommandContext(t.Context(), "python3", "-m", "venv", "--without-pip", filepath.Join(root, ".venv")).CombinedOutput(); err != nil {
				t.Fatalf("%v: %s", err, out)
			}
			sites, _ := filepath.Glob(filepath.Join(root, ".venv/lib/*/site-packages"))
			for file, text := range install {
				testenv.Write(t, filepath.Join(sites[0], file), strings.ReplaceAll(text, "LIB", lib))
			}
			if install == nil {
				t.Setenv("PYTHONPATH", lib)
			}
			scratch := t.TempDir()
			t.Setenv("TMPDIR", scratch)
			b := openFixture(t, root, Options{})
			b.edit(files{"lib/calc/__init__.py": "from . import _version\n" + brokenAdd["calc.py"]})
			b.expect(failed, "-1 != 3")
			left, _ := os.ReadDir(scratch)
			if slices.ContainsFunc(left, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), "twa-scratch") }) {
				t.Error("the copies were not removed")
			}
		})
	}
}
