package swebench

import (
	"cmp"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/text/plain"
	"twa/internal/verify/testlog"
)

var (
	// methodAgain matches the end of a name as Python prints it from 3.11 on: test_x (module.Class.test_x).
	methodAgain = lazy.Regexp(`^(\S+) \((\S+)\.(\S+)\)$`)
	// progress matches pytest's progress figure, which two official lists hold as if it were a test.
	progress = lazy.Regexp(`^\[\d+%\]$`)
	// pathParameter matches a pytest parameter that is an absolute path. Some lists keep only its last step.
	pathParameter = lazy.Regexp(`^([^[]*\[)(?:/[^/*][^*]*)?(/[^/*]*\])$`)
)

// outcomes finds a listed test in a run. The official lists were made by parsers that cut,
// shorten and misread names, so a name that is no test's is looked up as they would have read it.
type outcomes struct {
	exact, misread, aliases map[string]testlog.Status
}

func outcomesOf(log testlog.Log, output string) outcomes {
	o := outcomes{map[string]testlog.Status{}, map[string]testlog.Status{}, log.ByName()}
	for _, test := range log.Tests {
		o.exact[test.Name] = max(o.exact[test.Name], test.Status)
	}
	for line := range strings.Lines(plain.Text(output)) {
		o.readPytest(line)
		o.readUnittest(strings.TrimSpace(line))
	}
	return o
}

func (o outcomes) status(name string) testlog.Status {
	if progress().MatchString(name) {
		return testlog.Passed
	}
	older := name
	if m := methodAgain().FindStringSubmatch(name); m != nil && m[1] == m[3] {
		older = m[1] + " (" + m[2] + ")"
	}
	return cmp.Or(o.exact[older], o.misread[name], o.aliases[name])
}

// readPytest takes any line that starts with a status, also one that a test's own run of pytest printed. The last stands.
func (o outcomes) readPytest(line string) {
	word, rest, _ := strings.Cut(line, " ")
	status := map[string]testlog.Status{
		"PASSED": testlog.Passed, "XFAIL": testlog.ExpectedFailure, "SKIPPED": testlog.Skipped, "FAILED": testlog.Failed, "ERROR": testlog.Failed,
	}[word]
	if status == testlog.Absent {
		return
	}
	if status == testlog.Failed {
		rest, _, _ = strings.Cut(rest, " - ")
	}
	words := strings.Fields(rest)
	if len(words) == 0 {
		return
	}
	buttons := strings.NewReplacer("MouseButton.LEFT", "1", "MouseButton.RIGHT", "3") // Matplotlib's lists have them as numbers
	for _, name := range []string{words[0], strings.Join(words, " "), pathParameter().ReplaceAllString(words[0], "$1$2"), buttons.Replace(words[0])} {
		o.misread[name] = status
	}
}

// readUnittest takes all that precedes a verdict for the name, be it a docstring or what another test printed.
func (o outcomes) readUnittest(line string) {
	for ending, status := range map[string]testlog.Status{" ... ok": testlog.Passed, " ... FAIL": testlog.Failed, " ... ERROR": testlog.Failed} {
		if name, ok := strings.CutSuffix(line, ending); ok {
			o.misread[name] = status
		}
	}
}
