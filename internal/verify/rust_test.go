package verify

import (
	"os"
	"path/filepath"
	"testing"

	"twa/internal/base/testenv"
)

func cargoManifest(name, rest string) string {
	return "[package]\nname = \"" + name + "\"\nversion = \"0.1.0\"\nedition = \"2021\"\n" + rest
}

const rustCalc = `pub fn add(a: i32, b: i32) -> i32 {
    a + b
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3, "}}");
    }
    // more
}

pub fn half(a: i32) -> i32 {
    a / 3
}
`

var rustProject = files{".gitignore": "target\nCargo.lock\n", "Cargo.toml": cargoManifest("calc", ""), "src/lib.rs": rustCalc}

func TestTheRuleOnRust(t *testing.T) {
	need(t, "cargo")
	edited := func(pairs ...string) files { return replaced(rustProject, "src/lib.rs", pairs...) }
	const halves = "#[test]\n    fn halves() {\n        assert_eq!(half(4), 2);\n    }"
	feature := files{
		"Cargo.toml":  cargoManifest("calc", "[features]\njson = []\n"),
		"src/lib.rs":  rustCalc + "#[cfg(feature = \"json\")]\npub mod json;\n#[cfg(windows)]\npub mod win;\n",
		"src/json.rs": "pub fn one() -> i32 { 2 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n", "src/win.rs": "pub const N: u8 = 1;\n",
	}
	runScenarios(t, rustProject, []scenario{
		{name: "new inline test", change: edited("/ 3", "/ 2", "// more", halves), verdict: passed, said: []string{"tests::halves fails before"}},
		{name: "rewritten inline test", change: edited("a + b", "a * b", "2), 3", "2), 2"), verdict: notVerified,
			said: []string{"changed expectation: tests::adds"}},
		{name: "new module", verdict: passed, said: []string{"one::is_one fails before"}, change: files{"src/lib.rs": rustCalc + "pub mod one;\n",
			"src/one.rs": "pub fn one() -> i32 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n"}},
		{name: "new doc example", verdict: passed, said: []string{"src/lib.rs - half fails before"},
			change: edited("/ 3", "/ 2", "pub fn half", "/// ```\n/// assert_eq!(calc::half(4), 2);\n/// ```\npub fn half")},
		{name: "feature that does not compile", project: feature, change: replaced(feature, "src/json.rs", "{ 2 }", `{ "1" }`), verdict: failed},
		{name: "module that is never compiled", project: feature, verdict: notVerified, said: []string{"is_one fails before", "top level of src/win.rs"},
			change: with(replaced(feature, "src/json.rs", "{ 2 }", "{ 1 }"), replaced(feature, "src/win.rs", "1", "256"))},
		{name: "dependent crate", change: edited("/ 3", "/ 2"), verdict: failed, said: []string{"app thirds (tests/api.rs)"}, project: files{
			"Cargo.toml":     cargoManifest("calc", "[workspace]\nmembers = [\"app\"]\n"),
			"app/Cargo.toml": cargoManifest("app", "[dependencies]\ncalc = { path = \"..\" }\n"), "app/src/lib.rs": "\n",
			"app/tests/api.rs": "#[test]\nfn thirds() { assert_eq!(calc::half(6), 2); }\n",
		}},
	})
}

func TestRustIsMeasuredAndNeverStale(t *testing.T) {
	need(t, "cargo")
	tools := os.Getenv("TWA_TEST_LLVM")
	if tools == "" {
		testenv.Skip(t, "needs TWA_TEST_LLVM, the folder of the LLVM tools that match rustc")
	}
	t.Setenv("PATH", tools+string(filepath.ListSeparator)+os.Getenv("PATH"))
	project := with(rustProject, files{
		"src/lib.rs": rustCalc + "pub mod one;\n", "src/one.rs": "pub fn one() -> i32 { 1 }\n#[test]\nfn is_one() { assert_eq!(one(), 1); }\n",
	})
	b := newFixture(t, project, Options{Cache: t.TempDir()})
	b.edit(replaced(project, "src/lib.rs", "/ 3", "/ 2", "pub fn half", "/// ```\n/// assert_eq!(calc::half(4), 2);\n/// ```\npub fn half"))
	b.expect(passed, "Reached: src/lib.rs::half")
	b.edit(replaced(project, "src/lib.rs", "/ 3", "/ 2", "a + b", "b + a", "// more", "#[test]\nfn\nmore()\n{\n}"))
	b.expect(notVerified, "Reached: src/lib.rs::add; not src/lib.rs::half")

	// The cache now holds a broken crate, which is newer than any file of the workspace.
	b.edit(replaced(project, "src/one.rs", "{ 1 }", "{ 2 }"))
	b.expect(failed, "is_one")
	b.edit(files{"src/lib.rs": project["src/lib.rs"], "src/one.rs": project["src/one.rs"], "tests/api.rs": "#[test]\nfn api() {}\n"})
	for _, name := range []string{"src/lib.rs", "src/one.rs"} {
		manifest, _ := os.Stat(filepath.Join(b.root, "Cargo.toml"))
		if err := os.Chtimes(filepath.Join(b.root, name), manifest.ModTime(), manifest.ModTime()); err != nil {
			t.Fatal(err)
		}
	}
	b.expect(notVerified, "2 existing tests pass", "!flaky")
}
