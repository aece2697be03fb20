package chat_test

import (
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

// testRun prints what pytest would, with chatter after its totals.
const testRun = `printf '%s\n' 'F..' '=== FAILURES ===' '___ test_area ___' one two three 'E   assert 5 == 6' four five six \
  '1 failed, 2 passed in 0.10s' seven eight nine ten eleven twelve; false`

func TestTheScreenShowsEffectsAndTotals(t *testing.T) {
	w := newWorld(t, fix.And("bash", command("sed -i 's/first/only/' docs/notes.txt")).And("bash", command("sh run.sh")), say("Done."))
	testenv.Write(t, w.path("run.sh"), testRun)
	s := w.chat()
	s.do("go", "-first note", "+only note", "✗ 1 failed, 2 passed", "test_area", "assert 5 == 6", "more lines (Ctrl+O)", "Done.")
	if shown := s.text(); strings.Count(shown, "+    return w * h") != 1 || strings.Contains(shown, "twelve") {
		t.Errorf("the screen is:\n%s", shown)
	}
	s.press("\x0f")
	s.see("twelve")
}

func TestAGateFailureIsShownOnce(t *testing.T) {
	submit := modeltest.Use("submit", nil)
	w := newWorld(t, fix.And("submit", nil), submit, submit, submit)
	testenv.Write(t, w.path("run.sh"), testRun)
	out := w.Run(w.dir, "make area multiply", "--verify", "sh run.sh").Expect(4).Stdout
	if strings.Count(out, "twelve") != 1 || strings.Count(out, "assert 5 == 6") != 1 {
		t.Errorf("printed:\n%s", out)
	}
}

func TestCommittingInAChat(t *testing.T) {
	w := newWorld(t, say("It adds."), fix, say("Done."), edit("shapes.py", "w * h", "h * w"), say("Swapped."))
	testenv.Write(t, w.path("docs/notes.txt"), "mine\n")
	w.pipe("/commit\nwhat does area do?\nmake area multiply\n/commit\n/commit\nswap them\n").Expect(0, "nothing to commit", "Committed ")
	wantText(t, w.pipe("/diff\n/commit Swap the factors\n", "--continue").Expect(0, "Committed ").Stdout, "-    return w * h")

	if log := testenv.Git(t, w.dir, "log", "--format=%B%n", "-2", "--name-only"); strings.Join(strings.Fields(log), " ") !=
		"Swap the factors shapes.py make area multiply shapes.py" {
		t.Errorf("the log is:\n%s", log)
	}
	if status := testenv.Git(t, w.dir, "status", "--porcelain"); status != "M docs/notes.txt" {
		t.Errorf("the status is %q", status)
	}
}

func TestAReviewInAChatCanBeActedOn(t *testing.T) {
	w := newWorld(t, modeltest.Use("report", `{"findings": [{"file": "shapes.py", "line": 2, "severity": "blocking", "message": "It subtracts."}]}`),
		say("Will do."), say("Own review."))
	testenv.Write(t, w.path("shapes.py"), strings.Replace(wrongArea, "+", "-", 1))
	w.pipe("/review\nfix that\n").Expect(0, "shapes.py:2: blocking: It subtracts.", "Will do.")
	w.wantSent(1, "shapes.py:2: blocking: It subtracts.", "fix that")

	testenv.Write(t, w.path(".claude/commands/review.md"), "Review it my way")
	w.pipe("/review\n").Expect(0, "Own review.")
	w.wantSent(2, "Review it my way")
}

func TestPickingARunToResume(t *testing.T) {
	w := newWorld(t, say("About apples."), say("About pears."), say("About plums."), say("More on apples."))
	for _, fruit := range []string{"apples", "pears", "plums"} {
		w.pipe("tell me of " + fruit + "\n").Expect(0)
	}
	s := w.start("--resume")
	s.see("Go on with:", "tell me of apples", "tell me of plums")
	s.press("\x1b")
	s.wantExit(2)

	s = w.start("--resume", "--confirm")
	s.see("tell me of apples")
	s.press("es")
	s.at("Go on with: es")
	s.press("\x1b[B\r")
	s.see("About apples.")
	s.idle()
	s.do("more", "More on apples.")
	w.wantSent(3, "tell me of apples", "not pears")
}

func TestExpandingShowsWhatTheModelWasSpared(t *testing.T) {
	w := newWorld(t, modeltest.Use("bash", command("seq -f 'entry %g of the list' 900")), say("Done."))
	s := w.chat()
	s.do("go", "Done.")
	w.wantSent(1, "not entry 450 ")
	s.press("\x0f")
	s.see("entry 450 ")
}
