package verify

import (
	"strings"
	"testing"
)

func TestCratesThatDependOnTheChange(t *testing.T) {
	t.Parallel()
	need(t, "cargo")
	const kern, noDocs = "pub fn one() -> i32 { 1 }\n#[test]\nfn works() {}\n", "[lib]\ndoctest = false\n"
	b := newBench(t, files{
		"Cargo.toml":       "[workspace]\nmembers = [\"app\", \"core\", \"mid\", \"apart\"]\nresolver = \"2\"\n[workspace.dependencies]\nkern = { path = \"core\" }\n",
		"core/Cargo.toml":  crate("kern") + noDocs,
		"core/src/lib.rs":  kern,
		"mid/Cargo.toml":   crate("mid") + noDocs + "[dependencies]\nkern.workspace = true\n",
		"mid/src/lib.rs":   "pub use kern::one;\n",
		"app/Cargo.toml":   crate("app") + noDocs + "[dependencies.mid]\nfeatures = []\npath = \"../mid\"\n",
		"app/src/lib.rs":   "pub fn two() -> i32 { mid::one() * 2 }\n",
		"apart/Cargo.toml": crate("apart"),
		"apart/src/lib.rs": "\n",
	}, Options{})
	b.edit(files{"core/src/lib.rs": strings.Replace(kern, "1", "2 - 1", 1)})
	b.expect("", passed)
	b.edit(files{"core/src/lib.rs": strings.Replace(kern, "i32", "i64", 1)})
	b.expect("", failed, "mismatched types")
	if b.count("apart") > 0 {
		t.Errorf("tested an unrelated crate: %q", b.ran)
	}
}

var goProject = files{
	"go.mod":    "module m\n\ngo 1.22\n",
	"m.go":      "package m\n",
	"m_test.go": "package m\n\nimport \"testing\"\n\nfunc TestA(*testing.T) {}\nfunc TestB(*testing.T) {}\n",
}

func TestGoFilesThatAreNotCompiled(t *testing.T) {
	need(t, "go")
	b := newBench(t, goProject, Options{})
	b.edit(files{"two_words.go": "package m\n", "sub/on.go": "//go:build !sqlite\n\npackage sub\n"})
	b.expect("", passed)
	b.edit(files{"m_plan9.go": "package m\n", "db/db.go": "//go:build sqlite\n\npackage db\n"})
	b.expect("", notVerified, "build constraints kept db/db.go, m_plan9.go from")

	t.Setenv("GOFLAGS", "-trimpath -tags=sqlite")
	b = newBench(t, goProject, Options{})
	b.edit(files{"db.go": "//go:build sqlite\n\npackage m\n"})
	b.expect("", passed)
}

func TestAnOldFailureThatStopsTheScript(t *testing.T) {
	const both = "node --test old.test.js one.test.js"
	for scripts, stops := range map[string]bool{
		`"test": "node --test old.test.js && node --test one.test.js"`:                                   true,
		`"test": "npm run old", "old": "node --test old.test.js", "posttest": "node --test one.test.js"`: true,
		`"test": "npm run build && ` + both + `", "build": "echo built"`:                                 false,
	} {
		t.Run(scripts, func(t *testing.T) {
			t.Parallel()
			need(t, "npm")
			b := newBench(t, files{
				"package.json": `{"scripts": {` + scripts + `}}`,
				"one.js":       "module.exports = 1\n",
				"one.test.js":  "require('node:test')('is 1', () => require('assert').equal(require('./one'), 1))\n",
				"old.test.js":  "const test = require('node:test')\ntest('passes', () => {})\ntest('fails', () => { throw 1 })\n",
			}, Options{})
			if stops {
				b.edit(files{"one.js": "module.exports = 2\n"})
				b.expect("", notVerified, "stops at")
			} else {
				b.edit(files{"one.js": "module.exports = 2 - 1\n"})
				b.expect("", passed)
			}
		})
	}
}
