package script

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestAValueIsNeverCodeAtAnyPlace(t *testing.T) {
	const value = `it's  "a" $(echo b) ` + "`echo c` \\n * $HOME"
	file := filepath.Join(t.TempDir(), "it's a file")
	testenv.Write(t, file, value)
	for _, template := range []string{
		"printf %s @", `printf %s "@"`, "printf %s '@'", "printf %s $'@'", `printf %s "$(printf %s @)"`, `printf %s "$(printf %s '@')"`,
		"a=`printf %s @`; printf %s \"$a\"", "a=`printf %s \"@\"`; printf %s \"$a\"", "# it's\nprintf %s @",
		"cat <<END\n@\nEND", "cat <<END\n$(printf %s @)\nEND", ": <<END\nit's\nEND\nprintf %s @", ": <<END; printf %s @\nit's\nEND", "cat <<'END'\n@\nEND", "cat <<\\END\n@\nEND",
	} {
		place, err := PlaceAt(template, strings.Index(template, "@"))
		if err != nil {
			t.Fatal(err)
		}
		fillings := []string{place.Text(value)}
		if place.opener != "<<'" { // where bash expands nothing
			fillings = append(fillings, place.FileText(file))
		}
		for _, filling := range fillings {
			text := strings.Replace(template, "@", filling, 1)
			if got, err := exec.Command("bash", "-c", text).Output(); strings.TrimSuffix(string(got), "\n") != value {
				t.Errorf("%s printed %q, %v", text, got, err)
			}
		}
	}
}

func TestALineBreakInAValueEndsNoCommentOrDocument(t *testing.T) {
	for _, template := range []string{": # @", ": <<END\n@\nEND", ": <<'END'\n@\nEND"} {
		place, _ := PlaceAt(template, strings.Index(template, "@"))
		text := strings.Replace(template, "@", place.Text("a\nEND\necho ran"), 1)
		if got, err := exec.Command("bash", "-c", text).CombinedOutput(); len(got) > 0 || err != nil {
			t.Errorf("%s printed %q, %v", text, got, err)
		}
	}
}
