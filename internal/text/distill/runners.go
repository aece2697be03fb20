package distill

import (
	"strings"

	"twa/internal/base/lazy"
)

// otherRunnerRules cover Mocha, RSpec, PHPUnit, GoogleTest, CTest, Gradle and the default report of node --test.
func otherRunnerRules() []rule {
	return []rule{
		{summary, "ing", `^ +\d+ (?:passing|failing)\b`},
		{summary, " example", `^\d+ examples?, \d+ failures?`},
		{summary, "Assertions: ", `^Tests: \d+, `},
		{summary, " tests ", `^\d+ tests completed|^\d+% tests passed`},
		{summary, "ℹ ", `^ℹ (?:tests|pass|fail) \d+$`},
		{summary, "ED  ] ", `^\[  (?:PASSED|FAILED)  \] \d+ tests?\b`},
		{mention, "✖ ", `^\s*✖ (.+) \([\d.]+ms\)$`},
		{mention, "[  FAILED  ] ", `^\[`},
		{mention, "***", `^ *\d+/\d+ Test +#\d+: `},
		{pass, "Passed", `^ *\d+/\d+ Test +#\d+: `},
		{pass, "  ", `^\[ (?:RUN +| +OK )\] |^ +Start +\d+: `},
		{pass, " > ", `^\S.* (?:PASSED|SKIPPED)$`},
		{heading, " > ", `^\S.* > (.+) FAILED$`},
		{heading, ": Failure", `^\S+:\d+: Failure$`},
		{frame, ".rb:", `^\s+# (\S+\.rb):\d+`},
		{frame, ".php:", `^(\S+\.php):\d+$`},
	}
}

var (
	listTitle = lazy.Regexp(`^(?:Failures:|There (?:was|were) \d+ (?:failure|error)s?:| +\d+ failing|✖ failing tests:)$`)
	listItem  = lazy.Regexp(`^ {0,3}\d+\) \S`)
)

// failureList follows the list of failures with which some runners end. Only
// there does a numbered or crossed line start a report.
type failureList struct {
	open bool
	// Mocha gives each enclosing suite a line, and ends the test's own title with a colon.
	mocha, inTitle bool
}

func (l *failureList) adjust(k kind, text string) kind {
	switch {
	case (strings.HasSuffix(text, ":") || strings.HasSuffix(text, " failing")) && listTitle().MatchString(text):
		*l = failureList{open: true, mocha: k == summary}
	case !l.open:
	case k == mention && strings.HasPrefix(text, "✖ "):
		return heading
	case l.inTitle || listItem().MatchString(text):
		if l.inTitle = l.mocha && !strings.HasSuffix(text, ":"); l.inTitle {
			return pass
		}
		return heading
	}
	return k
}
