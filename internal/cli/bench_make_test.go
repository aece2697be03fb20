package cli

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/jobs/bench/history"
)

func commitFiles(t *testing.T, repo, message string, files map[string]string) {
	t.Helper()
	for name, text := range files {
		testenv.Write(t, filepath.Join(repo, name), text)
	}
	testenv.Git(t, repo, "add", "-A")
	testenv.Git(t, repo, "commit", "-qm", message)
}

// writeTimes tells whether anything in a folder was written, git's own files included.
func writeTimes(t *testing.T, dir string) string {
	t.Helper()
	var times strings.Builder
	err := filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err == nil {
			fmt.Fprintln(&times, path, info.ModTime())
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return times.String()
}

func TestBenchMakeGivesInstancesThatGrade(t *testing.T) {
	testenv.Program(t, "pytest")
	t.Parallel()
	work := t.TempDir()
	tests := "import os\nimport pages\n\ndef test_full():\n    assert pages.count(40) == 2\n"
	repo := testenv.Repo(t, map[string]string{"pages.py": "def count(n):\n    return n // 20\n", "test_pages.py": tests})
	// The flaky test fails in its second run alone, so at first it seems to show the fix.
	tests += fmt.Sprintf(`
def test_rest():
    assert pages.count(45) == 3 and pages.SIZE == 20

def test_flaky():
    with open(%q, "a") as runs:
        runs.write(".")
        assert runs.tell() != 2
`, filepath.Join(work, "runs"))
	fixed := "SIZE = 20\n\ndef count(n):\n    return -(-n // SIZE)\n"
	commitFiles(t, repo, "Count the last page too (#12)\n\nSigned-off-by: test <test@example.com>",
		map[string]string{"pages.py": fixed, "test_pages.py": tests, "CHANGES.md": "- A short last page is shown.\n"})
	commitFiles(t, repo, "Say what the module is for", map[string]string{"pages.py": "# Pages.\n" + fixed, "test_pages.py": "import pages\ndef test_size(): assert pages.SIZE\n"})
	commitFiles(t, repo, "Add a page of documentation", map[string]string{"README.md": "Pages.\n"})
	testenv.Write(t, filepath.Join(repo, "pages.py"), "work in progress")
	before := writeTimes(t, repo)

	user := clitest.NewUser(t, "PYTEST_DISABLE_PLUGIN_AUTOLOAD=1")
	args := []string{"bench", "make", repo, "--out", "made.jsonl", "--name", "team/pages"}
	user.Run(work, args...).Expect(0, "1 fail-to-pass, 1 pass-to-pass, 1 flaky", "no test fails before it", "Commits looked at: 3. Instances: 1.")
	user.Run(work, append(args, "--revisions", "HEAD~2")...).Expect(0, "Instances: 1.")
	var made history.Instance
	if err := json.Unmarshal([]byte(testenv.Read(t, filepath.Join(work, "made.jsonl"))), &made); err != nil {
		t.Fatalf("the file should hold one instance: %v", err)
	}
	statement := "Count the last page too\n\n- A short last page is shown.\n\nThe change is expected to define:\n- pages.py: `SIZE`\n"
	if made.Statement != statement || made.FailToPass[0] != "test_pages.py::test_rest" || strings.Contains(made.Patch, "test_") {
		t.Errorf("made %+v", made)
	}

	for predictions, rate := range map[string]string{"gold": "1/1 (100.0%)", "empty": "0/1 (0.0%)"} {
		user.Run(work, "bench", "--instances", "made.jsonl", "--repos", repo, "--predictions", predictions, "--out", predictions).Expect(0, rate)
	}
	user.Run(work, "bench", "compare", "empty", "gold").Expect(0, "+100.0 points")
	if writeTimes(t, repo) != before {
		t.Error("the repository was written to")
	}
}

func TestBenchMakeDetectsOtherRunners(t *testing.T) {
	const goTest = "package sum\nimport \"testing\"\nfunc TestDouble(t *testing.T) { if Double(2) != 4 { t.Fail() } }\n"
	const jsTest = "require('node:test')('doubles', () => require('node:assert').equal(require('../sum').double(2), 4));\n"
	for program, commits := range map[string][2]map[string]string{
		"go": {
			{"go.mod": "module sum\n", "sum.go": "package sum\n"},
			{"sum.go": "package sum\nfunc Double(n int) int { return 2 * n }\n", "sum_test.go": goTest},
		},
		"npm": {
			{"package.json": `{"scripts": {"test": "node --test"}}`, "sum.js": ""},
			{"sum.js": "exports.double = (n) => 2 * n;\n", "test/sum.test.js": jsTest},
		},
	} {
		t.Run(program, func(t *testing.T) {
			testenv.Program(t, program)
			t.Parallel()
			repo := testenv.Repo(t, commits[0])
			commitFiles(t, repo, "Add a function that doubles", commits[1])
			clitest.NewUser(t, "npm_config_update_notifier=false").Run(repo, "bench", "make", "--runs", "1").Expect(0, "1 fail-to-pass", `"PASS_TO_PASS":[]`)
		})
	}
}

func TestBenchMakeRefusals(t *testing.T) {
	t.Parallel()
	user, repo := clitest.NewUser(t), testenv.Repo(t, map[string]string{"notes.txt": "mine\n", "preds.jsonl": `{"instance_id": "a", "model_patch": ""}`})
	user.Run(t.TempDir(), "bench", "make").Expect(2, "not a git repository")
	user.Run(repo, "bench", "make", "--revisions", "nowhere").Expect(2, "--revisions", "nowhere")
	user.Run(repo, "bench", "make", "--name", "../up").Expect(2, "OWNER/NAME")
	user.Run(repo, "bench", "make", "--runs", "0").Expect(2, "at least 1")
	user.Run(repo, "bench", "make", "--out", "notes.txt").Expect(2, "not an instance")
	user.Run(repo, "bench", "make", "--out", "preds.jsonl").Expect(2, "not an instance")
	user.Run(repo, "bench", "make").Expect(1, "Instances: 0.")
}

func TestBenchMakeNamesTheLimitThatACommitIsOver(t *testing.T) {
	t.Parallel()
	repo := testenv.Repo(t, map[string]string{"a.py": ""})
	for name, count := range map[string]int{"code%d.py": 31, "tests/data/%d.txt": 99, "long%d.py": 1} {
		files := map[string]string{"test_a.py": "# " + name}
		for i := range count {
			files[fmt.Sprintf(name, i)] = strings.Repeat("x = 1\n", 401/count)
		}
		if count == 99 {
			files["a.py"] = "x = 1\n"
		}
		commitFiles(t, repo, "Change a great deal at once", files)
	}
	clitest.NewUser(t).Run(repo, "bench", "make").
		Expect(1, "31 source files, and the limit is 30", "101 files, and the limit is 100", "401 new lines of code, and the limit is 400")
}
