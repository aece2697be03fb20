package script

import (
	"os/exec"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestDataIsNeverCodeInANestedProgram(t *testing.T) {
	const value = `it's  "a" $(echo b) ` + "`echo c` \\n * $HOME @x #{1}"
	for program, templates := range map[string][]string{
		"bash": {
			"printf %s @", "bash -c 'printf %s @'", `bash -o pipefail -ec "printf %s @"`, `sh -c 'printf %s "@"'`, `sh -c "printf %s '@'"`,
			"echo a | xargs -I{} sh -c 'printf %s @'", `eval "printf %s @"`, `bash -c "sh -c 'printf %s @'"`, `sh -c 'printf %s "$1"' sh @`,
			`bash -c "printf %s \"$(printf x >/dev/null)\"@"`, "bash <<'END'\nprintf %s @\nEND", "bash <<END\nprintf %s @\nEND",
			"bash -c cat <<'END'\n@\nEND",
		},
		"python3": {`python3 -c "print('@')"`, `python3 -Bc 'print("@")'`, "python3 - <<'END'\nprint('@')\nEND", `python3 -c 'import sys; print(sys.argv[1])' @`},
		"perl":    {`perl -e 'print "@"'`, `perl -le "print '@'"`},
		"node":    {`node -p "'@'"`, "node -e 'console.log(`@`)'"},
	} {
		t.Run(program, func(t *testing.T) {
			testenv.Program(t, program)
			for _, template := range templates {
				at := strings.Index(template, "@")
				data, err := Data(template, at, at+1, value)
				if err != nil {
					t.Fatal(err)
				}
				text := template[:at] + data + template[at+1:]
				if got, err := exec.Command("bash", "-c", text).Output(); strings.TrimSuffix(string(got), "\n") != value {
					t.Errorf("%s printed %q, %v", text, got, err)
				}
			}
		})
	}
	if data, _ := Data(`bash -c "@"`, 9, 10, "make lint"); data != "make lint" {
		t.Errorf("a whole program became %s", data)
	}
}
