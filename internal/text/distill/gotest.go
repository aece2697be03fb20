package distill

import (
	"slices"
	"strings"
)

func goRules() []rule {
	return []rule{
		{pass, "=== ", `^=== (?:RUN|PAUSE|CONT|NAME) +(\S*)`},
		{pass, "--- ", `^\s*--- (?:PASS|SKIP): (\S+)`},
		{heading, "--- FAIL: ", `^\s*--- FAIL: (\S+)`},
		{pass, "[no test files]", `^\?`},
		{pass, "PASS", `^PASS$`},
		{summary, "ok  \t", `^ok  \t`},
		{summary, "FAIL", `^FAIL(?:\t.*)?$`},
		{trace, "panic: ", `^panic: `},
		{trace, "fatal error: ", `^fatal error: `},
		{trace, "DATA RACE", `^WARNING: DATA RACE`},
		{noise, "testing.", `^(?:created by )?testing\.`},
		{noise, "panic(", `^panic\(`},
		{frame, ".go:", `^\s+(\S+\.go):\d+(?: \+0x\w+)?$`},
		{message, ".go:", `^\s+\S+\.go:\d+: `},
	}
}

// Bounds on the logs of tests that are still running.
const (
	maxRunningTests = 200
	maxLogLines     = 30
)

// goLogs holds what tests log under "go test -v" until their verdict, which comes after.
type goLogs struct {
	current string
	byTest  map[string][]*entry
}

// hold reports whether e is a log line of the running test, and keeps the last of those.
func (g *goLogs) hold(e *entry, name string) bool {
	if e.kind == pass && strings.HasPrefix(e.text, "=== ") {
		g.current = name
		return false
	}
	log, known := g.byTest[g.current]
	isLog := strings.HasPrefix(e.text, "    ") && e.kind != pass && e.kind != heading
	if g.current == "" || !isLog || !known && len(g.byTest) == maxRunningTests {
		return false
	}
	if len(log) == maxLogLines {
		log = slices.Delete(log, maxLogLines/2, maxLogLines/2+1)
	}
	g.byTest[g.current] = append(log, e)
	return true
}

// ended returns the log of the named test, if e is its verdict, and forgets it.
func (g *goLogs) ended(e *entry, name string) []*entry {
	if !strings.HasPrefix(strings.TrimSpace(e.text), "--- ") {
		return nil
	}
	log := g.byTest[name]
	delete(g.byTest, name)
	g.current = ""
	return log
}
