package batch

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/jobs"
	"twa/internal/text/script"
)

var (
	// unknownTest matches how pytest, Node and Cargo turn down the file or test in the group.
	unknownTest = lazy.Regexp("(?m)^(?:ERROR: (?:file or directory )?not found: |Could not find '|" +
		"error: no test target named `)([^'`\n]+).*")
	// unloadedTest matches how unittest does. A test's own faulty import reads the same, but names no part of the command.
	unloadedTest = lazy.Regexp(`(?:No module named|Start directory is not importable:|-\nAttributeError: .* has no attribute) '([^']+)'`)
	noTestRan    = lazy.Regexp(`(?m)^(?:=+ )?(?:no tests ran|\d+ deselected(?:, \d+ warnings?)?) in .*|^Ran 0 tests|` +
		`No test(?:s| files) found(?:, exiting with code 1|: .*)|\[no tests to run\]|^stat .*: directory not found|` +
		`0 passed; 0 failed; 0 ignored; 0 measured; [1-9]\d* filtered out|No tests (?:matching pattern|found for given includes).*`)
	someTestRan = lazy.Regexp(`(?m)^ok\s|--- (?:PASS|FAIL)|build failed|\b[1-9]\d* (?:passed|failed|passing)|` +
		`(?:^Ran|^# pass|Tests run:) [1-9]|ERROR collecting`)
	// idlePackage matches the line of a Go package in which no test ran.
	idlePackage = lazy.Regexp(`(?m)^ok\s.*\[no tests to run\]`)
	// onlyCompiles matches a `go test` that selects no test on purpose.
	onlyCompiles = lazy.Regexp(`\^\$|-bench|-run[= ]['"]?(?i:none|xxx)\b`)

	// asksForTests matches an order to make tests, as opposed to one that only speaks of them.
	asksForTests = lazy.Regexp(`(?im)(?:^|[.,:;*-] |\b(?:and|then|also|please|to) )` +
		`(?:write|add|create|generate|cover|port|move|rename|split|convert)\b[^\n]*(?:test|spec)|(?:^test|\b(?:new|with a|regression) test)`)
	asksToMend = lazy.Regexp(`(?i)\b(?:pass|fail|fix|mend|broken)`)
)

// missingTest returns the line in which a runner fails for want of a test, unless the job is to write that.
// Otherwise the agent would make up a test under the mistyped name, and pass it.
func (w *worker) missingTest(o outcome) string {
	if target, line := o.unfoundTarget(); !o.passed() && line != "" && !w.writesTest(target) {
		return line
	}
	return ""
}

// checkTestsRan returns an error for a check that passes because it selects no test, as `go test -run Typo` does.
func (w *worker) checkTestsRan(o outcome, hasWork bool) error {
	if target, line := o.unfoundTarget(); line != "" && (!hasWork || !w.writesTest(target)) {
		return fmt.Errorf("verify: `%s` passes only for want of a test: %s. If the job is to write one, say so in the task and set `guard`",
			jobs.FirstLine(o.command, 100), line)
	}
	return nil
}

// unfoundTarget returns what a check told its runner to run, and the line that says that there is no such test.
func (o outcome) unfoundTarget() (target, line string) {
	if found := unloadedTest().FindStringSubmatch(o.output); found != nil && strings.Contains(o.output, "unittest") {
		for _, word := range wordsOf(o.command) {
			isItsAttribute := strings.Contains(found[0], "attribute") && strings.Contains(word+".", "."+found[1]+".")
			if !o.passed() && (isItsAttribute || strings.HasPrefix(word+".", found[1]+".")) {
				return word, strings.TrimPrefix(found[0], "-\n")
			}
		}
	}
	if someTestRan().MatchString(idlePackage().ReplaceAllString(o.whole, "")) || onlyCompiles().MatchString(o.command) {
		return "", ""
	}
	if found := unknownTest().FindStringSubmatch(o.output); found != nil && strings.Contains(o.command, path.Base(found[1])) {
		return found[1], found[0]
	}
	for _, call := range script.Calls(o.command) {
		for _, word := range lists.Keep(call.Words[1:], func(word string) bool { return !strings.HasPrefix(word, "-") }) {
			target = word
		}
	}
	return target, strings.Trim(noTestRan().FindString(o.output), "= ")
}

// writesTest reports whether the job is to supply a test: a file, a dotted name, or FILE::NAME.
func (w *worker) writesTest(target string) bool {
	file, _, _ := strings.Cut(target, "::")
	if index.IsTestFile(file) && !w.mayWrite(file) {
		return false
	}
	names := strings.FieldsFunc(target, func(r rune) bool { return strings.ContainsRune("/:.^$", r) })
	if index.IsTestFile(target) {
		names = names[:len(names)-1] // its extension
	}
	isNamed := len(names) > 0 && speaksOf(w.job.Task, names[len(names)-1])
	if w.isItem(file) { // which the task and the paths name whether or not it is mistyped
		isNamed = !w.othersExist()
	} else if slices.Contains(w.job.Paths, file) {
		return true
	}
	return asksForTests().MatchString(w.job.Task) || isNamed && !asksToMend().MatchString(w.job.Task)
}

// mayWrite reports whether the job's paths allow a file that a check names, perhaps from another folder.
func (w *worker) mayWrite(file string) bool {
	return w.job.Allows(path.Clean(file)) || strings.Contains(strings.Join(w.job.Verify, " "), "cd ")
}

// speaksOf reports whether a text has a name, and not only as part of a longer word.
func speaksOf(text, name string) bool {
	text = strings.ToLower(text)
	return replaceWords(text, strings.ToLower(name), func(int, int) string { return "" }) != text
}
