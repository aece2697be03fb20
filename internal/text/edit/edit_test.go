package edit

import (
	"errors"
	"strings"
	"testing"
)

type example struct{ name, path, text, old, repl, want string }

func TestReplace(t *testing.T) {
	for forgiven, examples := range map[string][]example{
		"": {
			{"exact", "a.py", "a = 1\nb = 2", "b = 2", "b = 3", "a = 1\nb = 3"},
			{"part of a word", "a.py", "get_colour()\n", "colour", "color", "get_color()\n"},
			{"context cut inside a word", "a.py", "x = 1  # the value\n", "x = 1  # the val", "x = 2  # the val", "x = 2  # the value\n"},
			{"after an escape", "a.py", `"a\nno way"`, "no way", "a way", `"a\na way"`},
			{"CRLF", "a.py", "a\r\nb\r\nc\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\nc\r\n"},
			{"mixed endings", "a.py", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nc\nx\nd", "A\r\nb\nc\r\nx\r\nd\n"},
			{"endings on purpose", "a.sh", "a\r\nb\r\n", "a\r\n", "a\n", "a\nb\r\n"},
			{"not UTF-8", "a.py", "# \xcf\xf0\xe8\nx = 1\n", "x = 1", "x = 2", "# \xcf\xf0\xe8\nx = 2\n"},
			{"deletion that leaves new", "a.py", "a()\nb()\n", "a()\nb()\n", "a()\n", "a()\n"},
			{"new in place", "a.py", "if a:\n    b()\n", "b()", "b()\n    c()", "if a:\n    b()\n    c()\n"},
			{"new branch", "a.py", "if a:\n    b()\n", "b()", "b()\nelse:\n    c()", "if a:\n    b()\nelse:\n    c()\n"},
			{"new function", "a.py", "def f():\n    b()\n", "b()", "b()\n\ndef g(): pass", "def f():\n    b()\n\ndef g(): pass\n"},
		},
		"indentation": {
			{"new at the margin", "a.py", "def f():\n    b()\n", "b()", "if a:\n    b()", "def f():\n    if a:\n        b()\n"},
			{"inside the indentation", "a.go", "\t\ta()\n", "\ta()\n", "\ta()\n\tb()\n", "\t\ta()\n\t\tb()\n"},
			{"deleted inside the indentation", "a.py", "    a()\n    b()\n", "  a()\n", "", "    b()\n"},
			{"a tab short", "a.go", "\t\ta()\r\n\t\tb()\r\n", "\ta()\n\tb()", "\ta()\n\tc()", "\t\ta()\r\n\t\tc()\r\n"},
			{"tabs as spaces", "a.go", "\tif a {\n\t\tb()\n\t}\n", "    if a {\n        b()", "    if a {\n        if c {\n            b()\n        }", "\tif a {\n\t\tif c {\n\t\t\tb()\n\t\t}\n\t}\n"},
			{"spaces as tabs", "a.py", "if a:\n  b()\n", "if a:\n\tb()", "if a:\n\tif c:\n\t\tb()", "if a:\n  if c:\n    b()\n"},
			{"another unit", "a.py", "if a:\n    b()\n", "if a:\n  b()", "if a:\n  if c:\n    b()", "if a:\n    if c:\n        b()\n"},
			{"raw string", "a.go", "\t\ta()\n\t\tb()\n", "\ta()\n\tb()", "\ta(`\nx\n`)\n\tb()", "\t\ta(`\nx\n`)\n\t\tb()\n"},
		},
		"spacing":     {{"kept lines keep theirs", "a.py", "f( a )  \nb\n", "f(a)\nb", "f(a)\nc", "f( a )  \nc\n"}},
		"blank lines": {{"omitted", "a.py", "a\n\n\nb\n", "a\nb", "a\nc", "a\n\n\nc\n"}},
		"omitted comments": {
			{"line", "a.go", "a()\n// why\nb()\n", "a()\nb()", "a()\nc()", "a()\n// why\nc()\n"},
			{"tail", "a.py", "a = 1  # why\nb\n", "a = 1\nb", "a = 2\nb", "a = 2  # why\nb\n"},
			{"docstring", "a.py", "def f():\n  '''Why.'''\n  b\n", "def f():\n  b", "def f():\n  a\n  b", "def f():\n  '''Why.'''\n  a\n  b\n"},
		},
		"quotes": {{"other kind", "a.py", "f('a')\nb\n", "f(\"a\")\nb", "f(\"a\")\nc", "f('a')\nc\n"}},
		"line numbers": {
			{"cat -n", "a.py", "if a:\n    b\n", "     1\tif a:\n     2\t    b", "     1\tif a:\n     2\t    c", "if a:\n    c\n"},
			{"new has a number of its own", "a.py", "d = {\n}\n", "1\td = {\n2\t}", "d = {\n    404: a,\n}", "d = {\n    404: a,\n}\n"},
			{"colon", "a.py", "if a:\n    b\n", "9: if a:\n10:     b", "if a:\n    c", "if a:\n    c\n"},
		},
		"escapes": {
			{"line breaks", "a.go", "a(\"x\")\nb()\n", `a(\"x\")\nb()`, `a(\"x\\n\")\nc()`, "a(\"x\\n\")\nc()\n"},
			{"quotes alone", "a.go", "a(\"x\")\n", `a(\"x\")`, `a(\"x\n\")`, "a(\"x\\n\")\n"},
			{"entities", "a.go", "a < b\n", "a &lt; b", "a &gt; b", "a > b\n"},
		},
		"non-ASCII characters": {
			{"curly in old", "a.go", "f(\"a\")\n", "f(“a”)", "f(“b”)", "f(\"b\")\n"},
			{"curly in the file", "a.md", "So it’s one — or two.\n", "it's one - or", "it's one - and", "So it’s one — and two.\n"},
			{"unreadable", "a.py", "x = 1 # \xcf\xf0\n", "x = 1 # \ufffd\ufffd", "x = 2 # \ufffd\ufffd", "x = 2 # \xcf\xf0\n"},
		},
		"skipped lines": {{"dots", "a.py", "def f(a):\n  b\n  c\n  d\n", "def f(a):\n  ...\n  d", "def f(z):\n  ...\n  e", "def f(z):\n  b\n  c\n  e\n"}},
		"indentation, partial lines": {
			{"cut context", "a.go", "\t\ta()\n\t\tb()\n\t\tc(1, 2)\n", "\ta()\n\tb()\n\tc(", "\ta()\n\tx()\n\tc(", "\t\ta()\n\t\tx()\n\t\tc(1, 2)\n"},
		},
	} {
		for _, e := range examples {
			res, err := Replace(e.text, e.old, e.repl, Options{Path: e.path})
			if got := strings.Join(res.Forgiven, ", "); err != nil || res.Text != e.want || got != forgiven {
				t.Errorf("%s: got %q forgiving %q, %v; want %q forgiving %q", e.name, res.Text, got, err, e.want, forgiven)
			}
		}
	}
}

func TestRefusals(t *testing.T) {
	for _, e := range []example{
		{"empty", "a.py", "a\n", "", "b", "old is empty"},
		{"no change", "a.py", "a\n", "a", "a", "the same"},
		{"twice", "a.py", "a\nb\na\n", "a", "c", "2 places (lines 1, 3)"},
		{"overlapping", "a.py", "a\na\na\n", "a\na", "c", "2 places (lines 1, 2)"},
		{"twin at another depth", "a.go", "\ta()\n\tb()\nx\n\t\ta()\n\t\tb()\n", "    a()\n    b()", "    c()", "2 places (lines 1, 4)"},
		{"code differs", "a.py", "x\ndef f(a):\n\treturn a + 1\ny\n", "def f(a):\n\treturn a + 2", "pass", "at line 3. Lines 2-3:\ndef f(a):\n\treturn a + 1"},
		{"nothing near", "a.py", "x = 1\n", "launch(rocket)", "y", "nor is anything like it"},
		{"empty file", "a.py", "", "x", "y", "nor is anything like it"},
		{"space in a string", "a.py", "f('a  b')\n", "f('a b')", "g()", "Line 1:"},
		{"space in a command", "a.sh", "rm a /b\n", "rm a/b", "ls", "Line 1:"},
		{"another block structure", "a.py", "if a:\n    b\nc\n", "if a:\n    b\n    c", "if a:\n    b\n    d", "indented differently"},
		{"only old is off", "a.py", "    a\n    b\n", "  a\n  b", "    a\n    c", "indented differently"},
		{"comment would be lost", "a.py", "a\n# why\nb\n", "a\nb", "c", "leaves out a comment"},
		{"misquoted deletion", "a.py", "keep()\ndrop(a, b)\n", "keep()\ndrop(a, c)\n", "keep()\n", "drop(a, b)"},
		{"end of a longer name", "a.py", "max = 1\n", "x = 1", "x = 2", "longer name or number. Line 1:\nmax = 1"},
		{"start of a longer number", "a.py", "x = 10\n", "x = 1", "x = 2", "longer name"},
		{"old and new start a longer number", "a.py", "x = 100\n", "x = 1", "x = 10", "longer name"},
		{"new starts another number", "a.py", "x = 15\n", "x = 10", "x = 1", "x = 15"},
		{"misquoted end of a line", "a.py", "y = a + b + d\n", "y = a + b + c", "y = a + b", "a + b + d"},
		{"misquoted start of a line", "a.py", "d = 1; go(a)\n", "c = 1; go(a)", "go(a)", "d = 1"},
		{"key taken for a line number", "a.py", "    403: 'missing',\n", "404: 'missing',", "404: 'gone',", "403"},
		{"skip only in old", "a.py", "a\nb\nc\n", "a\n...\nc", "d", "old "},
		{"skip moved", "a.py", "a\nb\nc\n", "a\n...\nc", "try:\n  a\n  ...\n  c", "old "},
		{"condition over a skip", "a.py", "if a:\n  b\n  c\n", "if a:\n  ...\n  c", "if z:\n  ...\n  c", "old "},
		{"UTF-8 into another encoding", "a.py", "# \xe9\nx\n", "x", "é", "not UTF-8"},
		{"placeholder", "a.py", "a\nb\nc\n", "a\nb\nc", "z\n# ... rest unchanged", "placeholder"},
	} {
		if res, err := Replace(e.text, e.old, e.repl, Options{Path: e.path}); err == nil || !strings.Contains(err.Error(), e.want) {
			t.Errorf("%s: got %+v, %v; want an error with %q", e.name, res, err, e.want)
		}
	}
}

func TestAlreadyApplied(t *testing.T) {
	for _, e := range []example{
		{name: "changed", text: "x = 2\r\n", old: "x = 1", repl: "x = 2"},
		{name: "shortened", text: "f(a + b)\n", old: "a + b + c", repl: "a + b"},
		{name: "appended", text: "a\nb\n", old: "a\n", repl: "a\nb\n"},
		{name: "looks like an omitted comment", text: "a\n# why\nb\n", old: "a\nb", repl: "a\n# why\nb"},
		{name: "deleted", text: "a\nc\n", old: "a\nb\nc", repl: "a\nc"},
		{name: "shifted", text: "    a\n    b\n", old: "  a\n", repl: "  a\n  b\n"},
	} {
		if res, err := Replace(e.text, e.old, e.repl, Options{Path: "a.py"}); err != nil || !res.AlreadyApplied || res.Text != e.text {
			t.Errorf("%s: got %+v, %v", e.name, res, err)
		}
	}
}

func TestExactForgivesOnlyLineEndings(t *testing.T) {
	const text = "\ta\r\n\tb\r\n"
	if res, err := Replace(text, "a\n\tb", "a\n\tc", Options{Exact: true}); err != nil || res.Text != "\ta\r\n\tc\r\n" {
		t.Errorf("got %+v, %v", res, err)
	}
	var miss *NoMatchError
	if _, err := Replace(text, "a\nb", "a\nc", Options{Exact: true}); !errors.As(err, &miss) || miss.Nearest != "\ta\n\tb" {
		t.Errorf("got %v", err)
	}
}

func TestReplaceLines(t *testing.T) {
	const text = "class A:\r\n    def f():\r\n        a\r\nz"
	const want = "class A:\r\n    def g():\r\n        b\r\nz"
	for _, repl := range []string{"def g():\n    b", "    def g():\n        b\n", "def g():\n        b", "def g():\n\tb", "      def g():\n          b"} {
		if got, err := ReplaceLines(text, 2, 3, repl); err != nil || got != want {
			t.Errorf("%q: got %q, %v", repl, got, err)
		}
	}
	if _, err := ReplaceLines(text, 2, 5, "x"); err == nil {
		t.Error("replaced lines past the end")
	}
}

func TestInsertAfter(t *testing.T) {
	for line, want := range []string{"x\r\na\r\nb", "a\r\nx\r\nb", "a\r\nb\r\nx\r\n", "a\r\nb\r\nx\r\n"} {
		if got, err := InsertAfter("a\r\nb", line, "x\n"); err != nil || got != want {
			t.Errorf("after %d: got %q, %v", line, got, err)
		}
	}
}

func TestCheckElision(t *testing.T) {
	const before = "top\na\nb\nc\nd\nend\n"
	for middle, refused := range map[string]bool{
		"# ... rest of the file": true, "// rest of the code remains the same": true, "/* ... existing code ... */": true,
		"<!-- unchanged -->": true, "[... 4 lines ...]": true, `"""Sum. [... 4 lines ...]"""`: true, "...": true, "# ...": true,
		"// other methods unchanged": true, "# (previous code here)": true,
		"# ... 其余代码保持不变 ...": true, "// 其他方法不变": true, "# ... остальной код ...": true, "// ... resto del archivo": true, "# 其他用户不能修改": false,
		"# the rest of the list is sorted below": false, "...rest,": false, "x[..., 0]": false, "...     more()": false,
		"a\nb\nc\n...": false, "a\nb\n# ... existing code ...\nc\nd": false,
	} {
		after := "top\n" + middle + "\nend\n"
		if err := CheckElision(before, after); (err != nil) != refused {
			t.Errorf("%q: got %v", middle, err)
		}
		if err := CheckElision(after, "new "+after); err != nil {
			t.Errorf("%q was there before: %v", middle, err)
		}
	}
}
