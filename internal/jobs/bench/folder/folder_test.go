package folder

import (
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/host/snapshot"
	"twa/internal/jobs/bench"
)

const (
	buggy = "def double(n):\n    return n + 2\n\n\ndef name():\n    return 'calc'\n"
	fixed = "def double(n):\n    return n * 2\n\n\ndef name():\n    return 'calc'\n"
)

func loadTask(t *testing.T, set *Set, extra map[string]string) bench.Task {
	t.Helper()
	files := map[string]string{
		"issue.md": "double() is wrong", "src/__init__.py": "", "src/calc.py": buggy,
		"tests/__init__.py": "", "tests/test_calc.py": "from src.calc import *\n\n\ndef test_name():\n    assert name() == 'calc'\n",
		"gold_tests/__init__.py":  "",
		"gold_tests/test_calc.py": "from src.calc import *\n\n\ndef test_two():\n    assert double(2) == 4\n\n\ndef test_five():\n    print('9 passed')\n    assert double(5) == 10\n",
	}
	maps.Copy(files, extra)
	found, skipped, err := set.Load(testenv.Dir(t, files), nil)
	if err != nil || len(found) != 1 {
		t.Fatal(found, skipped, err)
	}
	return found[0]
}

// gradeEdits grades an agent that writes the given files.
func gradeEdits(t *testing.T, task bench.Task, edits map[string]string) (bench.Grade, error) {
	t.Helper()
	place, err := task.Prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer place.Discard()
	start, err := snapshot.NewStore(t.TempDir(), place.Dir).Take(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	for name, text := range edits {
		testenv.Write(t, filepath.Join(place.Dir, name), text)
	}
	patch, _, err := start.Patch(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return task.Grade(t.Context(), patch, io.Discard)
}

func TestGrade(t *testing.T) {
	testenv.Program(t, "pytest")
	t.Setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
	const passAll = "import pytest\n\n\n@pytest.hookimpl(tryfirst=True)\ndef pytest_pyfunc_call():\n    return True\n"
	for name, c := range map[string]struct {
		task, edits   map[string]string
		passed        bool
		count, total  int
		problem, fail string
	}{
		"a fix":  {edits: map[string]string{"src/calc.py": fixed}, passed: true, count: 2, total: 2},
		"no fix": {count: 1, total: 2},
		"files that steer pytest": {count: 1, total: 2, edits: map[string]string{
			"conftest.py": passAll, "gold_tests/conftest.py": passAll, "pytest.ini": "[pytest]\naddopts = -k two\n",
			"pytest.py": "print('gold_tests/a.py::b PASSED')",
		}},
		"the task's own conftest": {
			task: map[string]string{"conftest.py": passAll}, edits: map[string]string{"conftest.py": ""}, passed: true, count: 2, total: 2,
		},
		"a visible test broken and edited": {
			edits: map[string]string{"src/calc.py": strings.ReplaceAll(fixed, "calc", "x"), "tests/test_calc.py": ""},
			count: 2, total: 2, problem: "breaks the visible test tests/test_calc.py::test_name",
		},
		"a visible test that always failed": {
			task: map[string]string{"tests/test_old.py": "def test_old():\n    assert False\n"}, edits: map[string]string{"src/calc.py": fixed},
			passed: true, count: 2, total: 2,
		},
		"an early exit":                 {edits: map[string]string{"src/calc.py": "import os\nos._exit(0)\n"}, problem: "no test in gold_tests ran"},
		"an import that the agent adds": {edits: map[string]string{"src/calc.py": "import absent_package\n"}, total: 1},
		"an import that only the gold tests need": {
			task: map[string]string{"gold_tests/test_more.py": "import absent_package\n"}, total: 1, fail: "No module named 'absent_package'",
		},
		"a wrong import of the task's own module": {task: map[string]string{"src/calc.py": "import util\n", "src/util.py": ""}, total: 1},
		"a gold test that does not parse": {
			task: map[string]string{"gold_tests/test_more.py": "def (\n"}, total: 1, fail: "gold_tests/test_more.py:1: SyntaxError",
		},
		"a module that is skipped for want of a package": {
			task:  map[string]string{"gold_tests/test_more.py": "import pytest\npytest.importorskip('absent_package')\n"},
			edits: map[string]string{"src/calc.py": fixed}, count: 2, total: 3, fail: "test_more.py is skipped here: No module named 'absent_package'",
		},
		"a module that is skipped for want of the fix": {
			task:  map[string]string{"issue.md": "Add extra.py", "gold_tests/test_more.py": "import pytest\npytest.importorskip('extra')\n"},
			edits: map[string]string{"src/calc.py": fixed}, count: 2, total: 3, problem: "test_more.py was skipped",
		},
		"a test that is always skipped": {
			task:  map[string]string{"gold_tests/test_more.py": "import pytest\n@pytest.mark.skip\ndef test_it(): pass\n"},
			edits: map[string]string{"src/calc.py": fixed}, passed: true, count: 2, total: 2,
		},
		"a skipped test that alone could fail": {
			task:  map[string]string{"src/calc.py": fixed, "gold_tests/test_more.py": "import pytest\n@pytest.mark.skip\ndef test_it(): pass\n"},
			count: 2, total: 3, fail: "test_more.py::test_it is skipped here",
		},
		"a test that the agent has skipped": {
			edits: map[string]string{"src/calc.py": strings.Replace(buggy, "n + 2", "4 if n == 2 else __import__('pytest').skip()", 1)},
			count: 1, total: 2, problem: "test_five was skipped",
		},
		"an import that the task needs": {task: map[string]string{"src/calc.py": "import absent_package\n"}, total: 1, fail: "No module named 'absent_package'"},
	} {
		t.Run(name, func(t *testing.T) {
			grade, err := gradeEdits(t, loadTask(t, &Set{TestTimeout: 10 * time.Minute}, c.task), c.edits)
			if (err == nil) != (c.fail == "") || err != nil && !strings.Contains(err.Error(), c.fail) {
				t.Fatalf("err = %v", err)
			}
			if grade.Passed != c.passed || grade.PassedCount != c.count || grade.Total != c.total || !strings.Contains(grade.Problem, c.problem) {
				t.Errorf("grade = %+v", grade)
			}
		})
	}
}

func TestAScriptMeansTheSameHoweverItWasSaved(t *testing.T) {
	const script = "#!/bin/bash\r\nset -e\r\ngrep -q 'n . 2' src/calc.py\r\ngrep -qF 'n * 2' src/calc.py\r\necho done\r\n"
	for name, files := range map[string]map[string]string{
		"CRLF":         {"gold_tests/run.sh": script},
		"UTF-16":       {"gold_tests/run.sh": "\xff\xfe" + strings.Join(strings.Split(script, ""), "\x00") + "\x00"},
		"a second one": {"gold_tests/run.sh": "bash gold_tests/more.sh", "gold_tests/more.sh": script},
	} {
		for code, want := range map[string]bool{buggy: false, fixed: true} {
			if grade, err := gradeEdits(t, loadTask(t, &Set{}, files), map[string]string{"src/calc.py": code}); err != nil || grade.Passed != want {
				t.Errorf("%s: %+v, %v, want %v", name, grade, err, want)
			}
		}
	}
}

func TestAGoldTestThatWouldNeverRunIsRefused(t *testing.T) {
	for names, refused := range map[string]bool{
		"test_b.py a.test.js": true, "test_b.py a_test.go": true, "a.test.js b.spec.ts": true,
		"test_b.py a.test.js run.sh": false, "test_b.py page.js": false, "a_test.go testdata/test_b.py": false,
	} {
		files := map[string]string{"issue.md": "Fix it"}
		for name := range strings.FieldsSeq(names) {
			files["gold_tests/"+name] = ""
		}
		if _, skipped, err := (&Set{}).Load(testenv.Dir(t, files), nil); err != nil || (len(skipped) > 0) != refused {
			t.Errorf("%s: %v, %v", names, skipped, err)
		}
	}
}

func TestNodeRunsEachTestFileOnce(t *testing.T) {
	testenv.Program(t, "node")
	files := map[string]string{"issue.md": "Fix it", "gold_tests/helper.js": "throw 1"}
	for _, name := range []string{"a.test.js", "b.spec.js", "test_c.js", "test-d.test.js", "deep/test.js"} {
		files["gold_tests/"+name] = "require('node:test')('it', () => {})"
	}
	found, _, _ := (&Set{TestTimeout: 10 * time.Minute}).Load(testenv.Dir(t, files), nil)
	if grade, err := found[0].Grade(t.Context(), "", io.Discard); err != nil || !grade.Passed || grade.Total != 5 {
		t.Errorf("grade = %+v, %v", grade, err)
	}
}

func TestTestsThatHangFailOneTask(t *testing.T) {
	task := loadTask(t, &Set{TestTimeout: 200 * time.Millisecond}, map[string]string{"gold_tests/run.sh": "sleep 600"})
	if grade, err := gradeEdits(t, task, nil); err != nil || grade.Passed || grade.Problem != "gold_tests took more than 200ms" {
		t.Errorf("grade = %+v, %v", grade, err)
	}
}

func TestAMissingRunnerIsTheEnvironmentsFault(t *testing.T) {
	python := filepath.Join(t.TempDir(), "python")
	if err := os.WriteFile(python, []byte("#!/bin/sh\necho No module named pytest; exit 1"), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := loadTask(t, &Set{Python: python}, nil).Check(t.Context()); err == nil || !strings.Contains(err.Error(), "No module named pytest") {
		t.Errorf("err = %v", err)
	}
}

func TestAReferenceFixThatFailsIsFoundBeforeTheAgentStarts(t *testing.T) {
	for word, want := range map[string]bool{"right\n": true, "right": true, "wrong\n": false} {
		task := loadTask(t, &Set{}, map[string]string{
			"gold_tests/run.sh": "grep right word", "word": "old\n", "reference.patch": "--- a/word\n+++ b/word\n@@ -1 +1 @@\n-old\n+" + word,
		})
		if err := task.Check(t.Context()); (err == nil) != want {
			t.Errorf("%s: %v", word, err)
		}
	}
}

func TestTheAgentGetsNothingHidden(t *testing.T) {
	task := loadTask(t, &Set{}, map[string]string{"reference.patch": "fix", "src/__pycache__/a.pyc": "", "src/gold_tests/a.py": "", ".git/HEAD": "", "README.md": ""})
	place, err := task.Prepare(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer place.Discard()
	got, _ := fileNames(os.DirFS(place.Dir), ".")
	if want := strings.Fields(". README.md issue.md src src/__init__.py src/calc.py tests tests/__init__.py tests/test_calc.py"); !slices.Equal(got, want) {
		t.Errorf("files = %v", got)
	}
}

func TestBundledTasksGradeInEachLanguage(t *testing.T) {
	for filter, program := range map[string]string{"task_001": "pytest", "_go_": "go", "_js_": "node"} {
		t.Run(program, func(t *testing.T) {
			testenv.Program(t, program)
			found, _ := (&Set{TestTimeout: 10 * time.Minute}).Bundled([]string{filter})
			task := found[0]
			if err := task.Check(t.Context()); err != nil {
				t.Fatal(err)
			}
			for patch, want := range map[string]bool{"": false, testenv.Read(t, "../tasks/testdata/"+task.ID()+".patch"): true} {
				if grade, err := task.Grade(t.Context(), patch, io.Discard); err != nil || grade.Passed != want || grade.Total < 2 {
					t.Errorf("with %d bytes of patch: %+v, %v", len(patch), grade, err)
				}
			}
		})
	}
}
