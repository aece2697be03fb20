package bench

import (
	"os/exec"
	"strings"
	"testing"
)

func TestPlaceholdersStayWholeInAnyQuotes(t *testing.T) {
	words := map[string]string{"{task}": `"$(echo 'a  * $b')"`, "{model}": "'x y'"}
	for arguments, want := range map[string]string{
		`{task} "{task}" '{task}'`:       "[a  * $b][a  * $b][a  * $b]",
		`"Fix: {task}." 'it {model}'`:    "[Fix: a  * $b.][it x y]",
		`"$(printf %s {model})" {other}`: "[x y][{other}]",
		`"${model}" --m={model}`:         "[mine][--m=x y]",
	} {
		text, err := fill("model=mine; printf '[%s]' "+arguments, words)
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
