package verify

import (
	"strings"
	"testing"

	"twa/internal/base/testenv"
)

// Each project has a test of add that passes and one of half that fails.
var languages = []struct {
	name, program, source string
	project               files
}{
	{"go", "go", "calc.go", files{
		"go.mod":  "module example.com/calc\n\ngo 1.22\n",
		"calc.go": "package calc\n\nfunc add(a, b int) int { return a + b }\n\nfunc half(a int) int { return a / 3 }\n",
		"calc_test.go": "package calc\n\nimport \"testing\"\n\nfunc Test_add(t *testing.T) {\n\tt.Run(\"small\", func(t *testing.T) {\n\t\tif add(1, 2) != 3 {\n\t\t\tt.Error(\"sum\")\n\t\t}\n\t})\n}\n\n" +
			"func Test_half(t *testing.T) {\n\tif half(4) != 2 {\n\t\tt.Error(\"part\")\n\t}\n}\n",
	}},
	{"node", "npm", "web/calc.js", files{
		"web/package.json": `{"scripts": {"test": "node --test"}}`,
		"web/calc.js":      "exports.add = (a, b) => { return a + b }\nexports.half = a => a / 3\n",
		"web/calc.test.js": "const {test} = require('node:test'), assert = require('assert'), calc = require('./calc')\n" +
			"test('test_add', () => assert.equal(calc.add(1, 2), 3))\ntest('test_half', () => assert.equal(calc.half(4), 2))\n",
	}},
	{"jest", "jest", "calc.js", jsProject("jest")},
	{"vitest", "vitest", "calc.js", jsProject("vitest --globals")},
	{"cargo", "cargo", "src/lib.rs", files{
		"Cargo.toml": "[package]\nname = \"calc\"\nversion = \"0.1.0\"\nedition = \"2021\"\n\n[lib]\ndoctest = false\n",
		"src/lib.rs": "pub fn add(a: i32, b: i32) -> i32 { return a + b }\npub fn half(a: i32) -> i32 { a / 3 }\n" +
			"#[test]\nfn test_add() { assert_eq!(add(1, 2), 3) }\n#[test]\nfn test_half() { assert_eq!(half(4), 2) }\n",
	}},
}

func jsProject(script string) files {
	return files{
		".gitignore":   "node_modules\n",
		"package.json": `{"scripts": {"test": "` + script + `"}}`,
		"calc.js":      "exports.add = (a, b) => { return a + b }\nexports.half = a => a / 3\n",
		"calc.test.js": "const calc = require('./calc')\n" +
			"test('test_add', () => expect(calc.add(1, 2)).toBe(3))\ntest('test_half', () => expect(calc.half(4)).toBe(2))\n",
	}
}

func TestLanguages(t *testing.T) {
	for _, l := range languages {
		t.Run(l.name, func(t *testing.T) {
			t.Parallel()
			need(t, l.program)
			replace := func(old, replacement string) files {
				return files{l.source: strings.Replace(l.project[l.source], old, replacement, 1)}
			}
			b := newBench(t, l.project, Options{})
			b.edit(replace("a + b", "b + a"))
			b.expect("", passed)
			b.edit(replace("a + b", "a - b"))
			if said := b.expect("", failed, "_add", "outdated").Feedback; strings.Contains(said, "_half") != strings.Contains(said, "so ignore") {
				t.Error("the old failure is shown as if it were new")
			}
			b.edit(replace("a + b", "a + + ) b"))
			b.expect("", failed, "!outdated")

			b = newBench(t, l.project, Options{Task: "Make the tests pass"})
			if got := b.prepare(); !strings.Contains(got.Failures, "_half") || !strings.Contains(got.TestCommand, " test") {
				t.Errorf("briefing: %+v", got)
			}
			b.edit(replace("/ 3", "/ 2"))
			b.expect("", passed)
		})
	}
}

func TestGoVetAndImporters(t *testing.T) {
	need(t, "go")
	project := files{
		"go.mod":          "module example.com/m\n\ngo 1.22\n",
		"lib/lib.go":      "package lib\n\nfunc One() int { return 1 }\n",
		"lib/lib_test.go": "package lib\n\nimport \"testing\"\n\nfunc TestNothing(*testing.T) {}\n",
		"app/app.go":      "package app\n\nimport \"example.com/m/lib\"\n\nvar N = lib.One()\n",
	}
	for i := range 20 {
		project["other/"+strings.Repeat("x", i+1)+"/x.go"] = "package x\n"
	}
	b := newBench(t, project, Options{})
	b.edit(files{"lib/lib.go": "package lib\n\nfunc Uno() int { return 1 }\n"})
	b.expect("", failed, "undefined: lib.One")
	b.edit(files{"lib/lib.go": "package lib\n\nfunc One() (n int) { n = n; return 1 }\n"})
	b.expect("", failed, "lib/lib.go:3: self-assignment")
	if b.count("other") > 0 || b.count("./...") > 0 {
		t.Errorf("tested unrelated packages: %q", b.ran)
	}
}

func TestScriptThatListsNoTests(t *testing.T) {
	need(t, "npm")
	b := newBench(t, files{
		"package.json": `{"scripts": {"test": "node check.js"}}`,
		"check.js":     "require('assert').equal(require('./one'), 1)\n",
		"one.js":       "module.exports = 1\n",
	}, Options{})
	b.edit(files{"one.js": "module.exports = 2 - 1\n"})
	b.expect("", passed)
	b.edit(files{"one.js": "module.exports = 2\n"})
	b.expect("", failed, "2 == 1")
}

func TestAnOldPanicHidesTheTestsAfterIt(t *testing.T) {
	need(t, "go")
	b := newBench(t, files{
		"go.mod": "module m\n\ngo 1.22\n",
		"m.go":   "package m\n\nconst One = 1\n",
		"m_test.go": "package m\n\nimport \"testing\"\n\nfunc TestA(*testing.T) {}\nfunc TestB(*testing.T) { panic(0) }\n" +
			"func TestC(t *testing.T) {\n\tif One != 1 {\n\t\tt.Fail()\n\t}\n}\n",
	}, Options{})
	b.edit(files{"m.go": "package m\n\nconst One = 2\n"})
	b.expect("", notVerified, "did not run")
}

func TestVetFindsTheSameFaultInASecondCheckout(t *testing.T) {
	testenv.Program(t, "go")
	t.Setenv("GOFLAGS", "-trimpath")
	for range 2 {
		b := newBench(t, files{"go.mod": "module example.com/twice\n\ngo 1.22\n", "one.go": "package twice\n"}, Options{})
		b.edit(files{"one.go": "package twice\n\nfunc One() (n int) { n = n; return 1 }\n"})
		b.expect("", failed, "one.go:3: self-assignment")
	}
}
