package verify

import (
	"maps"
	"testing"
)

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
