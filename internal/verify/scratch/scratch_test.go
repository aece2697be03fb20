package scratch

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/disk"
)

func copyOf(t *testing.T, root string, overlay map[string]disk.State, files ...string) *Tree {
	t.Helper()
	plan, err := Survey(t.Context(), root, files, Options{Settings: strings.ToUpper})
	if err != nil {
		t.Fatal(err)
	}
	tree := plan.Tree(testenv.Dir(t, nil))
	if err := tree.Reset(t.Context(), overlay); err != nil {
		t.Fatal(err)
	}
	return tree
}

func link(t *testing.T, target, name string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(name), 0o777); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(target, name); err != nil {
		t.Fatal(err)
	}
}

func file(text string) disk.State { return disk.State{Exists: true, Mode: 0o644, Data: text} }

func TestResetUndoesWhatARunDid(t *testing.T) {
	root := testenv.Repo(t, map[string]string{"a.txt": "new", "added.txt": "new", "data/b.txt": "b", "Makefile": "", "__pycache__/m.x.pyc": "new"})
	overlay := map[string]disk.State{"a.txt": file("old"), "added.txt": {}, "gone/c.txt": file("c"), "m.py": file("old")}
	tree := copyOf(t, root, overlay, "a.txt", "added.txt", "data/b.txt", "Makefile")
	for name, text := range map[string]string{"a.txt": "run", "made/d.txt": "run", "build/e.o": "built"} {
		testenv.Write(t, filepath.Join(tree.Root, name), text)
	}
	if err := os.RemoveAll(tree.Root + "/data"); err != nil {
		t.Fatal(err)
	}
	link(t, root+"/data", tree.Root+"/data")
	if err := tree.Reset(t.Context(), overlay); err != nil {
		t.Fatal(err)
	}
	for name, want := range map[string]string{
		"a.txt": "old", "added.txt": "", "data/b.txt": "b", "gone/c.txt": "c", "made/d.txt": "", "build/e.o": "built", "__pycache__/m.x.pyc": "",
	} {
		if got, _ := disk.Load(filepath.Join(tree.Root, name), 100); got.Data != want || got.Exists != (want != "") {
			t.Errorf("%s is %+v, want %q", name, got, want)
		}
	}
	if got := testenv.Read(t, root+"/data/b.txt") + testenv.Git(t, tree.Root, "log", "--format=%s"); got != "bstart" {
		t.Errorf("the workspace's file and the copy's history are %q", got)
	}
}

func TestARunInOneCopyLeavesNoTraceInTheOther(t *testing.T) {
	root := testenv.Dir(t, map[string]string{"a.txt": "a", "b.txt": "b"})
	first := copyOf(t, root, nil)
	testenv.Write(t, first.Root+"/a.txt", "before the second was made")
	second := first.plan.Tree(testenv.Dir(t, nil))
	for range 2 {
		if err := second.Reset(t.Context(), nil); err != nil {
			t.Fatal(err)
		}
		if got := testenv.Read(t, second.Root+"/a.txt") + testenv.Read(t, second.Root+"/b.txt"); got != "ab" {
			t.Errorf("the second copy holds %q", got)
		}
		testenv.Write(t, first.Root+"/b.txt", "through the link")
	}
}

func TestLinksLeadToTheCopyAndNotToAnyCheckout(t *testing.T) {
	main := testenv.Repo(t, map[string]string{"lib/index.js": "main", ".gitignore": "node_modules\ntrees\n"})
	testenv.Write(t, main+"/node_modules/pad/index.js", "pad")
	link(t, "../lib", main+"/node_modules/lib")
	root := main + "/trees/job"
	testenv.Git(t, main, "worktree", "add", "-q", root)
	link(t, root+"/lib", root+"/alias")
	tree := copyOf(t, root, map[string]disk.State{"lib/index.js": file("copy")}, "lib/index.js")
	for name, want := range map[string]string{
		"alias/index.js": "copy", "../../node_modules/lib/index.js": "copy", "../../node_modules/pad/index.js": "pad",
	} {
		if got := testenv.Read(t, filepath.Join(tree.Root, name)); got != want {
			t.Errorf("%s holds %q, want %q", name, got, want)
		}
	}
}

func TestWithNoSandboxTheNeighboursAreCopied(t *testing.T) {
	top := testenv.Repo(t, map[string]string{"app/a.txt": "a", "data/app.db": "mine", ".env": "a=b"})
	tree := copyOf(t, top+"/app", nil, "a.txt")
	got := testenv.Read(t, tree.Root+"/../data/app.db") + testenv.Read(t, tree.Root+"/../.env")
	testenv.Write(t, tree.Root+"/../data/app.db", "a test's")
	if got += testenv.Read(t, top+"/data/app.db"); got != "mineA=Bmine" {
		t.Errorf("the copy's data, its settings and the user's data are %q", got)
	}
}

func TestRedirect(t *testing.T) {
	tree := (&Plan{root: "/my/app"}).Tree("/copy")
	for text, want := range map[string]string{
		"cd /my/app && x -I/my/app/inc":       "cd /copy/my/app && x -I/copy/my/app/inc",
		"P=/my/app/src:/my/app:/my/apple":     "P=/copy/my/app/src:/copy/my/app:/my/apple",
		"sqlite:////my/app/dev.db":            "sqlite:////copy/my/app/dev.db",
		"/not/my/app ./my/app '/my/app/a.py'": "/not/my/app ./my/app '/copy/my/app/a.py'",
	} {
		if got := tree.Redirect(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}
