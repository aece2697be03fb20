package edit

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// However sloppily a run of lines is quoted, changing one of them moves no other
// byte, and the reverse edit restores them all.
func TestOnlyTheChangeMoves(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		unit := rapid.SampledFrom([]string{"\t", "    "}).Draw(t, "unit")
		quotedUnit := rapid.SampledFrom([]string{"\t", "    "}).Draw(t, "quoted unit")
		short := rapid.IntRange(0, 1).Draw(t, "levels short")
		n := rapid.IntRange(2, 12).Draw(t, "lines")
		first := rapid.IntRange(0, n-2).Draw(t, "first")
		last := rapid.IntRange(first+1, n-1).Draw(t, "last")
		target := fmt.Sprintf("step(%d)", rapid.IntRange(first, last).Draw(t, "target"))
		text, old := "func f() {\n"+unit+"start()\n", ""
		for i := range n {
			depth, body := rapid.IntRange(1, 2).Draw(t, "depth"), fmt.Sprintf("step(%d)", i)
			ending := rapid.SampledFrom([]string{"\n", "\r\n", "\n\n", "\r\n// caf\xe9\n"}).Draw(t, "ending")
			text += strings.Repeat(unit, depth) + body + ending
			if first <= i && i <= last {
				old += strings.Repeat(quotedUnit, depth-short) + body + "\n"
			}
		}
		repl := strings.Replace(old, target, "done()", 1)
		res, err := Replace(text, old, repl, Options{Path: "a.go"})
		if want := strings.Replace(text, target, "done()", 1); err != nil || res.Text != want {
			t.Fatalf("got %q, %v; want %q", res.Text, err, want)
		}
		if undone, err := Replace(res.Text, repl, old, Options{Path: "a.go"}); err != nil || undone.Text != text {
			t.Fatalf("undo gave %q, %v; want %q", undone.Text, err, text)
		}
	})
}

func FuzzReplace(f *testing.F) {
	f.Add("def f():\r\n\ta = 'x' # c\n\n\tb\n", "def f():\n  a=\"x\"\n  b", "def f():\n  c", true)
	f.Add("a {\n\tb\n\t/* c */\n\td\xff’\n}", "1: a {\n2: ...\n3: }", "a {\n...\n`\n}", false)
	f.Fuzz(func(t *testing.T, text, old, repl string, python bool) {
		opts := Options{Path: "a.go"}
		if python {
			opts.Path = "a.py"
		}
		_, _ = ReplaceLines(text, 1, 1, repl) // must not panic
		res, err := Replace(text, old, repl, opts)
		if err != nil {
			return
		}
		if res.AlreadyApplied && res.Text != text {
			t.Fatalf("already applied, yet changed to %q", res.Text)
		}
		// Blank lines aside, which an edit may take along, all above the match stays.
		above := strings.Join(strings.SplitAfter(text, "\n")[:res.Line-1], "")
		if !strings.HasPrefix(toLF(res.Text), strings.TrimRight(toLF(above), blanks+"\r\n")) {
			t.Fatalf("text above line %d moved: %q", res.Line, res.Text)
		}
	})
}
