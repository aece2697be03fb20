package tasks

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/verify/testlog"
)

// language is the way in which a task's tests run. The script is given their folder.
type language struct {
	marker, program, script string
	parse                   func(io.Reader) testlog.Log
}

var languages = []language{
	{"src/__init__.py", "pytest", `PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONDONTWRITEBYTECODE=1 pytest -v "$1"`, testlog.Pytest},
	{"go.mod", "go", `go test -v -vet=off "./$1"`, testlog.Go},
	{"package.json", "node", `node --test --test-reporter=tap "$1"/*.test.js`, testlog.JavaScript},
}

func TestGoldTestsFailUntilTheReferenceFix(t *testing.T) {
	if len(Names()) != 12 {
		t.Errorf("tasks: %v", Names())
	}
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := extracted(t, name)
			if testenv.Read(t, filepath.Join(dir, "issue.md")) == "" {
				t.Error("the issue is empty")
			}
			lang := languageOf(t, dir)
			lang.expect(t, dir, "tests", testlog.Passed)
			lang.expect(t, dir, "gold_tests", testlog.Failed)

			fix, err := filepath.Abs(filepath.Join("testdata", name+".patch"))
			if err != nil {
				t.Fatal(err)
			}
			testenv.Git(t, dir, "init", "-q")
			testenv.Git(t, dir, "apply", "--include=src/*", fix)
			lang.expect(t, dir, "tests", testlog.Passed)
			lang.expect(t, dir, "gold_tests", testlog.Passed)
		})
	}
}

func extracted(t *testing.T, name string) string {
	dir := t.TempDir()
	files, err := Files(name)
	if err == nil {
		err = os.CopyFS(dir, files)
	}
	if err != nil {
		t.Fatal(err)
	}
	return dir
}

func languageOf(t *testing.T, dir string) language {
	i := slices.IndexFunc(languages, func(lang language) bool {
		_, err := os.Stat(filepath.Join(dir, lang.marker))
		return err == nil
	})
	if i < 0 {
		t.Fatal("no file tells the task's language")
	}
	testenv.Program(t, languages[i].program)
	return languages[i]
}

// expect runs a folder of tests. A failure must be a named test's, not a file's that does not load.
func (lang language) expect(t *testing.T, dir, folder string, want testlog.Status) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", lang.script, "sh", folder)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	named := slices.ContainsFunc(lang.parse(bytes.NewReader(output)).With(want), func(id testlog.ID) bool { return id.Name != "" })
	if pass := want == testlog.Passed; !named || pass != (err == nil) {
		t.Fatalf("%s should pass: %v, but ended with %v:\n%s", folder, pass, err, output)
	}
}
