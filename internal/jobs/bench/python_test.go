package bench

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"twa/internal/jobs/isolate"
)

func TestOnlyANamedPythonMovesItsFolderUpThePath(t *testing.T) {
	own, system := t.TempDir(), t.TempDir()
	python := filepath.Join(system, "python3")
	if err := os.WriteFile(python, nil, 0o755); err != nil {
		t.Fatal(err)
	}
	path := own + ":" + system
	t.Setenv("PATH", path)
	for named, rest := range map[string]string{"": path, python: system + ":" + path} {
		place := isolate.Place{Dir: filepath.Join(t.TempDir(), "project")}
		if err := UsePython(&place, named); err != nil {
			t.Fatal(err)
		}
		if want := []string{"PATH=" + place.Aside("bin") + ":" + rest}; !slices.Equal(place.Env, want) {
			t.Errorf("with %q named, the environment is %q, want %q", named, place.Env, want)
		}
	}
}

func TestANamedPythonActivatesItsEnvironment(t *testing.T) {
	env := t.TempDir()
	if err := os.WriteFile(filepath.Join(env, "pyvenv.cfg"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	place := isolate.Place{Dir: filepath.Join(t.TempDir(), "project")}
	if err := UsePython(&place, filepath.Join(env, "bin", "python")); err != nil || !slices.Contains(place.Env, "VIRTUAL_ENV="+env) {
		t.Errorf("the environment is %q (%v)", place.Env, err)
	}
}
