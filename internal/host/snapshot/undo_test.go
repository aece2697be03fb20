package snapshot

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/host/trace"
	"twa/internal/host/workspace/workspacetest"
)

// turn runs a script as one whole turn.
func (f fixture) turn(script string) Turn {
	f.Helper()
	j := must(f.store.BeginTurn(f.Context(), script))
	f.run(j, script)
	return must(j.End(f.Context()))
}

func (f fixture) undo() Report { return must(f.laterProcess().Undo(f.Context(), UndoOptions{})) }

func TestUndoAndRedoEveryKindOfChange(t *testing.T) {
	withAndWithoutGit(t, awkwardStart, func(f fixture) {
		start := f.tree()
		f.turn(awkwardWork)
		end := f.tree()
		report := f.undo()
		if !report.Complete() {
			f.Errorf("conflicts %v, failed %v", report.Conflicts, report.Failed)
		}
		start.Check(f, f.root)
		if _, err := f.store.Undo(f.Context(), UndoOptions{}); !errors.Is(err, ErrNoTurn) {
			f.Errorf("second undo = %v", err)
		}
		must(f.store.Undo(f.Context(), UndoOptions{ID: report.RedoID}))
		end.Check(f, f.root)
		f.undo()
		start.Check(f, f.root)
	})
}

func TestUndoSparesWhatTheUserDidSince(t *testing.T) {
	f := setUp(t, "echo 1 >a; echo 1 >b; echo 1 >c; echo 1 >gone")
	f.turn("echo 2 >a; echo 2 >b; echo 2 >new; rm gone")
	f.sh("for f in b c new gone theirs; do echo user >$f; done; chmod 700 a")
	want := f.tree()
	want["a"] = `-rwx------ "1\n"`
	if report := f.undo(); !slices.Equal(report.Conflicts, []string{"b", "gone", "new"}) || len(report.Restored) != 1 {
		t.Errorf("%+v", report)
	}
	want.Check(t, f.root)
}

func TestUndoStepsBackAndPassesOverEmptyTurns(t *testing.T) {
	f := setUp(t, "printf 1 >a")
	f.turn("printf 2 >a")
	f.turn("printf 3 >a")
	f.turn("true")
	if turns := must(f.store.Turns()); len(turns) != 3 || turns[0].Label != "true" {
		t.Errorf("turns: %+v", turns)
	}
	for _, want := range []string{"2", "1"} {
		f.undo()
		if got := testenv.Read(t, f.root+"/a"); got != want {
			t.Errorf("a = %s, want %s", got, want)
		}
	}
}

func TestUndoIsNotCompleteIfTheListingWasNot(t *testing.T) {
	f := setUp(t, "echo 1 >a")
	start, snap := f.tree(), must(f.store.Open(f.turn("echo 2 >a").ID))
	snap.manifest.Partial = "too many files"
	f.check(snap.save())
	if report := f.undo(); report.Complete() || report.Failed[0].Reason != "too many files" {
		t.Errorf("%+v", report)
	}
	start.Check(t, f.root)
}

func TestLostCopyIsAFailureNotADeletion(t *testing.T) {
	f := setUp(t, "echo removed >a; echo damaged >b")
	f.turn("echo 2 >a; echo 2 >b")
	f.sh(fmt.Sprintf("rm %s; echo DAMAGED >%s", f.store.copyPath(blobID("removed\n")), f.store.copyPath(blobID("damaged\n"))))
	want := f.tree()
	if report := f.undo(); len(report.Failed) != 2 || len(report.Restored) != 0 || report.Complete() {
		t.Errorf("%+v", report)
	}
	want.Check(t, f.root)
}

func TestWorkWipedByGitComesBack(t *testing.T) {
	for _, wipe := range []string{
		"git reset -q --hard; git clean -qfd; git gc -q --prune=now",
		"git checkout -q -- .",
		"git -c user.name=t -c user.email=t@example.com stash -qu; git stash drop -q",
	} {
		f := setUp(t, "echo 1 >edited; echo 1 >staged; echo 1 >deleted"+commitAll+
			"echo 2 >edited; echo 3 >staged; git add staged; rm deleted; mkdir notes; echo 4 >notes/new")
		start := f.tree()
		if turn := f.turn(wipe); len(turn.Changes) == 0 {
			t.Errorf("%s changed nothing", wipe)
		}
		f.undo()
		start.Check(t, f.root)
	}
}

func TestChangedIgnoreRulesDeleteNothing(t *testing.T) {
	withAndWithoutGit(t, `printf '.env\ndata/\n' >.gitignore; echo key >.env; mkdir data; echo 1 >data/a; echo 1 >src`, func(f fixture) {
		f.store.limits.ignoredFiles = 1
		want := f.tree()
		f.turn("echo src >.gitignore; echo 2 >src; echo 2 >data/a")
		want["data/a"] = f.tree()["data/a"]
		if report := f.undo(); !slices.Contains(report.Failed, Omission{"data/a", ErrNoCopy.Error()}) {
			f.Errorf("%+v", report)
		}
		want.Check(f, f.root)
	})
}

func TestEditsToIgnoredFilesAreCovered(t *testing.T) {
	withAndWithoutGit(t, "echo '*.env' >.gitignore; echo key >old.env", func(f fixture) {
		f.store.limits.ignoredFiles = 0
		start, j := f.tree(), f.begin()
		f.edit(j, "old.env", "2")
		f.edit(j, "new.env", "2")
		must(j.End(f.Context()))
		end, report := f.tree(), f.undo()
		start.Check(f, f.root)
		must(f.store.Undo(f.Context(), UndoOptions{ID: report.RedoID}))
		end.Check(f, f.root)
	})
}

func TestUndoKeepsTheOnlyCopyOfAMovedFile(t *testing.T) {
	f := setUp(t, "seq 99 >large; touch -t 200001010000 large")
	f.store.limits.fileBytes = 100
	f.turn("mv large moved")
	want := f.tree()
	if report := f.undo(); len(report.Failed) != 2 {
		t.Errorf("%+v", report)
	}
	want.Check(t, f.root)
}

func TestUndoDoesNotWriteThroughANewLink(t *testing.T) {
	f, outside := setUp(t, "mkdir dir; echo 1 >dir/a"), t.TempDir()
	f.turn("rm -r dir")
	f.sh("ln -s " + outside + " dir")
	if report := f.undo(); len(report.Conflicts) != 1 {
		t.Errorf("%+v", report)
	}
	workspacetest.Tree{}.Check(t, outside)
}

func TestUndoOfATurnThatNeverEnded(t *testing.T) {
	f := setUp(t, "echo 1 >a; echo 1 >b")
	start, j := f.tree(), f.begin()
	f.run(j, "echo 2 >a")
	f.check(j.Switch(t.Context(), Activity{Author: Command}))
	f.sh("echo 2 >b")
	if _, err := f.laterProcess().Undo(t.Context(), UndoOptions{}); !errors.Is(err, ErrRunning) {
		t.Errorf("undo of a running turn = %v", err)
	}
	j.release()
	if report := f.undo(); len(report.Restored) != 1 || !slices.Equal(report.Unclaimed, []string{"b"}) || testenv.Read(t, f.root+"/b") != "2\n" {
		t.Errorf("%+v", report)
	}
	must(f.store.Undo(t.Context(), UndoOptions{Unclaimed: true}))
	start.Check(t, f.root)
}

func TestKilledWritersLeaveOnlyWholeSnapshots(t *testing.T) {
	if dir := os.Getenv("SNAPSHOT_TEST_STORE"); dir != "" {
		root := os.Getenv("SNAPSHOT_TEST_ROOT")
		for i := range 1000 {
			testenv.Write(t, root+"/a", fmt.Sprint(os.Getpid(), i))
			must(NewStore(dir, root).BeginTurn(t.Context(), ""))
			fmt.Print(".")
		}
	}
	f := setUp(t, "echo 1 >b")
	var group sync.WaitGroup
	for range 2 {
		writer := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		writer.Env = append(os.Environ(), "SNAPSHOT_TEST_STORE="+filepath.Dir(f.store.dir), "SNAPSHOT_TEST_ROOT="+f.root, "TMPDIR="+t.TempDir())
		progress := must(writer.StdoutPipe())
		if err := writer.Start(); err != nil {
			t.Fatal(err)
		}
		group.Go(func() {
			dots := make([]byte, 10)
			if _, err := io.ReadFull(progress, dots); err != nil || strings.Trim(string(dots), ".") != "" {
				t.Errorf("the writer said %q, %v", dots, err)
			}
			_ = writer.Process.Kill()
			_ = writer.Wait()
		})
	}
	group.Wait()
	f.sh("rm a b")
	if err := Prune(filepath.Dir(f.store.dir), time.Now()); err != nil {
		t.Fatal(err)
	}
	turns := must(f.store.Turns())
	if len(turns) < 20 {
		t.Errorf("%d turns", len(turns))
	}
	for _, turn := range turns {
		for _, e := range must(f.store.Open(turn.ID)).manifest.Entries {
			if _, err := f.store.contents(t.Context()).load(e.Path, e.Version); err != nil {
				t.Errorf("%s: %v", e.Path, err)
			}
		}
	}
}

func TestPruning(t *testing.T) {
	f := setUp(t, "echo first >a")
	top, first := filepath.Dir(f.store.dir), f.turn("echo second >a")
	for range keepCount {
		must(f.store.Take(t.Context()))
	}
	prune := func(after time.Duration, wantSnapshots, wantCopies int) {
		t.Helper()
		err := Prune(top, time.Now().Add(after))
		if copies, _ := copiesIn(f.store.dir); err != nil || len(ids(f.store.dir, snapshotSuffix)) != wantSnapshots || len(copies) != wantCopies {
			t.Fatalf("after %v: %d snapshots, %d copies, %v", after, len(ids(f.store.dir, snapshotSuffix)), len(copies), err)
		}
	}
	prune(0, keepCount+1, 2)
	_ = f.store.writing(t.Context(), func() error { prune(2*day, keepCount+1, 2); return nil })
	prune(2*day, keepCount, 1)
	if _, err := f.store.Undo(t.Context(), UndoOptions{ID: first.ID}); !errors.Is(err, ErrUnknown) {
		t.Errorf("undo of a pruned turn = %v", err)
	}
	prune(15*day, 0, 0)
	if _, err := os.Stat(f.store.dir); err == nil {
		t.Error("the workspace's folder is still there")
	}
}

func TestUndoKeepsAnIgnoredFileThatWasRenamed(t *testing.T) {
	const start = "printf '.env\\ndata\\n' >.gitignore; mkdir -p data/deep; echo A=1 >.env; echo 1 >data/deep/x; echo 1 >data/y; echo 1 >a; sleep 0.1"
	withAndWithoutGit(t, start, func(f fixture) {
		f.store.limits.ignoredFiles = 0
		f.turn("mv .env app.env; mv data/deep/x x; echo 2 >>x; mv a b; echo 2 >>b; cp -p data/y copy; ln data/y link")
		report := f.undo()
		if want := []Omission{{"app.env", errMovedIn.Error()}, {"x", errMovedIn.Error()}}; !slices.Equal(report.Failed, want) {
			f.Errorf("failed: %v", report.Failed)
		}
		f.sh(`test "$(cat app.env a)" = "$(printf 'A=1\n1')" -a -e x -a ! -e b -a ! -e copy -a ! -e link`)
	})
}

func TestUndoNamesAnIgnoredFileThatIsGone(t *testing.T) {
	withAndWithoutGit(t, "printf '*.env\\ncache\\n' >.gitignore; mkdir cache; touch a.env b.env cache/x notes", func(f fixture) {
		f.store.limits.ignoredFiles = 0
		f.turn("echo A=1 >>a.env; mv a.env notes; rm -r cache")
		if got := f.undo().Vanished; !slices.Equal(got, []string{"a.env", "cache/"}) {
			f.Errorf("vanished: %q", got)
		}
	})
}

func TestWhatCannotBeRescuedIsNotDestroyed(t *testing.T) {
	f := setUp(t, "echo '*.db' >.gitignore; echo rows >a.db; echo rows >b.db; seq 99 >c.db")
	f.store.limits.ignoredFiles, f.store.limits.storeBytes = 0, 20
	j := f.begin()
	if err := j.Guard("c.db", trace.Truncate); err == nil || !strings.Contains(err.Error(), "c.db") {
		t.Errorf("the guard said %v", err)
	}
	f.check(errors.Join(j.Guard("a.db", trace.Remove), j.Guard("a.db", trace.Truncate), j.Guard("b.db", trace.Remove)))
	f.run(j, ": >a.db; rm b.db")
	turn := must(j.End(t.Context()))
	turn.Recorded = turn.Started.Add(-time.Hour) // as if the user had written a.db since
	f.check(f.store.saveTurn(t.Context(), turn))
	if report := f.undo(); !slices.Equal(report.InUse, []string{"a.db"}) || len(report.Restored) != 1 {
		t.Errorf("%+v", report)
	}
	if versions := must(f.store.Versions(t.Context(), "a.db")); len(versions) != 1 || testenv.Read(t, versions[0].Path) != "rows\n" {
		t.Errorf("versions: %+v", versions)
	}
	f.check(Prune(filepath.Dir(f.store.dir), time.Now().Add(15*day)))
	f.sh("test ! -e " + f.store.dir)
}
