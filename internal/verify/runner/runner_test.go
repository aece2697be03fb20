package runner

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"twa/internal/base/testenv"
)

// project lays out files, and executable empty ones for the machine. Those that start with "./" go in the project.
func project(t *testing.T, files map[string]string, machine ...string) Project {
	t.Helper()
	root, system := testenv.Dir(t, files), t.TempDir()
	for _, name := range machine {
		file := filepath.Join(system, name)
		if local, ok := strings.CutPrefix(name, "./"); ok {
			file = filepath.Join(root, local)
		}
		testenv.Write(t, file, "")
		if err := os.Chmod(file, 0o755); err != nil {
			t.Fatal(err)
		}
	}
	env := map[string]string{"PATH": system + "/shims:" + system + "/bin"}
	return Project{Root: root, Files: slices.Sorted(maps.Keys(files)), Getenv: func(name string) string { return env[name] }}
}

func TestDetection(t *testing.T) {
	type files = map[string]string
	const pytest = "lib/python3.12/site-packages/pytest/__init__.py"
	plain := files{"tests/test_a.py": "def test_a(): pass"}
	for _, c := range []struct {
		name    string
		files   files
		machine []string
		want    string
	}{
		{"pytest", plain, []string{"bin/python3", pytest}, "python3 -m pytest"},
		{"no pytest", plain, []string{"bin/python3"}, ""},
		{"pytest on its own", plain, []string{"bin/python3", "bin/pytest"}, "PYTHONPATH=$PWD pytest"},
		{"venv", plain, []string{"bin/python", "./.venv/bin/python", "./.venv/" + pytest}, ".venv/bin/python -m pytest"},
		{"venv without pytest", plain, []string{"bin/python", "bin/pytest", pytest, "./.venv/bin/python"}, ""},
		{"pyenv", files{"test_a.py": "", ".python-version": "3.12\n"}, []string{"shims/python", "versions/3.12.1/bin/python", "versions/3.12.1/" + pytest}, "python -m pytest"},
		{"pyenv's latest", files{"test_a.py": "", ".python-version": "3.12\n"}, []string{"shims/python", "versions/3.12.9/bin/python", "versions/3.12.10/bin/python", "versions/3.12.10/" + pytest}, "python -m pytest"},
		{"src layout", files{"src/a.py": "", "test_a.py": ""}, []string{"bin/python", pytest}, "PYTHONPATH=$PWD/src python -m pytest"},
		{"unittest", files{"tests/test_a.py": "class A(TestCase)"}, []string{"bin/python"}, "python -m unittest tests/*test*.py"},
		{"django site", files{"manage.py": "import django", "app/tests.py": ""}, []string{"bin/python", pytest}, "python manage.py test"},
		{"go in a folder", files{"api/go.mod": "", "api/testdata/go.mod": ""}, []string{"bin/go"}, "cd api && go test ./..."},
		{"go not installed", files{"go.mod": ""}, nil, ""},
		{"npm placeholder", files{"package.json": `{"scripts":{"test":"echo \"Error: no test specified\" && exit 1"}}`}, []string{"bin/npm", "bin/echo"}, ""},
		{"npm not installed", files{"package.json": `{"scripts":{"test":"jest"}}`}, []string{"bin/npm"}, ""},
		{"npm installed", files{"package.json": `{"scripts":{"test":"jest"}}`}, []string{"bin/npm", "./node_modules/.bin/jest"}, "npm test"},
		{"broken manifest", files{"package.json": `{`}, []string{"bin/npm"}, ""},
		{"maven modules", files{"pom.xml": "", "core/pom.xml": ""}, []string{"bin/mvn"}, "mvn -q test"},
	} {
		if got := strings.Join(collect(project(t, c.files, c.machine...).Runners(), Runner.Usage), "; "); got != c.want {
			t.Errorf("%s: found %q, want %q", c.name, got, c.want)
		}
	}
}
func TestFindingsFollowALongLine(t *testing.T) {
	output := "a.go:1:2: " + strings.Repeat("x", 100<<10) + "\r\nb.go:3:4: unreachable code\r\n"
	if got := (Linter{dir: "api"}).Read(output); len(got) != 2 || got[1] != (Finding{"api/b.go", "3", "unreachable code"}) {
		t.Errorf("got %.40v", got)
	}
}

func TestSettingsAreReadThroughALinkButNotFromAPipe(t *testing.T) {
	p := Project{Root: testenv.Dir(t, map[string]string{"shared.ini": "[pytest]"})}
	if err := errors.Join(os.Symlink("shared.ini", filepath.Join(p.Root, "tox.ini")), syscall.Mkfifo(filepath.Join(p.Root, "setup.cfg"), 0o600)); err != nil {
		t.Fatal(err)
	}
	if link, pipe := p.read("tox.ini"), p.read("setup.cfg"); link != "[pytest]" || pipe != "" {
		t.Errorf("read %q and %q", link, pipe)
	}
}
