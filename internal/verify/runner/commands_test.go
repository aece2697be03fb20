package runner

import (
	"bytes"
	"errors"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/verify/testlog"
)

// installedRunner returns the runner of a project that uses this machine's programs, and the project's root.
func installedRunner(t *testing.T, program string, files map[string]string) (Runner, string) {
	t.Helper()
	testenv.Program(t, program)
	p := Project{Root: testenv.Dir(t, files), Files: slices.Sorted(maps.Keys(files)), Getenv: os.Getenv}
	runners := p.Runners()
	if len(runners) != 1 {
		t.Fatalf("found %d runners", len(runners))
	}
	return runners[0], p.Root
}

// wantOutcome runs a command, and expects its log to give one test an outcome.
func wantOutcome(t *testing.T, r Runner, root, command string, id testlog.ID, want testlog.Status) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	cmd.Dir = root
	output, _ := cmd.CombinedOutput() // the log says how it went
	if got := r.Parse(bytes.NewReader(output)).Status(id); got != want {
		t.Errorf("%s has status %d, want %d, after %s\n%s", id, got, want, command, output)
	}
}

func TestJestTakesPathsThatLookLikePatterns(t *testing.T) {
	const file = "app/(shop)/[id]/page.test.js"
	r, root := installedRunner(t, "jest", map[string]string{
		"package.json": `{"scripts": {"test": "jest"}}`,
		file:           "test('renders', () => {})\n",
	})
	id := testlog.ID{Suite: file, Name: "renders"}
	job, _ := r.Select(Scope{Named: []string{file}})
	wantOutcome(t, r, root, job.Command, id, testlog.Passed)
}

func TestPytestListsPassesWhateverItsSettings(t *testing.T) {
	for file, addopts := range map[string]string{"pytest.ini": "-xq", "tox.ini": "-xvs", ".pytest.ini": "-q", "pytest.toml": `["-q"]`} {
		r, root := installedRunner(t, "pytest", map[string]string{
			file:        "[pytest]\naddopts = " + addopts + "\n",
			"test_a.py": "def test_a():\n    print('hello')\n",
		})
		job, _ := r.Select(Scope{Named: []string{"."}})
		wantOutcome(t, r, root, job.Command, testlog.ID{Suite: "test_a.py", Name: "test_a.py::test_a"}, testlog.Passed)
	}
}

func TestUnittestRetriesNoOutputThatLooksLikeATest(t *testing.T) {
	p := project(t, map[string]string{"test_a.py": "class A(TestCase)"}, "bin/python")
	r := p.Runners()[0]
	failed := r.Parse(strings.NewReader("test_a (test_a.A.test_a) ... \nLoading (...)\nFAIL\n")).With(testlog.Failed)
	failed = append(failed, testlog.ID{Suite: "test_a.A", Name: "test_a (test_a.A)"})
	if got, want := r.Retry(Job{}, failed, p.Root), "python -m unittest -v test_a.A.test_a"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestShortName(t *testing.T) {
	for name, want := range map[string]string{
		"tests/a.py::Cart::test_total[1-2]": "test_total",
		"test_total (shop.CartTest)":        "test_total",
		"TestTotal/empty":                   "TestTotal",
		"TestGröße/f(":                      "TestGröße",
		"FuzzTotal/seed#0":                  "FuzzTotal",
		"cart::tests::total":                "total",
		"total(int, int[])[2]":              "total",
		"total[0: empty]":                   "total",
		"cart › total › is a > b":           "is a > b",
		"adds a/b":                          "adds a/b",
	} {
		if got := ShortName(testlog.ID{Name: name}); got != want {
			t.Errorf("%q: got %q, want %q", name, got, want)
		}
	}
}

func TestFindingsFollowALongLine(t *testing.T) {
	output := "a.go:1:2: " + strings.Repeat("x", 100<<10) + "\r\nb.go:3:4: unreachable code\r\n"
	if got := (Linter{dir: "api"}).Parse(strings.NewReader(output)); len(got) != 2 || got[1] != (Finding{"api/b.go", "3", "unreachable code"}) {
		t.Errorf("got %.40v", got)
	}
}

func TestSettingsAreReadThroughALinkButNotFromAPipe(t *testing.T) {
	p := Project{Root: testenv.Dir(t, map[string]string{"shared.ini": "[pytest]"})}
	if err := errors.Join(os.Symlink("shared.ini", filepath.Join(p.Root, "tox.ini")), syscall.Mkfifo(filepath.Join(p.Root, "setup.cfg"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if link, pipe := p.read("tox.ini"), p.read("setup.cfg"); link != "[pytest]" || pipe != "" {
		t.Errorf("read %q and %q", link, pipe)
	}
}
