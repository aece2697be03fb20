package bench

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestPlaceholdersStayWholeInAnyQuotes(t *testing.T) {
	values := map[string]string{"{task}": filepath.Join(t.TempDir(), "task.md"), "{model}": "x y"}
	testenv.Write(t, values["{task}"], "a  * $b")
	for arguments, want := range map[string]string{
		`{task} "{task}" '{task}'`:       "[a  * $b][a  * $b][a  * $b]",
		`"Fix: {task}." 'it {model}'`:    "[Fix: a  * $b.][it x y]",
		`"$(printf %s {model})" {other}`: "[x y][{other}]",
		`"${model}" --m={model}`:         "[mine][--m=x y]",
	} {
		text, err := fill("model=mine; printf '[%s]' "+arguments, values)
		if got, _ := exec.Command("bash", "-c", text).Output(); err != nil || string(got) != want {
			t.Errorf("%s gave %s, %v", arguments, got, err)
		}
	}
	for text, want := range map[string]string{" ": "empty", `agent "{task}`: "closing quote", `bash -lc 'agent {task}'`: "second shell"} {
		if err := CheckScript(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", text, err)
		}
	}
}
