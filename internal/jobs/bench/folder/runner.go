package folder

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"twa/internal/verify/testlog"
)

// runner is how the tests of one language run.
type runner struct {
	name string
	// marks match the names of its test files.
	marks []string
	// probe runs a test that must pass, in an empty folder.
	probe string
	// script runs the tests in the folder {tests}.
	script string
	parse  func(io.Reader) testlog.Log
	// compiles is added to the default time limit.
	compiles time.Duration
	// silent runners may name no tests, and their status says it all.
	silent bool
	// controls match the files that could change a verdict without fixing anything.
	controls []string
}

func runners() []runner {
	return []runner{
		{name: "bash", marks: []string{"run.sh"}, probe: "true", script: "bash {tests}/run.sh", parse: testlog.JavaScript, silent: true},
		{
			name: "go test", marks: []string{"*_test.go"}, script: "go test -v -count=1 ./{tests}/...", parse: testlog.Go, compiles: 2 * time.Minute,
			// This also fills an empty build cache, which no task's time limit should pay for.
			probe: "go mod init probe; echo package probe > probe_test.go; go test",
		},
		{
			name: "pytest", marks: []string{"test_*.py", "*_test.py"}, probe: "echo 'def test(): pass' > test_probe.py; python -m pytest -v",
			script: "python -m pytest -v -rA --color=no -p no:cacheprovider {tests}/", parse: pytestLog,
			controls: []string{
				"conftest.py", "pytest.ini", ".pytest.ini", "pytest.toml", ".pytest.toml", "pyproject.toml", "setup.cfg", "tox.ini",
				// python -m would import these in place of the real ones, and load the plugins that they list.
				"pytest", "pytest.py", "_pytest", "pluggy", "pluggy.py", "sitecustomize.py", "*.dist-info", "*.egg-info",
			},
		},
		{
			name: "node --test", marks: []string{"*.js", "*.mjs", "*.cjs"}, probe: ": > probe.js; node --test probe.js", parse: testlog.JavaScript,
			// Versions of Node.js disagree on what a folder means, so the shell lists the files.
			script: `shopt -s globstar nullglob; files=({tests}/**/*[._-]{test,spec}.*js); test -n "$files" || files=({tests}/*.*js)
for file in {tests}/**/test{,[_-]*}.{,c,m}js; do [[ ! -f $file || " ${files[*]} " = *" $file "* ]] || files+=("$file"); done
node --test "${files[@]}"`,
		},
	}
}

func runnerFor(files fs.FS) (runner, error) {
	names, err := fileNames(files, goldTests)
	if err != nil {
		return runner{}, err
	}
	for _, r := range runners() {
		if r.runs(names) {
			return r, r.checkRunsAll(names)
		}
	}
	return runner{}, errors.New(goldTests + " holds no tests for pytest, Go or Node.js, and no run.sh")
}

// testNames match what is plainly a test, in any language that a task is likely to mix in.
var testNames = []string{
	"test_*.py", "*_test.py", "*_test.go", `*[._\-]test.*[jt]s`, `*[._\-]spec.*[jt]s`, "*.test.[jt]sx", "*.spec.[jt]sx",
	"test_*.sh", "*_test.sh", "*.bats", "*_test.rb", "*_spec.rb", "*_test.rs", "*Test.java",
}

// checkRunsAll refuses a gold test that would be left out, and so could never fail.
func (r runner) checkRunsAll(names []string) error {
	if r.silent { // a script runs what it likes
		return nil
	}
	for _, name := range names {
		isData := strings.Contains(name, "/testdata/") || strings.Contains(name, "/fixtures/")
		if matchesAny(testNames, name) && !matchesAny(r.marks, name) && !isData {
			return fmt.Errorf("%s would never run under %s: add a %s/run.sh that runs all the tests, or move it "+
				"to testdata/ if it is data", name, r.name, goldTests)
		}
	}
	return nil
}

func (r runner) runs(names []string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return matchesAny(r.marks, name) })
}

func (r runner) command(tests string) string { return strings.ReplaceAll(r.script, "{tests}", tests) }

func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		matched, _ := path.Match(pattern, path.Base(name)) // the patterns are constants
		return matched
	})
}

// fileNames lists what lies under dir.
func fileNames(files fs.FS, dir string) (names []string, err error) {
	err = fs.WalkDir(files, dir, func(name string, _ fs.DirEntry, err error) error {
		names = append(names, name)
		return err
	})
	return names, err
}
