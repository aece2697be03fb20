package tools

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/code/lsp"
	"twa/internal/config"
)

// In these files NAME is to be renamed, "show" is to stay, and KEYED is a shorthand whose key stays.
func renaming(t *testing.T, marked map[string]string) (b bench, check func()) {
	files := map[string]string{}
	for name, text := range marked {
		files[name] = strings.NewReplacer("NAME", "show", "KEYED", "show").Replace(text)
	}
	b = newBench(t, files)
	return b, func() {
		t.Helper()
		for name, text := range marked {
			b.holds(name, strings.NewReplacer("NAME", "render", "KEYED", "show: render").Replace(text))
		}
	}
}

func renameCall(path string) string {
	return fmt.Sprintf(`smart_editor {"command":"rename","path":%q,"new":"render"}`, path)
}

func TestRenamingByTheIndex(t *testing.T) {
	for name, test := range map[string]struct {
		path   string
		files  map[string]string
		listed []string
	}{
		"a Python function": {"pkg/fmt.py::show", map[string]string{
			"pkg/fmt.py":      "__all__ = ['NAME']\n\ndef NAME(x):\n    return NAME(x - 1) + slideshow(show=1)\n",
			"pkg/__init__.py": "from .fmt import NAME\n",
			"a.py":            "\uFEFFfrom pkg import NAME\r\n\r\ndef f(show):\r\n    return show\r\n\r\nprint(f'{NAME(1)}')  # show it\r\n",
			"b.py":            "import pkg.fmt as out\nfrom pkg import fmt\nout.NAME(fmt.NAME(plt.show()))\ndef g(fmt):\n    fmt.show()\n",
			"c.py":            "from other import show\nshow()\npatch('pkg.fmt.show')\n",
			"lib/other.py":    "",
			"d.py":            "from pkg.fmt import NAME as old\nclass W:\n    def show(self):\n        self.show()\n",
			"wrap.py":         "from pkg.fmt import NAME as inner\ndef show():\n    inner()\n",
			"e.py":            "from wrap import show\n",
			"README.md":       "Call show.\n",
		}, []string{"a.py:4", "b.py:3", "b.py:5", "c.py:2", "c.py:3", "README.md"}},
		"a method": {"a.py::A.show", map[string]string{
			"a.py": "class A:\n    def NAME(self):\n        self.NAME(self.b.show())\n\nclass B:\n    def show(self):\n        self.show()\n",
			"b.py": "from a import A\nA.NAME(x)\nx.show()\n",
		}, []string{"a.py:3", "a.py:6", "b.py:3"}},
		"Go": {"out/a.go::show", map[string]string{
			"go.mod":   "module shop\n",
			"out/a.go": "package out\n\nfunc NAME() {}\n\ntype T struct{ show int }\n",
			"out/b.go": "package out\n\nfunc f() { NAME(); _ = T{show: 1} }\n\nfunc g() {\n\t_, show := h()\n\tshow()\n}\n",
			"main.go":  "package main\n\nimport \"shop/out\"\n\nfunc main() { out.NAME(); show() }\n",
		}, []string{"out/b.go:7", "main.go:5"}},
		"a Go method": {"a.go::T.show", map[string]string{
			"a.go": "package a\n\nfunc (t *T) NAME() {}\n\nfunc (t T) f(u U) { t.NAME(); u.show() }\n",
		}, []string{"a.go:5"}},
		"JavaScript": {"lib/fmt.js::show", map[string]string{
			"lib/fmt.js":   "function NAME() {}\nconst table = { show };\nmodule.exports = { a: {}, NAME };\n",
			"lib/index.ts": "export { NAME } from './fmt.js';\n",
			"a.ts":         "import { NAME } from './lib';\nimport * as fmt from './lib/fmt';\nNAME(fmt.NAME, { show: 1 }, el.show());\n",
			"b.js":         "const { NAME } = require('./lib/fmt');\nNAME();\nfunction f(show) {\n  show();\n}\n",
			"c.js":         "import { show } from 'dialogs';\nshow();\n",
		}, []string{"lib/fmt.js:2", "b.js:4", "c.js:2"}},
		"Rust": {"src/out.rs::show", map[string]string{
			"src/out.rs":  "pub fn NAME() {}\n",
			"src/main.rs": "mod out;\nfn main() { out::NAME(); crate::out::NAME(); w.show(); }\n",
			"src/b.rs":    "use crate::out::{other, NAME};\nfn f() { NAME(); }\nfn g() {\n    let show = 1;\n}\n",
		}, []string{"src/main.rs:2", "src/b.rs:4"}},
		"Java": {"A.java::A.show", map[string]string{
			"A.java": "class A {\n  static void NAME() {}\n  void f(B b) { NAME(); this.NAME(); b.show(); }\n}\n",
			"B.java": "class B {\n  void show() { A.NAME(); show(); }\n}\n",
		}, []string{"A.java:3", "B.java:2"}},
		"C": {"a.c::show", map[string]string{
			"a.h": "int NAME(void);\n", "a.c": "int NAME(void) { return 1; }\n", "b.c": "int f(struct w *w) { return NAME() + w->show; }\n",
		}, []string{"b.c:1"}},
	} {
		t.Run(name, func(t *testing.T) {
			b, check := renaming(t, test.files)
			b.ok(renameCall(test.path), test.listed...)
			check()
		})
	}
}

func TestRenamesThatLeaveNothingUnsure(t *testing.T) {
	for path, files := range map[string]map[string]string{
		"pkg/fmt.py::show": {
			"pkg/fmt.py": "import json\nclass NAME:\n    def f(self) -> list['NAME']:\n        match json.show(self):\n" +
				"            case NAME():\n                return NAME()\n",
			"pkg/__init__.py": "from .fmt import *\n",
			"a.py":            "from pkg import *\nNAME()\n",
			"b.py":            "from pkg import NAME\n",
			"c.py":            "from pylab import show\nshow()\n",
		},
		"a.py::show": {"a.py": "NAME = 1\ndef f():\n    global NAME\n    NAME += 1\n"},
		"out/a.go::show": {
			"go.mod":   "module shop\n",
			"out/a.go": "package out\n\n// NAME shows.\nfunc NAME(t T) { t.show++ }\n\ntype T struct{ show int }\n",
			"ui/a.go":  "package ui\n\nfunc show() {}\n",
			"main.go":  "package main\n\nimport \"shop/out\"\nimport \"shop/ui\"\n\nfunc main() { out.NAME(); ui.show() }\n",
		},
		"lib/fmt.ts::show": {
			"lib/fmt.ts":   "export function NAME() {}\nexport default { KEYED }\n",
			"lib/index.ts": "export * from './fmt'\n",
			"a.ts":         "import { NAME } from './lib'\nNAME()\n",
		},
		"src/out.rs::show": {
			"Cargo.toml": "[package]\nname = \"my-shop\"\n",
			"src/out.rs": "pub fn NAME() {}\n",
			"src/lib.rs": "pub mod out;\npub use out::*;\n",
			"tests/a.rs": "use my_shop::NAME;\nfn f() { NAME(); my_shop::out::NAME(); }\n",
			"tests/b.rs": "use my_shop::out::*;\nfn f() { NAME(); }\n",
		},
		"p/A.java::A.show": {
			"p/A.java": "package p;\nclass A {\n  static void NAME() {}\n}\n",
			"q/B.java": "package q;\nimport static p.A.NAME;\nclass B {\n  void f() { NAME(); }\n}\n",
		},
		"p/B.java::show": {"p/B.java": "package p;\nclass NAME {}\n", "q/C.java": "package q;\nimport p.*;\nclass C extends NAME {}\n"},
		"a.php::show":    {"a.php": "<?php\nfunction NAME($show) {}\n", "b.php": "<?php\nNAME($show);\n"},
	} {
		t.Run(path, func(t *testing.T) {
			b, check := renaming(t, files)
			if text := b.ok(renameCall(path)); strings.Contains(text, "Unsure") {
				t.Error(text)
			}
			check()
		})
	}
}

func TestAUseThatMayMeanSomethingElseIsListed(t *testing.T) {
	const definition = "def NAME():\n    pass\n"
	for _, files := range []map[string]string{
		{"a.py": definition, "b.py": "from a import *\nfrom pylab import *\nshow()\n"},
		{"a.py": definition, "b.py": "from a import *\nfrom c import *\nshow()\n", "c.py": "def show():\n    pass\n"},
		{"a.py": "__all__ = []\n" + definition, "b.py": "from a import *\n\nshow()\n"},
		{"a.py": definition, "b.py": "from a import NAME\n\nx: Literal['show']\n"},
		{"a.py": definition, "__init__.py": "", "b.py": "\n\nfrom shop.a import show\n"},
		{"a.c": "int NAME(void) { return 1; }\n", "b.c": "\n\n#define TWICE (show() * 2)\n"},
	} {
		b, check := renaming(t, files)
		extension := map[bool]string{true: ".c", false: ".py"}[files["a.c"] != ""]
		b.ok(renameCall("a"+extension+"::show"), "Unsure", "b"+extension+":3")
		check()
	}
}

func TestRenamingByALanguageServer(t *testing.T) {
	testenv.Program(t, "gopls")
	b, check := renaming(t, map[string]string{
		"go.mod": "module shop\n\ngo 1.22\n",
		"a.go":   "package shop\n\ntype A struct{}\n\nfunc (A) NAME() int { return 1 }\n\ntype B struct{}\n\nfunc (B) show() int { return 2 }\n",
		"b.go":   "package shop\n\nfunc f(a A, b B) int { return len(\"😀\") + b.show() + a.NAME() }\n",
	})
	b.Code = lsp.New(lsp.Options{
		Root: b.Workspace.Root(), Index: b.Index, Wait: 2 * time.Minute, Start: b.Shell.Serve,
		Servers: []config.LanguageServer{{Name: "gopls", Command: []string{"gopls"}, Extensions: []string{".go"}}},
	})
	defer b.Code.Close()
	equal(t, b.ok(renameCall("a.go::A.show")), "Renamed in a.go (1), b.go (1).")
	check()
}

func TestARenameThatWouldClashChangesNothing(t *testing.T) {
	for _, user := range []string{"def f(render):\n    return show(render)\n", "from ui import render\n", "render(show())\n"} {
		b, check := renaming(t, map[string]string{"a.py": "def show():\n    pass\n", "b.py": "from a import show\n" + user})
		b.fails(renameCall("a.py::show"), "render already means something at b.py:2")
		b.fails(`smart_editor {"command":"rename","path":"a.py::show","new":"a.b"}`, "bare new name")
		b.fails(renameCall("a.py"), "file::Name")
		check()
	}
}

func TestOnlyAnUnsureRenameHoldsBackSubmit(t *testing.T) {
	for user, held := range map[string]bool{"x.show()\n": true, "# show\n": false} {
		b := newBench(t, map[string]string{"a.py": "def show():\n    pass\n", "b.py": user})
		if results := b.reply(renameCall("::show"), `submit {}`); results[0].IsError || results[1].Outcome.NotRun != held {
			t.Errorf("with %q: %+v", user, results)
		}
	}
}
