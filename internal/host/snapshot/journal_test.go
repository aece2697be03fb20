package snapshot

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"twa/internal/base/testenv"
	"twa/internal/host/disk"
)

func (f fixture) wantFile(name, want string) {
	f.Helper()
	if got, _ := os.ReadFile(filepath.Join(f.root, name)); string(got) != want {
		f.Errorf("%s holds %q, want %q", name, got, want)
	}
}

func TestWhoseChangeItIs(t *testing.T) {
	withAndWithoutGit(t, "seq 5 >shared; echo 1 >theirs; echo 1 >db; echo 1 >wiped", func(f fixture) {
		j := f.begin()
		f.edit(j, "shared", "T\n2\n3\n4\n5\n")
		f.sh("printf 'T\\n2\\nU\\n4\\n5\\n' >shared; echo U >theirs; mkdir notes; echo U >notes/new; echo U >wiped")
		f.run(j, "echo T >>shared; echo T >made; rm wiped")
		f.during(j, Activity{Author: Check}, "echo C >db; echo C >test.log")
		f.sh("echo U >late")
		must(j.End(f.Context()))

		f.wantChanges(j.Start, "added made, modified shared, deleted wiped")
		if old := oldBytes(f.Context(), j.Start, "shared"); old != "1\n2\nU\n4\n5\n" {
			f.Errorf("without twa, the file would be %q", old)
		}
		if report := f.undo(); !report.Complete() || !slices.Equal(report.Doubtful, []string{"db", "test.log"}) {
			f.Errorf("%+v", report)
		}
		f.wantFile("db", "C\n")
		must(f.store.Undo(f.Context(), UndoOptions{ID: j.Start.ID, Unclaimed: true}))
		for name, want := range map[string]string{
			"shared": "1\n2\nU\n4\n5\n", "theirs": "U\n", "notes/new": "U\n", "wiped": "U\n", "late": "U\n", "db": "1\n", "made": "", "test.log": "",
		} {
			f.wantFile(name, want)
		}
	})
}

func TestASaveBesideABackgroundServerIsLeftAlone(t *testing.T) {
	f := setUp(t, "echo 1 >app.py")
	j, server := f.begin(), "python app.py >server.log &"
	f.during(j, Activity{Author: Command, Text: server}, "echo up >server.log")
	f.during(j, Activity{Author: Background, Text: server}, "echo hit >>server.log; echo U >app.py")
	must(j.End(t.Context()))
	f.wantChanges(j.Start, "added server.log")
	if report := f.undo(); !report.Complete() {
		t.Errorf("%+v", report)
	}
	f.sh(`test "$(cat app.py)" = U -a ! -e server.log`)
}

func TestWhatAKilledCommandDidIsVerifiedOnAResume(t *testing.T) {
	f := setUp(t, "echo 1 >a; echo 1 >b")
	killed := f.begin()
	f.edit(killed, "a", "2\n")
	f.check(killed.Switch(t.Context(), Activity{Author: Command, Text: "make"}))
	f.sh("echo 2 >b")
	killed.release()
	killed.Start.Include(f.begin().Start.ID)
	if got := must(killed.Start.Changes(t.Context())); len(got) != 2 || got[0].Interrupted || !got[1].Interrupted || !got[1].Unnamed {
		t.Errorf("changes: %+v", got)
	}
}

func TestFoldersThatComeAndGoAreFollowed(t *testing.T) {
	withAndWithoutGit(t, "mkdir -p a/b empty; echo 1 >a/b/f; echo 1 >g; sleep 0.06", func(f fixture) {
		j := f.begin()
		for _, step := range [][2]string{
			{"echo 1 >empty/n", "added empty/n"},
			{"rm empty/n; mv a c", "deleted a/b/f, added c/b/f"},
			{"echo 1 >c/b/n; rm c/b/f", "deleted a/b/f, added c/b/n"},
			{"rm -r c; mkdir -p c/b a/b; echo 1 >a/b/f", ""},
			{"true", ""},
			{"echo 1 >c/b/m", "added c/b/m"},
			{"rm -r c; ln g h; echo 2 >>h", "modified g, added h"},
			{"echo h >.gitignore", "added .gitignore, modified g"},
		} {
			f.run(j, step[0])
			f.wantChanges(j.Start, step[1])
		}
	})
}

func TestAnotherTwasEditIsNotThisOnes(t *testing.T) {
	f := setUp(t, "echo 1 >a; echo 1 >b")
	one, other := f.begin(), f.begin()
	f.check(one.Switch(t.Context(), Activity{Author: Command, Text: "make"}))
	f.edit(other, "b", "2\n")
	f.sh("echo 2 >a")
	must(one.End(t.Context()))
	f.wantChanges(one.Start, "modified a")
	f.wantChanges(other.Start, "modified b")
}

func TestARunOfManyTurnsLeavesOutWhatCameBetween(t *testing.T) {
	f := setUp(t, "seq 5 >a")
	first := f.turn("echo T >>a")
	f.sh("{ echo U; cat a; } >b; cp b a")
	second := f.turn("echo T >>a")
	base := must(f.laterProcess().Open(first.ID))
	base.Include(second.ID)
	f.wantChanges(base, "modified a")
	if old := oldBytes(t.Context(), base, "a"); old != "U\n1\n2\n3\n4\n5\n" {
		t.Errorf("without twa, the file would be %q", old)
	}
	if foreign := must(base.Foreign(t.Context(), must(base.Changes(t.Context())))); len(foreign) != 1 || foreign[0].Path != "b" {
		t.Errorf("foreign: %v", foreign)
	}
}

func TestIgnoredFilesSurviveGitClean(t *testing.T) {
	f := setUp(t, `printf '.env*\nlocal/\nnode_modules\n*.log\n' >.gitignore; mkdir local node_modules
		echo PASSWORD=Zk29qhW7xP >.env; echo rows >local/db; echo x >node_modules/x; echo 1 >app.log`+commitAll)
	j := f.begin()
	f.sh("echo later >.env.test")
	want := f.tree()
	f.run(j, "git clean -qfdx; echo 2 >app.log; echo new >new.log")
	must(j.End(t.Context()))
	f.wantChanges(j.Start, "")
	f.sh("echo 3 >>app.log; cd " + f.store.dir + `; test -z "$(grep -rl Zk29qhW7xP .; find . copies -maxdepth 1 -perm -004)"`)
	delete(want, "node_modules/x")
	want["app.log"], want["new.log"] = f.tree()["app.log"], f.tree()["new.log"]
	if report := f.undo(); !report.Complete() || !slices.Equal(report.InUse, []string{"app.log"}) || len(report.Vanished) > 0 {
		t.Errorf("%+v", report)
	}
	want.Check(t, f.root)
}

func TestUndoOutlivesTheRepository(t *testing.T) {
	for name, prepare := range map[string]func(fixture){
		"loose":    func(fixture) {},
		"packed":   func(f fixture) { f.sh("git gc -q") },
		"no links": func(f fixture) { testenv.Write(f, filepath.Join(f.store.dir, gitFolder), "in the way") },
	} {
		t.Run(name, func(t *testing.T) {
			f := setUp(t, "seq 5 >a; seq 6 >b"+commitAll)
			prepare(f)
			start := f.tree()
			f.turn("rm -rf .git a; echo 1 >b; git init -q")
			_ = Prune(filepath.Dir(f.store.dir), time.Now())
			f.undo()
			start.Check(t, f.root)
		})
	}
}

func TestUndoStaysAtATurnUntilItIsDone(t *testing.T) {
	f := setUp(t, "printf 1 >a; printf 1 >b; printf 1 >c")
	first := f.turn("printf 2 >a")
	f.turn("printf 2 >b; printf 2 >c")
	f.sh("printf U >b")
	for range 2 {
		if report := f.undo(); report.Complete() || report.EarlierID != first.ID || !report.Turn.PartlyUndone {
			t.Errorf("%+v", report)
		}
	}
	f.sh("printf 2 >b")
	f.undo()
	f.sh(`test "$(cat a b c)" = 211`)
}

func TestAKillWhileIdleLeavesNothingInDoubt(t *testing.T) {
	f := setUp(t, "printf 1 >a")
	j := f.begin()
	f.edit(j, "a", "2")
	// Killed between the record of an edit and the write.
	unwritten := disk.Change{Path: "a", Before: must(disk.Load(f.root+"/a", 9)), After: disk.State{Exists: true, Mode: 0o644, Data: "3"}}
	f.check(j.Edit(t.Context(), unwritten, func() error { return nil }))
	j.release()
	f.sh("printf U >theirs")
	if report := f.undo(); !report.Complete() {
		t.Errorf("%+v", report)
	}
	f.sh(`test "$(cat a theirs)" = 1U`)
}

func TestUndoLeavesACheckoutWhole(t *testing.T) {
	f := setUp(t, "echo 1 >a"+commitAll)
	f.turn("git clone -q . sub; echo 2 >sub/a2; echo 2 >a")
	if report := f.undo(); !slices.Equal(report.Checkouts, []string{"sub/"}) {
		t.Errorf("%+v", report)
	}
	f.sh(`test -z "$(git -C sub status --porcelain)" -a "$(cat a)" = 1`)
}

func TestDataDoesNotCrowdOutSource(t *testing.T) {
	f := setUp(t, "mkdir -p src/data; echo 1 >src/data/tracked"+commitAll+
		"for i in 1 2 3 4 5 6; do echo $i$i >src/data/$i; done; seq 99 >src/data/tracked; seq 98 >src/new")
	f.store.limits.copyFiles = 4
	if unsaved := f.begin().Start.manifest.Unsaved; len(unsaved) != 4 || strings.Contains(strings.Join(unsaved, " "), "e") {
		t.Errorf("unsaved: %q", unsaved)
	}
}

func TestRewindKeepsWhatMayBeTheUsers(t *testing.T) {
	f := setUp(t, "seq 5 >code; echo 1 >notes; echo 1 >gone")
	j := f.begin()
	f.edit(j, "code", "T\n2\n3\n4\n5\n")
	f.during(j, Activity{Author: Command, Text: "echo x >out/scratch.py; make test"}, "mkdir out; echo x >out/scratch.py; echo U | tee notes draft >>code; rm gone")
	plan := j.PlanRewind(t.Context(), nil)
	got := map[string]string{}
	for _, c := range plan.Changes {
		got[c.Path] = c.After.Data
	}
	if len(got) != 3 || got["code"] != "1\n2\n3\n4\n5\nU\n" || got["gone"] != "1\n" || !slices.Equal(plan.Left, []string{"code", "draft", "notes"}) {
		t.Errorf("changes %q, left %q", got, plan.Left)
	}
}
