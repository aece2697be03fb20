package tools

import (
	"os"
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

func TestReplacing(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": shapes})
	const multiply = `smart_editor {"path":"a.py","old":"side + self","new":"side * self"}`
	equal(t, b.ok(multiply), "Edited a.py.")
	b.ok(multiply, "already has this change")
	b.fails(`smart_editor {"path":"a.py","old":"return \"shape\"","new":"return 1"}`, "a.py", "12", "17")
	b.ok(`smart_editor {"path":"a.py::Circle","old":"\"shape\"","new":"\"circle\""}`)
	b.ok(`smart_editor {"path":"a.py","old":"def name(self):\n    return \"shape\"","new":"def name(self):\n    return \"square\""}`, "Forgave")
	want := strings.Replace(strings.Replace(strings.Replace(shapes, "+", "*", 1), `"shape"`, `"square"`, 1), `"shape"`, `"circle"`, 1)
	b.holds("a.py", want)

	b.Savings.TolerantEdits = false
	b.fails(`smart_editor {"path":"a.py","old":"def name(self):\n    return \"square\"","new":"def name(self):\n    return 1"}`)
	for range 3 {
		b.ok(`smart_editor {"command":"undo"}`, "a.py")
	}
	b.holds("a.py", shapes)
	b.fails(`smart_editor {"command":"undo"}`, "no edit")
}

func TestReplacingADefinition(t *testing.T) {
	b := newBench(t, map[string]string{
		"a.py": shapes,
		"b.go": "package b\n\n// F is old.\nfunc F() int { return 1 }\n",
		"c.js": "function f() { return 1 }; function g() { return 2 }\nexport const h = () => 3;\n",
	})
	const area = `smart_editor {"path":"a.py::Square.area","new":"def area(self):\n    return self.side**2"}`
	b.fails(area, "had not seen", "self.side + self.side")
	b.holds("a.py", shapes)
	b.ok(area, "removed `@property`")
	b.holds("a.py", strings.Replace(strings.Replace(shapes, "    @property\n", "", 1), " + self.side", "**2", 1))
	b.ok(`smart_editor {"path":"::area","new":"def area(self):\n    return 0"}`)
	b.fails(`smart_editor {"path":"a.py::name","new":"def name(self): pass"}`, "2 definitions", "Square.name", "Circle.name")
	b.fails(`smart_editor {"path":"a.py:1-3","new":"x"}`, "by number")

	b.Blind = true
	b.ok(`smart_editor {"path":"b.go::F","new":"func F() int { return 2 }"}`)
	b.holds("b.go", "package b\n\n// F is old.\nfunc F() int { return 2 }\n")
	b.ok(`smart_editor {"path":"b.go::F","new":"// F is new.\nfunc F() int { return 3 }"}`)
	b.holds("b.go", "package b\n\n// F is new.\nfunc F() int { return 3 }\n")
	b.fails(`smart_editor {"path":"c.js::f","new":"function f() {}"}`, "shares a line")
	b.ok(`smart_editor {"path":"c.js::h","new":"export const h = () => 4;"}`)
}

func TestOverwritingNeedsTheCurrentText(t *testing.T) {
	const read, write = `smart_reader {"path":"a"}`, `smart_editor {"path":"a","new":"mine\n"}`
	fresh := func() bench { return newBench(t, map[string]string{"a": "one\ntwo\nthree\n"}) }

	for _, shows := range []string{read, `bash {"command":"cat a"}`} {
		b := fresh()
		b.ok(shows)
		b.ok(write)
		b.ok(`smart_editor {"path":"a","new":"mine again\n"}`)
	}

	for _, shows := range []string{read, `bash {"command":"cat a"}`} {
		b := fresh()
		b.Shown("a", 1, 2)
		if results := b.reply(shows, write); !results[1].IsError || strings.Contains(results[1].Text, "unchanged since") {
			t.Errorf("the model wrote that reply before it saw the result of %s", shows)
		}
	}

	for _, saved := range []string{"one\ntwo\nthree\nfour\n", "one\nthree\n", "one\ntwo\n"} {
		b := fresh()
		b.ok(read)
		testenv.Write(t, b.path("a"), saved)
		b.fails(`smart_editor {"command":"insert","path":"a","line":1,"text":"x"}`, "read it again")
		b.fails(write, "had not seen")
		b.holds("a", saved)
		b.ok(write)
	}
}

func TestAChangeElsewhereInAFileLeavesADefinitionSeen(t *testing.T) {
	const text = "A = 1\nB = 1\n\n\ndef f():\n    start()\n    stop()\n\n\nC = 1\n"
	const replace = `smart_editor {"path":"a.py::f","new":"def f():\n    pass"}`
	for old, seen := range map[string]bool{"A = 1\n": true, "    stop()\n": false} {
		b := newBench(t, map[string]string{"a.py": text})
		b.Shown("a.py", 1, 1)
		b.ok(`bash {"command":"cat a.py"}`)
		testenv.Write(t, b.path("a.py"), strings.Replace(text, old, "", 1))
		if seen {
			b.ok(replace)
		} else {
			b.fails(replace, "had not seen")
		}
	}
}

func TestAPlaceholderDoesNotReplaceCode(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": shapes})
	b.ok(`smart_reader {"path":"a.py"}`)
	b.fails(`smart_editor {"path":"a.py","new":"import math\n\nUNIT = 2\n\n# ... rest of the file unchanged ...\n"}`)
	b.fails(`smart_editor {"path":"a.py::Square","new":"class Square:\n    [... 6 lines ...]\n"}`)
	b.holds("a.py", shapes)
}

func TestTheOriginalCommands(t *testing.T) {
	b := newBench(t, nil)
	b.ok(`smart_editor {"command":"create","path":"d/a","content":"one"}`)
	b.fails(`smart_editor {"command":"create","path":"d/a","content":"two"}`, "exists")
	b.ok(`smart_editor {"command":"insert","path":"d/a","line":9,"text":"two"}`)
	b.ok(`smart_editor {"command":"insert","path":"d/a","line":0,"text":"zero"}`)
	b.holds("d/a", "zero\none\ntwo\n")
	b.ok(`smart_editor {"command":"patch","diff":"*** Begin Patch\n*** Update File: d/a\n@@\n zero\n-one\n+1\n@@ x\n-two\n+2\n*** Add File: b\n+new\n*** End Patch"}`)
	b.holds("d/a", "zero\n1\n2\n")
	b.holds("b", "new\n")
	b.fails(`smart_editor {"command":"patch","diff":"*** Delete File: b\n*** End Patch"}`, "Begin Patch")
	b.fails(`smart_editor {"command":"patch","diff":"*** Begin Patch\n*** Add File: ../out\n+x\n*** End Patch"}`, "outside")
	b.ok(`smart_editor {"command":"delete","path":"b"}`)
	if _, err := os.Stat(b.path("b")); err == nil {
		t.Error("b was not deleted")
	}
	b.ok(`smart_editor {"command":"undo","path":"b"}`)
	b.holds("b", "new\n")
}

func TestFillerValuesChangeNothing(t *testing.T) {
	const fillers = `"text":"","line":0,"diff":""`
	b := newBench(t, map[string]string{"a": "one two\n"})
	b.ok(`smart_editor {"path":"a","command":"","old":"one","new":"1","content":"",` + fillers + `}`)
	b.ok(`smart_editor {"path":"b","command":"create","old":"","new":"","content":"made",` + fillers + `}`)
	b.ok(`smart_editor {"path":"a","command":"delete","old":" two"}`)
	b.ok(`smart_reader {"path":"a","start_line":0,"end_line":0,"focus_line":0,"context":0}`, "a:1-1\n1")
	b.fails(`smart_editor {"path":"a","command":"","old":"","new":"",`+fillers+`}`, "new is empty")
	b.fails(`smart_editor {"path":"a","old":"1"}`, "new is required")
	b.fails(`smart_editor {"path":"a","command":"delete","new":"x"}`)
	b.fails(`smart_editor {"path":"a","command":"replace","old":"","new":"x"}`, "needs old")
	b.holds("a", "1\n")
	b.holds("b", "made")
}

func TestSyntaxErrors(t *testing.T) {
	const goFile = "package a\n\nfunc F() {}\n"
	b := newBench(t, map[string]string{"a.go": goFile, "a.py": shapes})
	b.fails(`smart_editor {"path":"a.go","old":"{}","new":"{"}`, "syntax error")
	b.holds("a.go", goFile)
	b.ok(`smart_editor {"path":"a.py","old":"UNIT = 1","new":"UNIT = (1"}`, "syntax error")
	b.ok(`smart_editor {"path":"new.go","new":"package a\nfunc {"}`, "syntax error")
}

func TestBytesOutsideAnEditStay(t *testing.T) {
	b := newBench(t, map[string]string{"legacy": "caf\xe9\r\none\r\ntwo\n", "marked": "\uFEFFone\r\n"})
	b.ok(`smart_editor {"path":"legacy","old":"one\ntwo","new":"1\ntwo"}`)
	b.fails(`smart_editor {"path":"legacy","old":"two","new":"два"}`, "UTF-8")
	b.holds("legacy", "caf\xe9\r\n1\r\ntwo\n")
	equal(t, b.ok(`smart_reader {"path":"marked"}`), "marked:1-1\none")
	b.ok(`smart_editor {"path":"marked","new":"1\n2\n"}`)
	b.holds("marked", "\uFEFF1\r\n2\r\n")
}

func TestAnEditStaysInTheDefinitionThatItNames(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": shapes})
	const rename = `smart_editor {"path":"a.py::Circle","old":"return \"shape\"","new":"return \"circle\""}`
	b.ok(rename)
	b.ok(rename, "already has this change")
	b.fails(`smart_editor {"path":"a.py::Circle","old":"return \"shape\"","new":"return 1"}`, "line 12", `return "circle"`)
	b.ok(`smart_editor {"path":"a.py::UNIT","old":"import math\n\nUNIT = 1","new":"UNIT = 1"}`)
	b.ok(`smart_editor {"path":"a.py:1-2","old":"side + self","new":"side * self"}`)
	b.holds("a.py", "UNIT = 1\n\n\nclass Square:\n    @property\n    def area(self):\n        return self.side * self.side\n\n"+
		"    def name(self):\n        return \"shape\"\n\n\nclass Circle:\n    def name(self):\n        return \"circle\"\n")
}

func TestOnlyADefinitionReplacesADefinition(t *testing.T) {
	b := newBench(t, map[string]string{"a.py": shapes})
	b.Blind = true
	b.fails(`smart_editor {"path":"a.py::Square.area","new":"x = 2\nreturn self.side**x"}`, "no such definition")
	b.fails(`smart_editor {"path":"a.py::Circle","new":"def name(self):\n    return 1"}`, "no such definition")
	b.fails(`smart_editor {"path":"a.py::Circle.name","new":"class Circle:\n    def name(self):\n        return 1"}`, "Circle.Circle.name")
	b.fails(`smart_editor {"path":"a.py","command":"delete","line":3}`, "by number")
	b.holds("a.py", shapes)
	equal(t, b.ok(`smart_editor {"path":"a.py::Circle.name","new":"def title(self):\n    return 1"}`), "Edited a.py.")
	b.ok(`smart_editor {"path":"a.py::Square.area","new":"def area(self): pass\ndef name(self): pass"}`, "Square.name is now defined twice")
}
