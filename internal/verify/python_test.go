package verify

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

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

func TestPythonVerdicts(t *testing.T) {
	need(t, "pytest", "ruff")
	const feature, fixTests, fixLint = "Add a constant", "Fix the failing tests in tests/", "fix the lint errors in calc.py"
	unused := files{"calc.py": "import os\n" + calc}
	configured := files{"ruff.toml": "[lint]\nselect = ['F']\n"}
	for _, c := range []struct {
		name, task   string
		more, change files
		verdict      runlog.Verdict
		said         []string
	}{
		{"old failure", feature, nil, harmless, passed, nil},
		{"old failure of the changed code", feature, nil, files{"calc.py": strings.Replace(calc, "a // 2", "a * 2", 1)}, notVerified, []string{"test_half is named after"}},
		{"deselected test", feature, nil, with(brokenAdd, with(testsWith("1.5", "1"), files{"pytest.ini": "[pytest]\naddopts = -k 'not add'\n"})), passed, []string{"left out by new settings in pytest.ini"}},
		{"new failure", feature, nil, brokenAdd, failed, []string{"test_add", "assert -1 == 3", "!test_half"}},
		{"nothing changed", feature, nil, nil, notVerified, []string{"nothing changed"}},
		{"prose only", feature, nil, files{"README.md": "Calc\n"}, notVerified, []string{"no tests"}},
		{"syntax error", feature, nil, files{"calc.py": "def add(:\n"}, failed, []string{"calc.py:1"}},
		{"broken import", feature, nil, files{"calc.py": "import absent_module\n" + calc}, failed, []string{"absent_module", "!outdated"}},
		{"broken conftest", feature, files{"conftest.py": "import calc\n"}, files{"calc.py": "raise OSError('boom')\n"}, failed, []string{"boom"}},
		{"crash after an old failure", feature, files{"tests/test_last.py": "import calc\ndef test_last():\n    getattr(calc, 'stop', int)()\n"},
			files{"calc.py": calc + "def stop():\n    import os\n    os._exit(9)\n"}, failed, []string{"exit 9"}},
		{"cannot start", feature, files{"conftest.py": "import absent_module\n"}, harmless, notVerified, []string{"with or without"}},
		{"undefined name", feature, nil, files{"calc.py": calc + "def f():\n    return g()\n"}, failed, []string{"F821"}},
		{"style without settings", feature, nil, unused, passed, nil},
		{"style with settings", feature, configured, unused, failed, []string{"F401"}},
		{"moved finding", feature, with(configured, unused), files{"calc.py": "# Sums.\n\nimport os\n" + calc}, passed, nil},
		{"failing new test", feature, nil, files{"tests/test_new.py": "def test_new():\n    assert 0\n"}, failed, []string{"test_new", "!outdated"}},
		{"quiet settings", feature, files{"pytest.ini": "[pytest]\naddopts = -x -qq\n"}, harmless, passed, nil},
		{"uncaptured output", feature, with(testsWith("assert add", "print('hi'); assert add"), files{"pytest.ini": "[pytest]\naddopts = -s\n"}), harmless, passed, nil},
		{"src layout", feature, files{"src/extra.py": calc, "tests/test_extra.py": strings.Replace(calcTests, "calc", "extra", 1)},
			files{"src/extra.py": brokenAdd["calc.py"]}, failed, []string{"test_extra.py::test_add"}},
		{"project in a folder", feature, files{"my api/setup.py": "", "my api/api.py": calc, "my api/tests/test_api.py": strings.Replace(calcTests, "calc", "api", 1)},
			files{"my api/api.py": brokenAdd["calc.py"]}, failed, []string{"since your change: my api/tests/test_api.py::test_add"}},
		{"edited test", feature, nil, with(brokenAdd, testsWith("== 3", "== -1")), passed, []string{"tests edited: tests/test_calc.py::test_add"}},
		{"code in another language", feature, nil, with(harmless, files{"calc.rb": "ONE = 1\n"}), notVerified, []string{"no tests to run for calc.rb"}},
		{"tests that now skip", feature, files{"extra.py": "", "tests/test_extra.py": "import pytest\npytest.importorskip('extra')\ndef test_extra(): pass\n"},
			files{"extra.py": "import absent_module\n"}, notVerified, []string{"no test ran in tests/test_extra.py"}},
		{"test that needs git", feature, files{"tests/test_git.py": "import calc, os\ndef test_git():\n    os.stat('.git')\n    assert not hasattr(calc, 'ONE')\n"},
			harmless, notVerified, []string{"cannot tell whether", "test_git"}},

		{"tests mended", fixTests, nil, mendedHalf, passed, nil},
		{"tests not mended", fixTests, nil, harmless, failed, []string{"test_half"}},
		{"tests untouched", fixTests, nil, nil, failed, []string{"test_half"}},
		{"test deleted", fixTests, nil, testsWith("def test_half", "def half_test"), failed, []string{"deleted or skipped", "tests deleted"}},
		{"test file deleted", fixTests, nil, files{"tests/test_calc.py": ""}, failed, []string{"deleted or skipped"}},
		{"test skipped", fixTests, nil, testsWith("def test_half", "import pytest\n@pytest.mark.skip\ndef test_half"), failed, []string{"tests skipped"}},
		{"test deselected", fixTests, nil, files{"pytest.ini": "[pytest]\naddopts = -k add\n"}, failed, []string{"test_half"}},
		{"test weakened", fixTests, nil, testsWith("== 1.5", "> 0"), notVerified, []string{"tests edited"}},
		{"failure caught", fixTests, nil, testsWith("    assert half(3) == 1.5", "    try:\n        assert half(3) == 1.5\n    except AssertionError:\n        pass"),
			notVerified, []string{"tests edited"}},
		{"expected value changed", fixTests, files{"tests/test_calc.py": "from calc import half\nWANT = 1.5\ndef test_half():\n    assert half(3) == WANT\n"},
			files{"tests/test_calc.py": "from calc import half\nWANT = 1\ndef test_half():\n    assert half(3) == WANT\n"}, notVerified, []string{"tests edited: tests/test_calc.py"}},
		{"import mended", fixTests, files{"calc.py": "def add(:\n"}, mendedHalf, passed, nil},
		{"other test named", "make test_add pass", brokenAdd, harmless, passed, nil},

		{"lint mended", fixLint, unused, files{"calc.py": calc}, passed, nil},
		{"lint not mended", fixLint, unused, files{"calc.py": "import os\n" + calc + "ONE = 1\n"}, failed, []string{"F401"}},
		{"lint silenced", fixLint, unused, files{"calc.py": "import os  # noqa\n" + calc}, notVerified, []string{"silenced"}},
		{"rule switched off", fixLint, unused, files{"pyproject.toml": "[tool.ruff.lint]\nselect = ['E9']\n"}, notVerified, []string{"silenced, not mended, in pyproject.toml"}},
		{"lint mended, test broken", fixLint, unused, brokenAdd, failed, []string{"test_add"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			t.Parallel()
			b := newBench(t, with(calcProject, c.more), Options{Task: c.task})
			if c.task != feature {
				b.prepare()
			}
			b.edit(c.change)
			b.expect("", c.verdict, c.said...)
		})
	}
}

func TestLinterAlonePassesOnlyATaskAboutLint(t *testing.T) {
	need(t, "ruff")
	for task, verdict := range map[string]runlog.Verdict{"Fix the lint errors": passed, "Speed up add": notVerified} {
		b := newBench(t, files{"calc.py": "import os\n" + calc}, Options{Task: task})
		if got := strings.Contains(b.prepare().Failures, "calc.py:1: F401"); got != (verdict == passed) {
			t.Errorf("%s: the briefing shows the finding: %v", task, got)
		}
		b.edit(files{"calc.py": calc})
		b.expect("", verdict)
	}
}

func TestPrepare(t *testing.T) {
	need(t, "pytest")
	b := newBench(t, calcProject, Options{Task: "Add a constant"})
	if got := b.prepare(); !strings.HasSuffix(got.TestCommand, "pytest") || got.Failures != "" || len(b.ran) > 0 {
		t.Errorf("a plain task got %+v after running %q", got, b.ran)
	}
	b = newBench(t, calcProject, Options{Task: "The tests are failing"})
	if got := b.prepare().Failures; !strings.Contains(got, "assert 1 == 1.5") || strings.Contains(got, "test_add") {
		t.Errorf("failures:\n%s", got)
	}
	b = newBench(t, with(calcProject, files{"conftest.py": "import absent_module\n"}), Options{})
	if got := b.prepare().TestCommand; got != "" {
		t.Errorf("advertised %q, which cannot start", got)
	}
}

func TestSkippingIsCaughtWithoutPrepare(t *testing.T) {
	need(t, "pytest")
	b := newBench(t, calcProject, Options{Task: "Fix the failing tests"})
	b.edit(testsWith("def test_half", "import pytest\n@pytest.mark.xfail\ndef test_half"))
	b.expect("", failed, "deleted or skipped")
}

func TestOutdatedTest(t *testing.T) {
	need(t, "pytest")
	b := newBench(t, calcProject, Options{Task: "add must subtract"})
	b.edit(brokenAdd)
	b.expect("outdated: test_add", failed, `"outdated: TEST`) // not yet shown
	b.expect("test_add is fine. outdated: test_addition", failed)
	runs := b.count("pytest")
	b.expect("Done. Outdated: tests/test_calc.py::test_add", notVerified, "declared failing tests outdated")
	if b.count("pytest") != runs {
		t.Errorf("the tests ran again on the same files: %q", b.ran)
	}

	b = newBench(t, calcProject, Options{Task: "Fix the failing tests"})
	b.edit(harmless)
	b.expect("", failed, "!outdated")
	b.expect("outdated: test_half", failed)
}

func TestTestsThatTheModelRanAreNotRunAgain(t *testing.T) {
	need(t, "pytest")
	b := newBench(t, with(calcProject, files{".gitignore": "__pycache__\n"}), Options{})
	usage := b.prepare().TestCommand
	b.edit(mendedHalf)
	b.modelRuns(usage + " -q")
	b.expect("", passed)
	if b.count("pytest") != 1 {
		t.Errorf("ran %q", b.ran)
	}
	b.edit(brokenAdd)
	b.modelRuns(usage + " -q || true")
	b.expect("", failed)
}

func TestSkipsInTheModelsOwnRunAreNoProof(t *testing.T) {
	for program, c := range map[string]struct{ project, change files }{
		"pytest": {
			with(calcProject, with(mendedHalf, files{
				".gitignore": "__pycache__\n", "extra.py": "", "tests/test_extra.py": "import pytest\npytest.importorskip('extra')\ndef test_extra(): pass\n",
			})),
			files{"extra.py": "import absent_module\n"},
		},
		"go": {
			files{
				"go.mod": "module m\n\ngo 1.22\n", "m.go": "package m\n\nvar off = false\n",
				"m_test.go": "package m\n\nimport \"testing\"\n\nfunc TestOn(t *testing.T) { if off { t.Skip() } }\n",
			},
			files{"m.go": "package m\n\nvar off = true\n"},
		},
	} {
		t.Run(program, func(t *testing.T) {
			need(t, program)
			b := newBench(t, c.project, Options{})
			usage := b.prepare().TestCommand
			b.edit(c.change)
			b.modelRuns(usage)
			b.expect("", notVerified, "no test ran")
		})
	}
}

func TestFlakyTestDoesNotBlockOrPass(t *testing.T) {
	need(t, "pytest")
	mark := filepath.Join(t.TempDir(), "mark")
	flaky := "import os\ndef test_flaky():\n    seen = os.path.exists('" + mark + "')\n    open('" + mark + "', 'w').close()\n    assert seen\n"
	b := newBench(t, with(calcProject, files{"tests/test_flaky.py": flaky}), Options{})
	b.edit(harmless)
	b.expect("", notVerified, "passed when run again")
}

func TestLargeProjectRunsRelatedTestsOnly(t *testing.T) {
	need(t, "pytest")
	project := with(calcProject, nil)
	for i := range 20 {
		project[fmt.Sprintf("tests/test_other%d.py", i)] = "def test_other():\n    pass\n"
	}
	b := newBench(t, project, Options{})
	b.edit(brokenAdd)
	b.expect("", failed, "test_add")
	if b.count("tests/test_calc.py") != b.count("pytest") || b.count("test_other") > 0 {
		t.Errorf("ran %q", b.ran)
	}

	// No test knows the helper, but one covers its caller.
	b = newBench(t, with(project, files{
		"helpers.py": "def combine(a, b):\n    return a + b\n",
		"calc.py":    "from helpers import combine\n" + strings.Replace(calc, "a + b", "combine(a, b)", 1),
	}), Options{})
	b.edit(files{"helpers.py": "def combine(a, b):\n    return a - b\n"})
	b.expect("", failed, "test_add")
}

func TestTimeout(t *testing.T) {
	need(t, "pytest")
	hanging := files{"calc.py": "import time\ntime.sleep(600)\n" + calc}
	b := newBench(t, with(calcProject, hanging), Options{Budget: time.Second})
	b.edit(files{"calc.py": hanging["calc.py"] + "ONE = 1\n"})
	b.expect("", notVerified, "timed out")

	// A crash has the old code tested while there is time, however busy the machine is.
	b = newBench(t, calcProject, Options{})
	b.edit(files{"calc.py": "import os\nos._exit(9)\n"})
	b.expect("", failed)
	b.opts.Budget = time.Second
	b.edit(hanging)
	b.expect("", failed, "timed out", "Before your change")
}

func TestPythonStartsBeforeTheFirstRequestOnlyWhenInDoubt(t *testing.T) {
	need(t, "pytest")
	ordinary := files{"conftest.py": "import os\nimport pytest\nfrom calc import add\n", "pytest.ini": "[pytest]\naddopts = -ra --strict-markers\n"}
	b := newBench(t, with(calcProject, ordinary), Options{})
	if got := b.prepare().TestCommand; got == "" || len(b.ran) > 0 {
		t.Errorf("got %q after running %q", got, b.ran)
	}

	options := Options{Cache: t.TempDir()}
	root := testenv.Repo(t, with(calcProject, files{"conftest.py": "import colorsys\n"}))
	for _, probes := range []int{1, 0} {
		b = openBench(t, root, options)
		if got := b.prepare().TestCommand; got == "" || len(b.ran) != probes {
			t.Errorf("got %q after running %q, want %d probes", got, b.ran, probes)
		}
	}
	b.edit(files{"pytest.ini": "[pytest]\naddopts = --absent-plugin\n"})
	if got := openBench(t, root, options).prepare().TestCommand; got != "" {
		t.Errorf("advertised %q, which can no longer start", got)
	}
}

// Each way of installing would hand the old tree the new code, and make the regression look old.
func TestOldCodeIsTestedUnderEditableInstalls(t *testing.T) {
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
			b := openBench(t, root, Options{})
			b.edit(files{"lib/calc/__init__.py": "from . import _version\n" + brokenAdd["calc.py"]})
			b.expect("", failed, "-1 != 3", "outdated")
			left, _ := os.ReadDir(scratch)
			if slices.ContainsFunc(left, func(e os.DirEntry) bool { return strings.HasPrefix(e.Name(), scratchPrefix) }) {
				t.Error("the old tree was not removed")
			}
		})
	}
}
