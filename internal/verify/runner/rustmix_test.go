package runner

import (
	"slices"
	"strings"
	"testing"

	"twa/internal/host/disk"
)

const awkwardRust = "//! Docs.\n#![allow(unused)]\nuse a::{b, c};\n" +
	"const BRACE: char = '{'; // }\nstatic RAW: &str = r#\"\"} #[test] fn no() {\"#;\n" +
	"impl<'a> S<'a> {\n    fn f(&self, x: [u8; 2]) -> &'a str { \"\\\"{\" }\n    #[cfg(test)]\n    fn helper() {}\n}\n" +
	"#[cfg(not(test))]\nfn real() {}\n#[cfg(all(unix, test))]\nmod tests {\n    fn a() {}\n}\n" +
	"#[tokio::test(flavor = \"x\")]\nasync fn later() {}\n/* é */ fn last() {}\n"

func TestRustTestsAreToldFromCode(t *testing.T) {
	code := joinItems(withoutRustTests(parseRust(awkwardRust)))
	for name, want := range map[string]bool{
		"fn no()": true, "fn f(": true, "fn real": true, "fn last": true, "helper": false, "mod tests": false, "later": false,
	} {
		if strings.Contains(code, name) != want {
			t.Errorf("%s is code: %v, want %v", name, !want, want)
		}
	}
	if got, want := strings.Count(code, "\n"), strings.Count(awkwardRust, "\n"); got != want {
		t.Errorf("%d lines are left of %d", got, want)
	}
}

func TestRustThatIsCutAnywhereMixesWithItselfUnchanged(t *testing.T) {
	for end := range len(awkwardRust) + 1 {
		side := map[string]disk.State{"src/lib.rs": {Exists: true, Data: awkwardRust[:end]}}
		if got := mixRust(side, side)["src/lib.rs"].Data; got != awkwardRust[:end] {
			t.Fatalf("%q became %q", awkwardRust[:end], got)
		}
	}
}

func TestNativeRunnersAreFound(t *testing.T) {
	type files = map[string]string
	const crate, runs = "[package]\nname = \"a\"\n", "test: all\n\t./run\n"
	for _, c := range []struct {
		files files
		want  []string
	}{
		{files{"Cargo.toml": "[workspace]\nexclude = [\n  \"x\",\n]\n", "a/Cargo.toml": crate, "b/Cargo.toml": crate, "x/Cargo.toml": crate},
			[]string{"cargo test --workspace", "cd x && cargo test"}},
		{files{"Cargo.toml": "[package]\r\nversion = \"1\"\r\n\r\nname = \"a\"\r\n", "Makefile": runs, "a.rs": ""}, []string{"cargo test"}},
		{files{"settings.gradle.kts": "", "app/build.gradle.kts": ""}, []string{"gradle test"}},
		{files{"Makefile": runs, "lib/Makefile": runs, "lib/a.c": ""}, []string{"make test"}},
		{files{"Makefile": "test: a.c\n\tcc -o test a.c\ncheck: test\n\t./test\n", "a.c": ""}, []string{"make check"}},
		{files{"Makefile": "test: up\n\t./run\nup:\n\t@docker compose up\n", "a.c": ""}, nil},
	} {
		p := project(t, c.files, "bin/cargo", "bin/gradle", "bin/make")
		if got := collect(p.Runners(), Runner.Usage); !slices.Equal(got, c.want) {
			t.Errorf("%v: found %q, want %q", c.files, got, c.want)
		}
	}
}
