package syntax

import (
	"strings"
	"testing"
)

func TestIntroduced(t *testing.T) {
	const python = "def f(x):\n    if x:\n        return 1\n    return 2\n"
	const golang = "package a\n\nfunc f() {}\n"
	for _, test := range []struct{ name, path, before, after, want string }{
		{"Go is exact", "a.go", golang, "package a\n\nfunc f() { x := }\n", "syntax error at line 3: expected operand"},
		{"Go that tree-sitter rejects", "a.go", golang, golang + "var p = new(42)\n", ""},
		{"Go that was broken", "a.go", golang + "var = 1\n", "\n" + golang + "var = 1\n", ""},
		{"a new file", "a.go", "", "package", "possible syntax error at line 1"},
		{"a fixture", "x/testdata/a.go", golang, "package", "possible syntax error"},
		{"JSON is exact", "a.json", "{}", "{\n\"a\": 1,\n}", "syntax error at line 3: invalid character '}'"},
		{"JSON that takes comments", "tsconfig.json", "{}", "{ // strict\n}", ""},
		{"an old error hides no new one", "a.js", "let = = 1;\n\nf();\n", "g();\nlet = = 1;\n\nf(1 2);\n", "possible syntax error at line 4"},
		{"a missing token", "a.c", "int a;\n", "int a;\nint f() { return 1 }\n", `possible syntax error at line 2: missing ";"`},
		{"valid code that was flagged before", "a.rs", "unsafe extern \"C\" {}\n", "fn f() {}\nunsafe extern \"C\" {}\n", ""},
		{"an unclosed bracket", "a.py", python, python + "g(1\n", "possible syntax error at line 5"},
		{"an indent", "a.py", python, python + "      g()\n", "possible syntax error at line 5: unexpected indent"},
		{"an unindent", "a.py", python, python + "  g()\n", "possible syntax error at line 5: unindent does not match"},
		{"an empty block", "a.py", python, "def f(x):\n    if x:\n    return 2\n", "possible syntax error at line 3: expected an indented block"},
		{"an empty last block", "a.py", python, python + "class A:\n", "possible syntax error at line 5: expected"},
		{"free indentation", "a.py", python, python + "x = {1:\n      2}  # a:\n   # b\ny = '''\n  \\''':\n''' \\\r\n   + '#'\nif y: pass\n", ""},
		{"no checker", "a.txt", "", "((", ""},
	} {
		got := ""
		if problem := Introduced(test.path, []byte(test.before), []byte(test.after)); problem != nil {
			got = problem.String()
		}
		if !strings.HasPrefix(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%s: got %q, want %q", test.name, got, test.want)
		}
	}
}
