package workspace

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"twa/internal/base/testenv"
	"twa/internal/host/disk"
	"twa/internal/host/workspace/workspacetest"
)

func mustBeNew(string) error { return fs.ErrExist }

// open returns a workspace that a shell script has filled.
func open(t *testing.T, script string) *Workspace {
	t.Helper()
	dir := testenv.Dir(t, nil)
	workspacetest.Sh(t, dir, script)
	w, err := Open(dir)
	if err != nil {
		t.Fatal(err)
	}
	return w
}

func replace(old, with string) func(string) (string, error) {
	return func(current string) (string, error) {
		if !strings.Contains(current, old) {
			return "", fmt.Errorf("no %q in %q", old, current)
		}
		return strings.Replace(current, old, with, 1), nil
	}
}

func anyText(string) error { return nil }

func succeeds(t *testing.T) func(disk.Change, error) disk.Change {
	return func(c disk.Change, err error) disk.Change {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return c
	}
}

func wantBytes(t *testing.T, w *Workspace, name, want string) {
	t.Helper()
	if got := testenv.Read(t, w.Abs(name)); got != want {
		t.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	w := open(t, "touch file; mkfifo pipe")
	for name, want := range map[string]string{"none": "no such file", "file": "not a directory", "pipe": "not a directory"} {
		if _, err := Open(w.Abs(name)); err == nil || !strings.Contains(err.Error(), name+": "+want) {
			t.Errorf("Open(%s) = %v, want %q", name, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	w := open(t, "mkdir src")
	alias := filepath.Join(t.TempDir(), "alias")
	workspacetest.Sh(t, w.Root(), `ln -s "$PWD" `+alias)
	names := map[string]string{
		"./src/../a.py": "a.py", w.Root() + "/src/a.py": "src/a.py", alias + "/src/a.py": "src/a.py",
		"": ".", "/testbed2/a.py": "/testbed2/a.py", "../x": filepath.Dir(w.Root()) + "/x",
	}
	if _, err := os.Lstat("/testbed"); err != nil {
		names["/testbed/src/a.py"], names["/testbed"] = "src/a.py", "."
	}
	for path, want := range names {
		if got := w.Name(path); got != want {
			t.Errorf("Name(%q) = %q, want %q", path, got, want)
		}
	}
}

func TestReadTellsUnreadableFilesApart(t *testing.T) {
	w := open(t, `mkdir dir; mkfifo pipe; ln -s pipe link; ln -s nowhere dangling; printf 'a\0b' >bin; touch big`)
	if err := os.Truncate(w.Abs("big"), MaxFileSize+1); err != nil {
		t.Fatal(err)
	}
	for path, want := range map[string]error{
		"dir": ErrFolder, "pipe": disk.ErrSpecial, "link": disk.ErrSpecial, "/dev/zero": disk.ErrSpecial, "bin": ErrBinary,
		"big": ErrTooLarge, "none": fs.ErrNotExist, "dangling": fs.ErrNotExist, "bin/x": fs.ErrNotExist,
	} {
		_, err := w.Read(path)
		if !errors.Is(err, want) || !strings.HasPrefix(err.Error(), path+": ") {
			t.Errorf("Read(%s) = %v, want %v", path, err, want)
		}
		if _, err := w.Edit(t.Context(), path, replace("", "x")); err == nil {
			t.Errorf("Edit(%s) succeeded", path)
		}
	}
}

func TestNoWriteMakesAFileTooLargeToRead(t *testing.T) {
	w, full := open(t, "printf a >file"), strings.Repeat("x", MaxFileSize)
	_, created := w.Write(t.Context(), "new", full+"x", mustBeNew)
	_, edited := w.Edit(t.Context(), "file", replace("a", full+"x"))
	if !errors.Is(created, ErrTooLarge) || !errors.Is(edited, ErrTooLarge) {
		t.Errorf("got %v and %v", created, edited)
	}
	wantBytes(t, w, "file", "a")
	succeeds(t)(w.Edit(t.Context(), "file", replace("a", full)))
	succeeds(t)(w.Undo(t.Context(), ""))
}

func TestWritesStayInside(t *testing.T) {
	outside := testenv.Dir(t, map[string]string{"file": "theirs"})
	w := open(t, fmt.Sprintf(`mkdir -p .git/hooks sub/.git src; ln -s %[1]s out; ln -s %[1]s/file link
		ln -s %[1]s/new dangling; ln -s .git/hooks hooks; ln -s src inside; ln -s loop loop; ln -s none/../out/x winding`, outside))
	inside, theirs := workspacetest.ReadTree(t, w.Root()), workspacetest.ReadTree(t, outside)
	for path, want := range map[string]error{
		"../new": ErrOutside, outside + "/file": ErrOutside, w.Root() + "2/new": ErrOutside, "out/deep/new": ErrOutside,
		"link": ErrOutside, "dangling": ErrOutside, "winding": ErrOutside, ".git/config": ErrGitDir, ".GIT/config": ErrGitDir,
		"sub/.git/config": ErrGitDir, "hooks/pre-commit": ErrGitDir, ".": ErrFolder, "new/": ErrFolder,
		"loop": nil, "a\x00b": nil, "deep/" + strings.Repeat("n", 300): nil,
	} {
		if _, err := w.Write(t.Context(), path, "ours", anyText); err == nil || want != nil && !errors.Is(err, want) {
			t.Errorf("Write(%q) = %v, want %v", path, err, want)
		}
	}
	if _, err := w.Delete(t.Context(), "out/file"); !errors.Is(err, ErrOutside) {
		t.Errorf("Delete through a link = %v", err)
	}
	inside.Check(t, w.Root())
	theirs.Check(t, outside)

	if c := succeeds(t)(w.Write(t.Context(), "inside/new/a.py", "x", mustBeNew)); c.Path != "src/new/a.py" {
		t.Errorf("wrote %s", c.Path)
	}
	if text, err := w.Read("link"); text != "theirs" {
		t.Errorf("Read outside = %q, %v", text, err)
	}
}

func TestByteOrderMarkIsHiddenAndKeptOnce(t *testing.T) {
	w, ok := open(t, `printf '\357\273\277one\n' >a`), succeeds(t)
	if text, _ := w.Read("a"); text != "one\n" {
		t.Errorf("Read = %q", text)
	}
	c := ok(w.Edit(t.Context(), "a", replace("one", "two")))
	if want := "--- a/a\n+++ b/a\n@@ -1,1 +1,1 @@\n-one\n+two\n"; Diff(c) != want {
		t.Errorf("Diff = %q", Diff(c))
	}
	wantBytes(t, w, "a", bom+"two\n")
	for _, text := range []string{"three\n", bom + "three\n"} {
		ok(w.Write(t.Context(), "a", text, anyText))
		wantBytes(t, w, "a", bom+"three\n")
	}
}

func TestRewriteKeepsLineEndings(t *testing.T) {
	w := open(t, `printf 'a\r\nb\r\n' >dos`)
	succeeds(t)(w.Write(t.Context(), "dos", "a\nc\nd\n", anyText))
	wantBytes(t, w, "dos", "a\r\nc\r\nd\r\n")
}

func TestLegacyEncodingsKeepTheirBytes(t *testing.T) {
	w, ok := open(t, `printf '# \317\360\350\342\345\362\nx = 1\n' >a`), succeeds(t)
	const comment = "# \xcf\xf0\xe8\xe2\xe5\xf2\n"
	if c := ok(w.Edit(t.Context(), "a", replace("1", "2"))); !utf8.ValidString(Diff(c)) {
		t.Errorf("Diff = %q", Diff(c))
	}
	for _, text := range []string{"'я'", "'\uFFFD'"} {
		if _, err := w.Edit(t.Context(), "a", replace("2", text)); !errors.Is(err, ErrEncoding) {
			t.Errorf("adding %s = %v", text, err)
		}
		for _, whole := range []string{Display(comment) + text, "# Привет\n" + text} {
			if _, err := w.Write(t.Context(), "a", whole, anyText); !errors.Is(err, ErrEncoding) {
				t.Errorf("writing %q = %v", whole, err)
			}
		}
	}
	wantBytes(t, w, "a", comment+"x = 2\n")
	ok(w.Write(t.Context(), "a", Display(comment)+`x = '\xE9'`, anyText))
	wantBytes(t, w, "a", comment+`x = '\xE9'`)
}

func TestOneStrayByteDoesNotBanUTF8(t *testing.T) {
	w := open(t, `printf 'привет \377 x' >a`)
	succeeds(t)(w.Edit(t.Context(), "a", replace("x", "ю")))
	wantBytes(t, w, "a", "привет \xff ю")
}

func FuzzDisplayRoundTrips(f *testing.F) {
	f.Add("caf\xe9 \\xE9 é \uFFFD \xe2\x80")
	f.Fuzz(func(t *testing.T, text string) {
		shown := Display(text)
		if !utf8.ValidString(shown) || !strings.Contains(text, "‹") && FromDisplay(text, shown) != text {
			t.Errorf("Display(%q) = %q", text, shown)
		}
	})
}

func TestModesAndLinksSurviveEditsAndUndo(t *testing.T) {
	w, ok := open(t, `echo a >run; chmod 755 run; echo a >key; chmod 600 key; ln -s run link; printf '\0\377' >bin; chmod 700 bin`), succeeds(t)
	start := workspacetest.ReadTree(t, w.Root())
	ok(w.Edit(t.Context(), "link", replace("a", "b")))
	ok(w.Write(t.Context(), "key", "c", anyText))
	workspacetest.Tree{"run": `-rwxr-xr-x "b\n"`, "key": `-rw------- "c"`, "link": start["link"], "bin": start["bin"]}.Check(t, w.Root())
	ok(w.Delete(t.Context(), "link"))
	ok(w.Delete(t.Context(), "bin"))
	ok(w.Write(t.Context(), "new/deep/file", "", mustBeNew))
	for range 5 {
		ok(w.Undo(t.Context(), ""))
	}
	start.Check(t, w.Root())
	if _, err := os.Stat(w.Abs("new")); err == nil {
		t.Error("the created folder is still there")
	}
	if _, err := w.Undo(t.Context(), ""); !errors.Is(err, ErrNothingToUndo) {
		t.Errorf("Undo = %v", err)
	}
}

func TestUndoSaysWhenItHasForgottenAnEdit(t *testing.T) {
	w, ok := open(t, "printf 1 >a"), succeeds(t)
	ok(w.Edit(t.Context(), "a", replace("1", "2")))
	large := strings.Repeat("x", maxHistory/2)
	w.remember(step{Change: disk.Change{Path: "b", Before: disk.State{Data: large}, After: disk.State{Data: large}}})
	if _, err := w.Undo(t.Context(), "a"); !errors.Is(err, ErrNothingToUndo) || !strings.Contains(err.Error(), "128 MiB") {
		t.Errorf("Undo = %v", err)
	}
}

func TestUndoOfOneFileSparesLaterWork(t *testing.T) {
	w, ok := open(t, "printf 1 >a; printf 1 >b"), succeeds(t)
	ok(w.Edit(t.Context(), "a", replace("1", "2")))
	ok(w.Edit(t.Context(), "b", replace("1", "2")))
	ok(w.Undo(t.Context(), "./a"))
	wantBytes(t, w, "a", "1")
	testenv.Write(t, w.Abs("b"), "the user's")
	if _, err := w.Undo(t.Context(), "b"); !errors.Is(err, ErrChangedSince) {
		t.Errorf("Undo = %v", err)
	}
	wantBytes(t, w, "b", "the user's")
}

func TestSaveDuringApprovalIsNotLost(t *testing.T) {
	w := open(t, `printf 'a\nb\n' >file`)
	var shown []string
	w.approve = func(_ context.Context, c disk.Change) error {
		if shown = append(shown, c.After.Data); len(shown) == 1 {
			testenv.Write(t, w.Abs(c.Path), "a\nsaved\n")
		}
		return nil
	}
	succeeds(t)(w.Edit(t.Context(), "file", replace("a", "A")))
	wantBytes(t, w, "file", "A\nsaved\n")
	if len(shown) != 2 || shown[1] != "A\nsaved\n" {
		t.Errorf("approved %q", shown)
	}

	shown = nil
	_, err := w.Write(t.Context(), "file", "whole", func(current string) error {
		if current != "A\nsaved\n" {
			return ErrChanged
		}
		return nil
	})
	if !errors.Is(err, ErrChanged) {
		t.Errorf("Write = %v", err)
	}
	wantBytes(t, w, "file", "a\nsaved\n")

	shown = nil
	if _, err := w.Write(t.Context(), "new", "ours", mustBeNew); !errors.Is(err, fs.ErrExist) {
		t.Errorf("Create = %v", err)
	}
	wantBytes(t, w, "new", "a\nsaved\n")
}

func TestRejectedChangeLeavesNoTrace(t *testing.T) {
	w, rejected := open(t, "true"), errors.New("no")
	w.approve = func(context.Context, disk.Change) error { return rejected }
	if _, err := w.Write(t.Context(), "dir/new", "x", mustBeNew); !errors.Is(err, rejected) {
		t.Errorf("Create = %v", err)
	}
	if entries, _ := os.ReadDir(w.Root()); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}

func TestOverlappingEditsAllLand(t *testing.T) {
	w := open(t, "touch a")
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() {
			if _, err := w.Edit(t.Context(), "a", replace("", "x")); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()
	wantBytes(t, w, "a", "xxxxxxxx")
}
