package chat_test

import (
	"os/exec"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

const checkArea = `python3 -c 'from shapes import area; assert area(2, 3) == 6'`

func TestEveryTaskGetsWhatIsNotInView(t *testing.T) {
	w := newWorld(t, say("It adds."), say("Seen."), say("Seen."))
	for _, name := range []string{"a", "b", "c"} {
		testenv.Write(t, w.path(name+".py"), strings.Repeat("def "+name+"(x):\n    return x\n\n", 300))
	}
	testenv.Write(t, w.path("tax.py"), "def vat_rate():\n    return 0.19\n")
	w.pipe("what does `area` do?\nis vat_rate right?\nand does `area` use vat_rate?\n").Expect(0)
	w.wantSent(0, "w + h", "not 0.19")
	w.wantSent(1, "0.19")
	if last := w.request(2).Text(); strings.Count(last, "w + h") != 1 || strings.Count(last, "0.19") != 1 {
		t.Errorf("code is repeated in:\n%s", last)
	}
}

func TestATurnEndsWithTheGateAndProvesOnlyItsOwnChange(t *testing.T) {
	testenv.Program(t, "python3")
	w := newWorld(t, fix.And("bash", command(checkArea)).And("submit", map[string]any{"explanation": "Multiplied."}),
		edit("shapes.py", "w * h", "abs(w * h)").And("bash", command(checkArea)).And("submit", nil))
	out := w.pipe("make area multiply\nmake it positive\n").Expect(0, "Multiplied.", "Verification: not verified").Stdout
	if strings.Count(out, "Verification: passed") != 1 || len(w.model.Requests()) != 2 {
		t.Errorf("%d calls printed:\n%s", len(w.model.Requests()), out)
	}
}

func TestVerifyReplaysTheModelsCheckInTheProjectsEnvironment(t *testing.T) {
	testenv.Program(t, "python3")
	inVenv := strings.Replace(checkArea, "assert", `import sys; assert sys.prefix.endswith(".venv") and`, 1)
	w := newWorld(t, fix.And("bash", command(inVenv)), modeltest.Say("Done."))
	if out, err := exec.Command("python3", "-m", "venv", "--without-pip", w.path(".venv")).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	w.pipe("make area multiply\n/verify\n").Expect(0, "Verification: passed")
	w.wantSent(1, "not exit status")
}
