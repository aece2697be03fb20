package verify

import (
	"strings"
	"testing"
)

func crate(name string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n"
}

func TestAnOldRustFailureHidesNoNamesake(t *testing.T) {
	const one = "pub fn one() -> i32 { 1 }\n"
	for name, project := range map[string]files{
		"in the program": {
			"src/lib.rs":  one + "#[test]\nfn other() {}\n#[test]\nfn it_works() { assert_eq!(one(), 1) }\n",
			"src/main.rs": "fn main() {}\n#[test]\nfn it_works() { panic!() }\n",
		},
		"among an item's examples": {
			"src/lib.rs": "/// ```\n/// panic!();\n/// ```\n/// ```\n/// assert_eq!(calc::one(), 1);\n/// ```\n" + one,
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, "cargo")
			b := newBench(t, with(project, files{"Cargo.toml": crate("calc")}), Options{})
			b.edit(files{"src/lib.rs": "\n" + strings.Replace(project["src/lib.rs"], "{ 1 }", "{ 2 }", 1)})
			b.expect("", failed, "left: 2")
		})
	}
}

func TestDescribeTitlesArePartOfAName(t *testing.T) {
	const (
		source = "exports.area = () => 0\nexports.side = () => 1\n"
		header = "const geo = require('./geo'), assert = require('assert')\n"
		old    = "describe('area', () => { it('works', () => assert.equal(geo.area(), 6)) })\n"
		added  = "describe('side', () => { it('works', () => assert.equal(geo.side(), 2)) })\n"
	)
	for _, script := range []string{"jest", "vitest --globals", "node --test --test-reporter=tap", "node --test --test-reporter=spec"} {
		t.Run(script, func(t *testing.T) {
			t.Parallel()
			program, _, _ := strings.Cut(script, " ")
			need(t, "npm", program)
			header := header
			if program == "node" {
				header += "const {describe, it} = require('node:test')\n"
			}
			b := newBench(t, files{"package.json": `{"scripts": {"test": "` + script + `"}}`, "geo.js": source, "geo.test.js": header + old}, Options{})
			b.edit(files{"geo.js": strings.Replace(source, "1", "2", 1), "geo.test.js": header + added + old})
			b.expect("", passed)
			b.edit(files{"geo.js": strings.NewReplacer("0", "5", "1", "2").Replace(source)})
			b.expect("", notVerified, "named after the changed code")
		})
	}
}

func TestAnOldFailureNamedAfterAChangedMethod(t *testing.T) {
	const python = "class Rect:\n    def area(self):\n        return 4\n"
	for name, c := range map[string]struct{ program, file, source, testFile, tests string }{
		"function": {"pytest", "geo.py", python, "test_geo.py", "def test_other(): pass\ndef test_area(): assert False\n"},
		"class":    {"pytest", "geo.py", python, "test_geo.py", "def test_other(): pass\nclass TestArea:\n    def test_square(self): assert False\n"},
		"go": {
			"go", "geo.go", "package geo\n\ntype Rect struct{}\n\nfunc (Rect) Area() int { return 4 }\n",
			"geo_test.go", "package geo\n\nimport \"testing\"\n\nfunc TestOther(*testing.T) {}\nfunc TestArea(t *testing.T) { t.Fail() }\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			need(t, c.program)
			b := newBench(t, files{"go.mod": "module geo\n\ngo 1.22\n", c.file: c.source, c.testFile: c.tests}, Options{})
			b.edit(files{c.file: strings.Replace(c.source, "4", "5", 1)})
			b.expect("", notVerified, "named after the changed code")
		})
	}
}
