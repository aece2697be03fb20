package verify

import (
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// excuseStatus is how far a failing test has come towards being set aside as
// one that asserts the old behaviour.
type excuseStatus int

const (
	eligible excuseStatus = iota + 1 // it passed on the old code
	shown                            // the model has been shown its failure
	declared                         // and has then called it outdated
)

var declaration = lazy.Regexp(`(?is)\boutdated[*_]*:(.*?)(?:\n\s*\n|$)`)

// offerExcuse notes a new failure. A test that the model wrote cannot be
// outdated, nor can code that does not load.
func (g *Gate) offerExcuse(id testlog.ID, before testlog.Status) {
	if before == testlog.Passed && id.Name != "" {
		g.excuses[id] = max(g.excuses[id], eligible)
	}
}

// markShown notes that the model is being shown failures, and reports whether it may declare any outdated.
func (g *Gate) markShown(tests []testlog.ID) bool {
	tests = lists.Keep(tests, func(id testlog.ID) bool { return g.excuses[id] == eligible || g.excuses[id] == shown })
	for _, id := range tests {
		g.excuses[id] = shown
	}
	return len(tests) > 0
}

// acceptExcuses reads "outdated: NAME, ..." in an explanation, and reports
// whether it set a test aside. A name is that of a test or of its whole suite.
func (g *Gate) acceptExcuses(explanation string) bool {
	accepted := false
	for _, m := range declaration().FindAllStringSubmatch(explanation, -1) {
		names := strings.FieldsFunc(m[1], func(r rune) bool { return strings.ContainsRune(", \n`'\"", r) })
		for id, status := range g.excuses {
			// "path::test" and "suite test" name one test, not its suite.
			wholeSuite := slices.Contains(names, id.Suite) && !g.namesTestOf(id.Suite, m[1])
			if status == shown && (wholeSuite || hasWord(m[1], runner.ShortName(id))) {
				g.excuses[id] = declared
				accepted = true
			}
		}
	}
	return accepted
}

func (g *Gate) namesTestOf(suite, text string) bool {
	for id := range g.excuses {
		if id.Suite == suite && hasWord(text, runner.ShortName(id)) {
			return true
		}
	}
	return false
}

func (g *Gate) excused(id testlog.ID) bool { return g.excuses[id] == declared }
