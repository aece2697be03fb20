package strategy_test

import (
	"path/filepath"
	"regexp"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

// userSaving is a command during which files change that it does not name, as when the user saves them.
func userSaving(t *testing.T) modeltest.Reply {
	script := filepath.Join(t.TempDir(), "slow")
	testenv.Write(t, script, "for name in notes draft; do echo mine >$name.txt; done")
	return modeltest.Use("bash", map[string]string{"command": "touch scratch; sh " + script})
}

func TestARolesTidyingSparesASaveAndDoesNotCommitIt(t *testing.T) {
	s := newScene(t, areaFiles(), userSaving(t), say("It adds."), areaEdit("+", "*"))
	plan := filepath.Join(t.TempDir(), "plan.yaml")
	testenv.Write(t, plan, "roles:\n  scout: {prompt: Look., tools: bash}\n  fixer: {prompt: Fix., tools: [smart_editor, submit], gives: edit}\n")
	s.solve(areaTask, "--plan", plan, "--commit").Expect(0, "Left alone", "draft.txt, notes.txt")
	s.changed("M notes.txt ?? draft.txt")
	s.Run(s.dir, "undo").Expect(0)
	has(t, s.read("notes.txt")+s.read("draft.txt"), "mine\nmine\n")
}

func TestWorkTakenBackAtALimitCanBePutBack(t *testing.T) {
	s := newScene(t, areaFiles(), say("shapes.sh"), editing("shapes.sh", "+", "*"))
	out := s.solve(areaTask, "--strategy", "review", "--max-steps", "2").Expect(3, "Taking back")
	s.changed("")
	id := regexp.MustCompile(`\d{8}-\d{6}\.\d{6}-\w{4}`).FindString(out.Stdout + out.Stderr)
	s.Run(s.dir, "undo", id).Expect(0)
	s.changed("M shapes.sh")
	s.Run(s.dir, "undo").Expect(0)
	s.changed("")
}
