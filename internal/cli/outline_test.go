package cli

import (
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestOutline(t *testing.T) {
	dir := testenv.Dir(t, map[string]string{
		"a.py": "X = 1\n\nclass A(B):\n    def f(self): pass\n", "empty.go": "package a\n", "sub/notes.txt": "text\n",
		"min.js": strings.Repeat("a();", 10000),
	})
	for target, want := range map[string]string{
		"a.py":          "1 X\n3-4 class A(B)\n 4 def f(self): pass\n",
		"a.py::A":       "3-4 class A(B)\n 4 def f(self): pass\n",
		"empty.go":      "[no definitions]\n",
		"min.js":        "[not parsed: minified]\n",
		"a.py::Z":       "does not define Z",
		"a.py::A.ff":    "did you mean A.f?",
		"sub":           "is not a file",
		"sub/notes.txt": "not in a language that twa parses",
		"gone.py":       "no such file",
	} {
		cmd := outlineCommand()
		var out strings.Builder
		cmd.SetOut(&out)
		cmd.SetErr(&out)
		cmd.SetArgs([]string{"--working-dir", dir, target})
		if err := cmd.Execute(); err == nil && out.String() != want || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, %v; want %q", target, out.String(), err, want)
		}
	}
}
