package verify

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"twa/internal/base/testenv"
)

func TestEachFixerMendsAChangedFile(t *testing.T) {
	for _, c := range []struct{ program, dependency, file, text, want string }{
		{"prettier", "prettier", "a.ts", "export const a=1\n", "export const a = 1;\n"},
		{"oxfmt", "oxfmt", "a.ts", "export const a=1\n", "export const a = 1;\n"},
		{"biome", "@biomejs/biome", "a.ts", "export const a=1\n", "export const a = 1;\n"},
		{"oxlint", "oxlint", "a.ts", "export const a = /\\!/;\n", "export const a = /!/;\n"},
		{"rustfmt", "", "member/src/lib.rs", "mod untidy;\nasync fn a( ){}\n", "mod untidy;\nasync fn a() {}\n"},
	} {
		t.Run(c.program, func(t *testing.T) {
			t.Parallel()
			program := testenv.Program(t, c.program)
			b := newFixture(t, files{
				".gitignore": "node_modules\n", "package.json": fmt.Sprintf(`{"devDependencies": {%q: "*"}}`, c.dependency),
				"Cargo.toml":        "[workspace]\nmembers = [\"member\"]\n[workspace.package]\nedition = \"2021\"\n",
				"member/Cargo.toml": "[package]\nname = \"member\"\nedition.workspace = true\n", "member/src/untidy.rs": "fn b( ){}\n",
			}, Options{})
			if err := os.Symlink(filepath.Dir(filepath.Dir(program)), filepath.Join(b.opts.Shell.Dir(), "node_modules")); err != nil {
				t.Fatal(err)
			}
			b.edit(files{c.file: c.text})
			if got := b.Fix(t.Context()); len(got.Changes) != 1 || got.Changes[0].After.Data != c.want || !slices.Equal(got.By, []string{c.program}) {
				t.Errorf("got %+v, want %q", got, c.want)
			}
		})
	}
}

func TestFixersTouchOnlyWhatChanged(t *testing.T) {
	need(t, "ruff")
	t.Parallel()
	const untidy = "x   =  1\n"
	project := files{
		"tidy.py": "import sys\n\nA = sys.argv\n", "untidy.py": untidy, "untouched.py": untidy, "m.go": "package m\n",
		"ruff.toml": "[lint]\nselect = ['I']\n[format]\n",
	}
	change := files{
		"tidy.py": "import sys\nimport os\n\nA = ( sys.argv,os.sep )\n", "untidy.py": untidy + "y=2\n", "new.py": "z=3\n", "m.go": "package m\nvar a=1\n",
	}
	fixed := func(b *fixture, whole ...string) files {
		b.edit(change)
		got := files{}
		for _, change := range b.Fix(t.Context(), whole...).Changes {
			got[change.Path] = change.After.Data
		}
		return got
	}
	want := files{"tidy.py": "import os\nimport sys\n\nA = (sys.argv, os.sep)\n", "new.py": "z = 3\n", "m.go": "package m\n\nvar a = 1\n"}
	if got := fixed(newFixture(t, project, Options{})); !maps.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if got := fixed(newFixture(t, project, Options{}), "untouched.py"); got["untouched.py"] != "x = 1\n" || got["untidy.py"] != "" {
		t.Errorf("for one whole file, got %q", got)
	}
	if got := fixed(newFixture(t, with(project, files{"ruff.toml": ""}), Options{})); len(got) != 1 {
		t.Errorf("with no settings, got %q", got)
	}
}
