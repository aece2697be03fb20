package verify

import (
	"maps"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

var (
	// testHeader matches the line that starts a test, and captures its name or title.
	testHeader = lazy.Regexp(`^\s*(?:(?:async )?def (test\w*)|func ((?:Test|Fuzz|Example)\w*)|x?(?:it|test)(?:\.\w+)?\(\s*['"` + "`" + `](.+?)['"` + "`" + `]\s*,)`)
	// In Rust and Java it is a mark that makes the next function a test.
	testMark       = lazy.Regexp(`^\s*(?:#\[(?:\w+::)?test\b|@(?:Parameterized)?Test\b)`)
	markedFunction = lazy.Regexp(`\b(?:fn|void) (\w+)\(`)
	skipMark       = lazy.Regexp(`\b(?:skip(?:if|If|Unless|Test)?|xfail|XFAIL|expectedFailure|SkipTest|Skip(?:f|Now)?|todo|xit|xtest|xdescribe)\b\s*(?:[(:]|$)|#\[ignore|@(?:Disabled|Ignore)\b`)
)

// testEdits is what a change did to the tests that were there before.
type testEdits struct{ deleted, skipped, edited []string }

// reportTestEdits tells the user of weakened tests. If the task was to make
// them pass, their passing no longer proves it done.
func (p *pass) reportTestEdits() {
	var all testEdits
	for _, c := range p.changes {
		if (index.IsTestFile(c.path) || index.RoleOf(c.path) == index.Test || strings.HasSuffix(c.path, ".rs")) && !p.moved(c) {
			all.compare(c, p.isWanted)
		}
	}
	if files := pathsOf(lists.Keep(p.changes, change.selectsTests)); len(files) > 0 {
		p.note("tests may be left out by new settings in %s", list(files))
	}
	for i, tests := range [][]string{all.deleted, all.skipped, all.edited} {
		if len(tests) == 0 {
			continue
		}
		p.note("tests %s: %s", []string{"deleted", "skipped", "edited"}[i], list(tests))
		if p.goal.tests && (len(p.wanted) == 0 || slices.ContainsFunc(tests, p.isWanted)) {
			p.doubt("the tests that were to pass have been changed")
		}
	}
}

var (
	runnerSettings = lazy.Regexp(`^(\.?pytest\.(ini|toml)|pyproject\.toml|setup\.cfg|tox\.ini|conftest\.py|package\.json|(jest|vitest|vite)\.config\.\w+|pom\.xml)$`)
	testSelector   = lazy.Regexp(`(?m)(--deselect|--ignore|(?:addopts|pytest).*[\s"']-[km]\b|^\s*["']?-[km]\b|\b(collect_ignore|norecursedirs|testpaths|python_(files|classes|functions)|` +
		`pytest_(collection_modifyitems|ignore_collect)|test(PathIgnorePatterns|Match|Regex|NamePattern)|skipTests|maven\.test\.skip)|--test-(name|skip)-pattern|\bexclude:|<exclude>).*`)
)

// selectsTests reports whether a change adds or alters a runner's setting that says which tests to run.
func (c change) selectsTests() bool {
	if !runnerSettings().MatchString(path.Base(c.path)) {
		return false
	}
	before := testSelector().FindAllString(c.before, -1)
	return slices.ContainsFunc(testSelector().FindAllString(c.after, -1), func(setting string) bool { return !slices.Contains(before, setting) })
}

// isWanted reports whether a test, as file::name, is one that the task is about.
// A file alone stands for data or helpers, which any test may use.
func (p *pass) isWanted(test string) bool {
	file, name, _ := strings.Cut(test, "::")
	for _, tests := range p.wanted {
		if slices.ContainsFunc(tests, func(id testlog.ID) bool {
			return name == "" || runner.ShortName(id) == name || id.Name == name || strings.HasSuffix(id.Name, " > "+name) ||
				id.Name == "" && id.Suite == file
		}) {
			return true
		}
	}
	return false
}

// touchesTests reports whether the change holds more than source code.
func (p *pass) touchesTests() bool {
	return slices.ContainsFunc(p.changes, func(c change) bool { return index.RoleOf(c.path) != index.Source || strings.HasSuffix(c.path, ".rs") })
}

// compare notes what a change did. A wanted test may not even gain a line, which could catch its failure.
func (t *testEdits) compare(c change, wanted func(test string) bool) {
	before, after := testsIn(c.before), testsIn(c.after)
	skipsBefore, deletedBefore := len(t.skipped), len(t.deleted)
	for _, name := range slices.Sorted(maps.Keys(before)) {
		test := c.path + "::" + name
		body, ok := after[name]
		switch {
		case name == "":
		case !ok:
			t.deleted = append(t.deleted, test)
		case countSkips(body) > countSkips(before[name]):
			t.skipped = append(t.skipped, test)
		case !onlyGrew(before[name], body), wanted(test) && !slices.Equal(before[name], body):
			t.edited = append(t.edited, test)
		}
	}
	// A mark outside any test skips a class or the whole file.
	if len(before) > 1 && len(t.skipped) == skipsBefore && countSkips(after[""]) > countSkips(before[""]) {
		t.skipped = append(t.skipped, c.path)
	}
	// Expected values also stand in tables, parameter lists and golden files.
	if index.RoleOf(c.path) == index.Test && !c.deleted && len(t.deleted) == deletedBefore && lostData(before[""], after[""]) {
		t.edited = append(t.edited, c.path)
	}
}

// importOrComment matches a line that can change without changing what is asserted.
var importOrComment = lazy.Regexp(`^(?:(?:import|from|use) |#|//|/?\*|[A-Za-z_]\w*,$|(?:\w+ )?"[\w./-]+"$|[()]$)|\brequire\(`)

// lostData reports whether any other line is gone.
func lostData(before, after []string) bool {
	counts := make(map[string]int)
	for _, line := range after {
		counts[line]++
	}
	return slices.ContainsFunc(before, func(line string) bool {
		counts[line]--
		return counts[line] < 0 && !importOrComment().MatchString(line)
	})
}

// testsIn returns the lines of each test in a file, decorators included, by its
// name. The lines outside any test are under the empty name.
func testsIn(text string) map[string][]string {
	tests := map[string][]string{"": nil}
	var decorators []string
	name, depth := "", 0
	for line := range strings.Lines(text) {
		code := strings.TrimSpace(line)
		indent := strings.Index(line, code)
		if code == "" {
			continue
		}
		if indent <= depth && !strings.ContainsAny(code[:1], ")]}") {
			name = ""
		}
		if name == "" && (code[0] == '@' || strings.HasPrefix(code, "#[")) && !markedFunction().MatchString(code) {
			decorators = append(decorators, code)
			continue
		}
		if name == "" {
			name, depth = startedTest(line, decorators), indent
		}
		tests[name] = append(append(tests[name], decorators...), code)
		decorators = nil
	}
	return tests
}

// startedTest returns the name of the test that starts on a line, if one does.
func startedTest(line string, decorators []string) string {
	if m := testHeader().FindStringSubmatch(line); m != nil {
		return strings.Join(m[1:], "")
	}
	if m := markedFunction().FindStringSubmatch(line); m != nil && slices.ContainsFunc(append(decorators, line), testMark().MatchString) {
		return m[1]
	}
	return ""
}

func countSkips(lines []string) int { return len(lists.Keep(lines, skipMark().MatchString)) }

// onlyGrew reports whether a test has only gained lines, none of which ends it early.
func onlyGrew(before, after []string) bool {
	for _, line := range after {
		if len(before) > 0 && line == before[0] {
			before = before[1:]
		} else if strings.TrimSuffix(line, ";") == "return" {
			return false
		}
	}
	return len(before) == 0
}
