package tools

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestReplacingEverywhere(t *testing.T) {
	files := map[string]string{
		"a.py": "f(1)\nf(2)\n", "src/b.py": "f(3)\r\ng()\r\n", "src/c.txt": "f(4)\n", "d.go": "package d\n\nvar x = f(5)\n", "keys": key + "\n",
	}
	b := newBench(t, files)
	b.ok(`smart_editor {"command":"replace_all","path":"**/*.py","old":"f(","new":"h("}`, "a.py (2), src/b.py (1)")
	b.holds("a.py", "h(1)\nh(2)\n")
	b.ok(`smart_editor {"command":"undo"}`)
	b.fails(`smart_editor {"command":"replace_all","path":".","old":"f(","new":"f(("}`, "d.go", "No file was changed")
	b.fails(`smart_editor {"command":"replace_all","path":"*.txt","old":"f(","new":"h("}`, "0 files", "**/*.txt", "src/c.txt")
	b.fails(`smart_editor {"command":"replace_all","path":"a.py:1-1","old":"f(","new":"h("}`, "whole files")
	b.fails(`smart_editor {"command":"replace_all","path":"keys","old":"0123","new":"x"}`, "within a secret")
	for name, text := range files {
		b.holds(name, text)
	}
	b.ok(`smart_editor {"replace_all":true,"path":"src","old":")\ng(","new":")\nk("}`)
	b.holds("src/b.py", "f(3)\r\nk()\r\n")
}

func TestInsertingBeside(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": shapes})
	b.ok(`smart_editor {"command":"after","path":"a.py","old":"import ma","new":"import os"}`)
	b.ok(`smart_editor {"command":"before","path":"a.py::Square.area","new":"def size(self):\n    return 1\n"}`)
	b.ok(`smart_editor {"command":"after","path":"a.py::Square","new":"class Dot:\n    pass"}`)
	b.fails(`smart_editor {"command":"before","path":"a.py","old":"return \"shape\"","new":"        log()"}`)
	b.ok(`smart_editor {"command":"before","path":"a.py::Circle","old":"return \"shape\"","new":"        log()"}`)
	b.ok(`smart_editor {"command":"after","path":"a.py","old":"UNIT  =  1","new":"HALF = 0.5"}`)
	b.ok(`smart_editor {"command":"after","path":"a.py","new":"# end"}`)
	b.holds("a.py", strings.NewReplacer(
		"import math\n", "import math\nimport os\n", "UNIT = 1\n", "UNIT = 1\nHALF = 0.5\n",
		"    @property", "    def size(self):\n        return 1\n\n    @property",
		"class Circle:\n    def name(self):\n", "class Dot:\n    pass\n\n\nclass Circle:\n    def name(self):\n        log()\n",
	).Replace(shapes)+"# end\n")
}

func TestInsertedCodeIsIndentedAsItsPlaceDemands(t *testing.T) {
	const python = "def f():\r\n    if a:\r\n        b()\r\n    return 1\r\n"
	const golang = "package g\n\nfunc f() {\n\tb()\n}\n"
	for _, test := range []struct{ path, text, args, want string }{
		{"a.py", python, `"command":"before","old":"return 1","new":"if c:\n    d()"`, "b()\r\n    if c:\r\n        d()\r\n    return"},
		{"a.py", python, `"command":"insert_after","old":"if a:","new":"c()"`, "a:\r\n        c()\r\n        b()"},
		{"a.py", python, `"command":"after","old":"return 1","new":"\nf()"`, "return 1\r\n\r\nf()\r\n"},
		{"a.go", golang, `"command":"after","old":"b()","new":"c()"`, "\tb()\n\tc()\n}"},
		{"a.go", golang, `"command":"before","old":"\tb()","new":"again:"`, "\nagain:\n\tb()"},
		{"a.go", golang, `"command":"append","new":"var x int"`, "}\nvar x int\n"},
		{"a.go::f", golang, `"command":"insert","new":"func g() {}"`, "}\n\nfunc g() {}\n"},
		{"a.md", "- a\n  b\n", `"command":"before","old":"b","new":"- c"`, "\n- c\n"},
	} {
		name, _, _ := strings.Cut(test.path, "::")
		b := newBench(t, map[string]string{name: test.text})
		b.ok(fmt.Sprintf(`smart_editor {"path":%q,%s}`, test.path, test.args))
		if got, _ := b.Workspace.Read(name); !strings.Contains(got, test.want) {
			t.Errorf("%s gave %q", test.args, got)
		}
	}
}

func TestEachOfJoinedLookupsKeepsItsShare(t *testing.T) {
	long := func(word string) (text string) {
		for i := range 2000 {
			text += fmt.Sprintf("%s %d\n", word, i)
		}
		return text
	}
	b := newBench(t, map[string]string{"d/a": long("apple"), "d/b": "short", "d/c": long("cherry")})
	if text := b.ok(`bash {"command":"cd d && cat a; cat b\ntail -n 1500 c"}`, "apple 50\n", "\nshort\n", "cherry 1999\n"); strings.Contains(text, "part-") {
		t.Errorf("a mark shows in %s", text)
	}
	b.ok(`bash {"command":"echo once >>log; cat d/a; cat d/c"}`)
	b.holds("log", "once\n")
}

func TestHabitsAndOddNames(t *testing.T) {
	b := newBench(t, map[string]string{
		"app/[id]/p.tsx": "needle\n", "cafe\u0301/a\u00a0b": "one\n", "gbk.c": "/* \xc4\xac\xc8\xcf */\n",
	})
	b.ok(`glob {"pattern":"app/[id]/*"}`, "p.tsx")
	b.ok(`grep<|channel|>commentary {"pattern":"needle","path":"**/[id]/*.tsx"}`, "p.tsx")
	b.ok(`bash {"command":"apply_patch <<'E'\n*** Begin Patch\n*** Update File: caf\u00e9/a b\n@@\n-one\n+two\n*** End Patch\nE"}`, "Edited")
	b.holds("cafe\u0301/a\u00a0b", "two\n")
	b.ok(`smart_reader {"path":"gbk.c"}`, "not UTF-8")
	b.ok(`grep {"pattern":"默认"}`, "not UTF-8", "gbk.c")
}

func TestOtherWorktreesAreLeftAlone(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": "def f():\n    pass\n"})
	b.ok(`bash {"command":"git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm a && git worktree add -q w/one"}`)
	equal(t, b.ok(`smart_editor {"command":"replace_all","path":"**","old":"pass","new":"return"}`), "Replaced in a.py (1).")
	equal(t, b.ok(renameCall("::f")), "Renamed in a.py (1).")
	b.ok(`grep {"pattern":"pass","path":"w/one"}`, "w/one/a.py")
}

func TestWhatWasSparedCanBeSentAfterAll(t *testing.T) {
	b := newBench(t, map[string]string{"a": "one\n"})
	b.ok(`smart_reader {"path":"a"}`)
	equal(t, b.Spared(), "")
	b.ok(`smart_reader {"path":"a"}`, "unchanged")
	equal(t, b.Spared(), "a:1-1\none\n")
}

func TestALookupIsNotRunFromTheProjectsEnvironment(t *testing.T) {
	b := newBench(t, map[string]string{"bin/ls": "#!/bin/sh\necho own\n", "bin/python": "#!/bin/sh\necho own\n"})
	b.Activation = func() []string { return []string{"PATH=" + b.path("bin") + ":" + os.Getenv("PATH")} }
	b.ok(`bash {"command":"chmod +x bin/*"}`)
	b.ok(`bash {"command":"python a.py"}`, "own")
	equal(t, b.ok(`bash {"command":"ls"}`), "$ ls\nbin")
}
