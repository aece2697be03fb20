package script

import (
	"os/exec"
	"testing"
)

func TestStrictFailsWithAnyLine(t *testing.T) {
	for line, passes := range map[string]bool{
		"false": false, "false && true": false, "true && false && true": false, "! true": false, "false && cat <<END\nx\nEND": false,
		"true && true": true, "! false": true, "false || true": true, "set +e\nfalse && true": true,
		"[ -f /absent ] && . /absent && true": true, "[[ -f /absent ]] && false": true, "false && exit 1": true,
	} {
		text := Strict(line + "\n# next\ntrue")
		if err := exec.Command("bash", "-c", text).Run(); (err == nil) != passes {
			t.Errorf("%q: %v", text, err)
		}
	}
}
