package syntax

import (
	"strings"
	"testing"
)

func TestWithoutCommentsKeepsCodeAndLineNumbers(t *testing.T) {
	for file, c := range map[string]struct{ text, want string }{
		"a.py":  {"def f():\n    '''Doc.\n    More.'''\n    return '# kept'  # gone\n", "def f(): return '# kept'"},
		"a.go":  {"//go:build x\n\npackage a // gone\n\nvar u = \"//kept\" /* gone */\n", `//go:build x package a var u = "//kept"`},
		"a.rs":  {"/// Doc.\nfn f() {} // gone\n", "fn f() {}"},
		"a.txt": {"# kept\n", "# kept"},
	} {
		got := string(WithoutComments(file, []byte(c.text)))
		if strings.Join(strings.Fields(got), " ") != c.want || strings.Count(got, "\n") != strings.Count(c.text, "\n") {
			t.Errorf("%s: got %q, want the lines of %q", file, got, c.want)
		}
	}
}
