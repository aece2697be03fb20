package distill

import (
	"regexp"
	"slices"
	"strings"
	"sync"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

// A kind is what a line means to the reader.
type kind int

const (
	plain   kind = iota // not recognised
	noise               // progress and banners
	pass                // a test that did not fail; ends a failure
	summary             // a run's totals
	warning
	alarm // not recognised, but worded like trouble

	heading    // starts the report of a failed test, whose name the rule captures
	mention    // names a failed test, which may have a report elsewhere
	diagnostic // a compiler's or linter's error: place and message in one line
	finding    // a diagnostic that is listed under the name of its file
	trace      // starts a stack trace, alone or inside a report

	message      // says why a test failed; the first one counts
	cause        // the same, but the last one counts, as in chained exceptions
	detail       // goes on from a message, or shows the failing statement
	frame        // a stack frame, whose path or class the rule captures
	libraryFrame // the same, outside the project
	captured     // what a failed test printed
)

// A rule recognises one kind of line. All rules apply to all output, since one
// command may run many tools, so each must be specific.
type rule struct {
	kind    kind
	literal string // text that the line must hold; it spares most lines the pattern
	pattern string
}

type compiledRule struct {
	rule
	regexp func() *regexp.Regexp
}

// rules lists the rules of every family. The first that matches decides.
var rules = sync.OnceValue(func() []compiledRule {
	var compiled []compiledRule
	for _, r := range slices.Concat(pytestRules(), pythonRules(), goRules(), cargoRules(),
		nodeRules(), mavenRules(), otherRunnerRules(), compilerRules(), installerRules()) {
		compiled = append(compiled, compiledRule{r, lazy.Regexp(r.pattern)})
	}
	return compiled
})

// classify returns the kind of a line, and what its rule captured.
func classify(text string) (k kind, capture string) {
	text = text[:min(len(text), shownWidth)]
	for _, r := range rules() {
		if !strings.Contains(text, r.literal) {
			continue
		}
		if m := r.regexp().FindStringSubmatch(text); m != nil {
			return r.kind, m[min(1, len(m)-1)]
		}
	}
	return classifyByWords(text), ""
}

// classifyByWords is the rule for output of no known tool.
func classifyByWords(text string) kind {
	if strings.Contains(text, "Error: ") || strings.Contains(text, "Exception: ") {
		return alarm
	}
	k := plain
	previous := ""
	isBreak := func(r rune) bool {
		return r > 127 || !isLetter(byte(r)) && !isDigit(byte(r)) && !strings.ContainsRune("_-/=", r)
	}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), isBreak) {
		switch strings.TrimPrefix(word, "level=") {
		case "error", "errors", "err", "fail", "fails", "failed", "failure", "failures", "failing", "fatal", "panic",
			"critical", "exception", "abort", "aborted", "denied", "refused", "killed", "segmentation", "assertion",
			"cannot", "unable", "mismatch", "timeout", "timed", "crashed":
			if previous != "0" && previous != "no" {
				return alarm
			}
		case "warning", "warn":
			k = warning
		case "found", "ok":
			if previous == "not" {
				return alarm
			}
		case "such":
			if previous == "no" {
				return alarm
			}
		}
		previous = word
	}
	return k
}

// isLoud reports whether an alarm is marked as one, and does not merely use such a word.
func isLoud(text string) bool {
	return slices.ContainsFunc([]string{"FAIL", "ERROR", "FATAL", "PANIC", "CRITICAL", "rror:", "Exception", "fatal:"}, func(mark string) bool {
		return strings.Contains(text, mark)
	})
}

// isLibrary reports whether a frame's path or class lies outside the project.
func isLibrary(place, root string) bool {
	if root != "" {
		place = strings.TrimPrefix(place, strings.TrimSuffix(root, "/")+"/")
	}
	folders := []string{"site-packages/", "dist-packages/", "/lib/python", "node_modules/", "/pkg/mod/", "/gems/", "/vendor/",
		"//org.junit.", "/.cargo/", "/go/src/runtime/", "/go/src/testing/"}
	prefixes := []string{"<frozen", "/usr/lib/", "/usr/local/go/", "/rustc/", "node:", "java.", "jdk.", "sun.", "org.junit.",
		"org.opentest4j.", "org.apache.maven."}
	return lists.AnyIn(place, folders) ||
		slices.ContainsFunc(prefixes, func(s string) bool { return strings.HasPrefix(place, s) })
}
