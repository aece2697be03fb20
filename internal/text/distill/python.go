package distill

import "strings"

// pythonRules cover tracebacks, unittest, and the runners of Django and SymPy.
func pythonRules() []rule {
	return []rule{
		{trace, "Traceback (most", `^\s*Traceback \(most recent call last\):`},
		{frame, `File "`, `^\s*File "([^"]+)", line \d+`},
		{noise, "^", `^\s*[~^]+$`},

		{pass, " ... ", ` \.\.\. (?:ok|OK|skipped\b.*|expected failure)$`},
		{mention, " ... ", `\) \.\.\. (?:FAIL|ERROR)$`},
		{heading, " (", `^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (\w+) \(`},
		{summary, "Ran ", `^Ran \d+ tests? in `},
		{summary, "OK", `^OK(?: \(.*\))?$`},
		{summary, "FAILED (", `^FAILED \(`},

		{pass, " database", `^(?:Creating|Destroying|Cloning|Using existing) test database|^Skipping setup of unused`},
		{pass, "Testing against Django", `^Testing`},
		{pass, "Importing application ", `^Importing`},
		{pass, "System check identified no", `^System`},
		{noise, " (", `^test\w* \([\w.]+\)$`}, // the verdict follows the test's docstring
		{noise, ":", `^(?:Operations to perform|Running migrations|Synchronizing apps without migrations|` +
			`  Synchronize unmigrated apps|  Apply all migrations):`},
		{noise, "Creating table", `^\s+Creating`},
		{noise, "Applying ", `^\s+Applying \S+ OK$`},

		{pass, "test_", `^test_\w+ (?:.* )?(?:ok|[fswX])(?: +\[(?:OK|FAIL)\])?$`},
		{mention, "test_", `^test_\w+ [EF](?: +\[FAIL\])?$`},
		{noise, ".py[", `^\S+\.py\[\d+\] [.a-zA-Z]* *(?:\[OK\]|\[FAIL\])?$`},
		{noise, ": ", `^(?:executable|architecture|cache|ground types|numpy|hash randomization): `},
		{summary, "tests finished: ", `tests finished: \d+ passed`},
	}
}

// pythonTraceback finds the parts of a traceback that only their position marks:
// the source line under a frame, and the exception at the end.
type pythonTraceback struct {
	depth int // the indentation of the frames; 0 outside a traceback
}

func (p *pythonTraceback) adjust(k kind, text string) kind {
	body := strings.TrimLeft(text, " ")
	depth := len(text) - len(body)
	switch {
	case k == frame && strings.HasPrefix(body, `File "`):
		p.depth = depth
	case p.depth == 0 || k == noise || k == captured:
	case depth >= p.depth:
		return plain
	default:
		p.depth = 0
		if k == plain || k == alarm || k == warning || k == message {
			return cause
		}
	}
	return k
}
