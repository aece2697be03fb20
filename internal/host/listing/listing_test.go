package listing

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/workspace/workspacetest"
)

func TestMain(m *testing.M) { workspacetest.Main(m) }

func wantFiles(t *testing.T, root, want string) Listing {
	t.Helper()
	got, err := Survey(t.Context(), root)
	if err != nil || strings.Join(got.Paths, " ") != want || got.Partial != "" {
		t.Errorf("got %q (%q, %v)\nwant %q", got.Paths, got.Partial, err, want)
	}
	return got
}

func TestWalkAgreesWithGit(t *testing.T) {
	files := map[string]string{
		".gitignore":     "#note\n*.log\n!keep.log\n/top\nout/\n!out/in\ndocs/**\n!docs/keep\n**/gen/*.c\n[!x]y\n\\#hash\n\\!bang\nspace  \r\nend\\ \n{a,b}\na/**/z\n[\n",
		"sub/.gitignore": "!*.log\n/local\nd/e\n",
	}
	for name := range strings.SplitSeq("#note|a.log|keep.log|sub/b.log|top|sub/top|out/in|sub/out|docs/a/b|docs/keep|gen/a.c|x/gen/b.c|x/gen/d/c.c|ay|xy|"+
		"#hash|!bang|space|end |end|{a,b}|b|a/z|a/m/n/z|a/zz|[|sub/local|sub/d/local|sub/d/e|d/e|é\n.py", "|") {
		files[name] = ""
	}
	dir := testenv.Dir(t, files)
	walked, err := Files(t.Context(), dir)
	testenv.Git(t, dir, "init", "-q")
	want := strings.Split(strings.Trim(testenv.Git(t, dir, "ls-files", "-zo", "--exclude-standard"), "\x00"), "\x00")
	if err != nil || !slices.Equal(walked.Paths, want) {
		t.Errorf("got %q, %v\nwant %q", walked.Paths, err, want)
	}
}

func TestDependenciesAndOwnFilesAreLeftOut(t *testing.T) {
	for _, setup := range []string{"true", "git init -q"} {
		dir := testenv.Dir(t, map[string]string{
			"a.py": "", "METRICS.json": "", "sub/METRICS.json": "", ".twa-tmp-X": "", "env/pyvenv.cfg": "", "env/lib/x.py": "",
			"web/node_modules/p/i.js": "", "only/__pycache__/a.pyc": "", "logs/a.log": "", ".gitignore": "*.log",
		})
		workspacetest.Sh(t, dir, "ln -s . cycle; "+setup)
		got := wantFiles(t, dir, ".gitignore a.py cycle sub/METRICS.json")
		if want := []string{"env/", "logs/a.log", "only/__pycache__/", "web/node_modules/"}; !slices.Equal(got.Ignored, want) {
			t.Errorf("%s: ignored %q, want %q", setup, got.Ignored, want)
		}
	}
}

func TestRepositoryShapes(t *testing.T) {
	library := testenv.Repo(t, map[string]string{"lib.c": ""})
	dir := testenv.Repo(t, map[string]string{".gitignore": "/scratch\n*.o", "gone": "", "sparse": "", "pkg/a.go": "", "node_modules/kept.js": ""})
	workspacetest.Sh(t, dir, `git -c protocol.file.allow=always submodule -q add `+library+` module
		git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),empty; mkdir empty
		git update-index --skip-worktree sparse; rm gone sparse
		git init -q nested; mkdir -p scratch/deep; touch nested/n.c module/new.c pkg/b.go pkg/b.o scratch/deep/s.py`)
	wantFiles(t, dir, ".gitignore .gitmodules module/lib.c module/new.c nested/n.c node_modules/kept.js pkg/a.go pkg/b.go")
	if got := wantFiles(t, dir+"/pkg", "a.go b.go"); !slices.Equal(got.Untracked, []string{"b.go"}) {
		t.Errorf("untracked: %q", got.Untracked)
	}
	wantFiles(t, dir+"/scratch", "deep/s.py")
	wantFiles(t, dir+"/scratch/deep", "s.py")
	wantFiles(t, dir+"/empty", "")
}

func TestWithoutUsableGit(t *testing.T) {
	dir := testenv.Repo(t, map[string]string{"a": "", ".gitignore": "b", "b": ""})
	t.Run("not installed", func(t *testing.T) {
		t.Setenv("PATH", "")
		wantFiles(t, dir, ".gitignore a")
	})
	t.Run("environment names another repository", func(t *testing.T) {
		t.Setenv("GIT_DIR", testenv.Repo(t, map[string]string{"b": ""})+"/.git")
		wantFiles(t, dir, ".gitignore a")
	})
	testenv.Write(t, dir+"/.git/index", "damaged")
	wantFiles(t, dir, ".gitignore a")
}

func TestListingIsBoundedAndLabelled(t *testing.T) {
	for _, setup := range []string{"true", "git init -q; git add top"} {
		dir := testenv.Dir(t, nil)
		workspacetest.Sh(t, dir, "mkdir deep; touch top deep/1 deep/2 deep/3 deep/4 deep/5 deep/6; "+setup)
		few, hurried := newLister(dir), newLister(dir)
		few.room, hurried.patience = 4, -1
		if got, err := few.list(t.Context()); err != nil || got.Partial == "" || len(got.Paths) > 5 || !slices.Contains(got.Paths, "top") {
			t.Errorf("%s: with little room: %+v, %v", setup, got, err)
		}
		if got, err := hurried.list(t.Context()); err != nil || got.Partial == "" {
			t.Errorf("%s: with no time: %+v, %v", setup, got, err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := Files(ctx, dir); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: cancelled: %v", setup, err)
		}
	}
}

// BenchmarkFiles lists the folder that TWA_BENCH_TREE names, or this repository.
func BenchmarkFiles(b *testing.B) {
	root, _ := filepath.Abs(cmp.Or(os.Getenv("TWA_BENCH_TREE"), "../../.."))
	for b.Loop() {
		if _, err := Files(b.Context(), root); err != nil {
			b.Fatal(err)
		}
	}
}
