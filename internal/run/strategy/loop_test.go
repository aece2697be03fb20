package strategy_test

import (
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestATestIsAskedForOnlyWhereTheGateWouldRunIt(t *testing.T) {
	testenv.Program(t, "make")
	files := areaFiles()
	files["Makefile"] = "test:\n\tsh shapes.sh\n"
	for flag, want := range map[string]bool{"--quiet": true, "--no-verify": false, "--verify=true": false} {
		s := newScene(t, files, areaEdit("$1 + $2", "$1 * $2"))
		s.start(areaTask, flag).Wait()
		if got := strings.Contains(s.server.Requests()[0].Body, "one short test added"); got != want {
			t.Errorf("with %s, a test is asked for: %v", flag, got)
		}
	}
}

func TestFixEndsOnceTheModelInsistsOnDoingNothing(t *testing.T) {
	s := newScene(t, areaFiles(), say("It cannot be done."), areaEdit("+", "-"), say("No."), say("Unused."))
	s.Run(s.dir, "fix", "--", areaCheck).Expect(4, "still fails")
	s.spent("step step step")
}
