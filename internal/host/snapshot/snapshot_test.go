package snapshot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/disk"
	"twa/internal/host/workspace/workspacetest"
)

func TestMain(m *testing.M) { workspacetest.Main(m) }

const commitAll = "\ngit init -q; git add -A; git -c user.name=t -c user.email=t@example.com commit -qm start\n"

// awkwardStart and awkwardWork hold every kind of change that a command can make.
const (
	awkwardStart = `seq 50 >long; printf 'a\r\nb\r\n' >dos; printf 'no newline' >tail; printf 'caf\351\n' >latin; seq 300 | tr '\n' '\0' >image.png
		echo x >run; echo x >gone; : >empty; echo x >'a b'; echo x >'é"'; ln -s long link; echo x >becomes-link
		echo x >becomes-folder; mkdir folder linked; echo x >folder/file; echo x >linked/file`
	awkwardWork = `{ seq 20; echo new; seq 22 50; } >long; printf 'a\r\nc\r\n' >dos; printf ' still' >>tail; echo more >>latin; seq 400 | tr '\n' '\0' >image.png
		chmod +x run; rm gone empty; : >new-empty; echo y >'a b'; echo y >'é"'; ln -sf dos link; ln -sf long becomes-link
		rm -r becomes-folder folder; mkdir -p becomes-folder new/deep; echo y >becomes-folder/file; echo y >folder; echo y >new/deep/a.py
		mv linked moved; ln -s moved linked`
)

type fixture struct {
	*testing.T
	root  string
	store *Store
}

// setUp returns a workspace that a script has filled. Its store leans on git
// for even the smallest repository.
func setUp(t *testing.T, script string) fixture {
	f := fixture{T: t, root: testenv.Dir(t, nil)}
	f.sh(script)
	f.store = NewStore(t.TempDir(), f.root)
	f.store.limits.fewFiles = 0
	return f
}

func withAndWithoutGit(t *testing.T, script string, test func(fixture)) {
	t.Run("git", func(t *testing.T) { test(setUp(t, script+commitAll)) })
	t.Run("watched", func(t *testing.T) {
		f := setUp(t, script+commitAll)
		f.store.limits.watchFrom = 0
		test(f)
	})
	t.Run("plain", func(t *testing.T) { test(setUp(t, script)) })
}

func (f fixture) sh(script string) { f.Helper(); workspacetest.Sh(f, f.root, script) }

func (f fixture) check(err error) {
	if f.Helper(); err != nil {
		f.Fatal(err)
	}
}

func (f fixture) begin() *Journal {
	j := must(f.store.BeginTurn(f.Context(), "a turn"))
	f.Cleanup(j.release)
	return j
}

// run runs a script as a command of the model's.
func (f fixture) run(j *Journal, script string) {
	f.Helper()
	f.during(j, Activity{Author: Command, Text: script}, script)
}

func (f fixture) during(j *Journal, activity Activity, script string) {
	f.Helper()
	f.check(j.Switch(f.Context(), activity))
	f.sh(script)
	f.check(j.Switch(f.Context(), Activity{}))
}

// edit writes a file as the editor does.
func (f fixture) edit(j *Journal, name, text string) {
	f.Helper()
	abs := filepath.Join(f.root, name)
	c := disk.Change{Path: name, Before: must(disk.Load(abs, 1<<20)), After: disk.State{Exists: true, Mode: 0o644, Data: text}}
	f.check(j.Edit(f.Context(), c, func() error { return disk.Put(abs, c.After) }))
}

func (f fixture) tree() workspacetest.Tree { return workspacetest.ReadTree(f, f.root) }

// laterProcess returns a store that shares only the disk with the fixture's.
func (f fixture) laterProcess() *Store {
	store := NewStore(filepath.Dir(f.store.dir), f.root)
	store.limits = f.store.limits
	return store
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (f fixture) wantChanges(snap *Snapshot, want string) {
	f.Helper()
	var got []string
	for _, c := range must(snap.Changes(f.Context())) {
		got = append(got, fmt.Sprint(c.Kind(), " ", c.Path))
	}
	if strings.Join(got, ", ") != want {
		f.Errorf("changes: %q, want %q", got, want)
	}
}

func TestChangesAndOldBytesInALaterProcess(t *testing.T) {
	withAndWithoutGit(t, "echo 1 >a; echo 1 >b; echo 1 >same; echo '*.log' >.gitignore; echo 1 >old.log", func(f fixture) {
		f.sh("echo dirty >b; echo 1 >untracked")
		id := must(f.store.Take(f.Context())).ID
		f.sh("touch -r a a.log; echo 2 >a; touch -r a.log a; rm b; touch same new METRICS.json SUBMISSION.json")
		snap := must(f.laterProcess().Open(id))
		f.wantChanges(snap, "modified a, deleted b, added new")
		if a, b := oldBytes(f.Context(), snap, "a"), oldBytes(f.Context(), snap, "b"); a != "1\n" || b != "dirty\n" {
			f.Errorf("old bytes: %q, %q", a, b)
		}
		if _, err := f.store.Open("../" + id); !errors.Is(err, ErrUnknown) {
			f.Errorf("Open = %v", err)
		}
	})
}

func TestPatchAppliesToTheOldTree(t *testing.T) {
	withAndWithoutGit(t, awkwardStart, func(f fixture) {
		snap, old := must(f.store.Take(f.Context())), f.TempDir()
		workspacetest.Sh(f, old, awkwardStart)
		f.sh(awkwardWork)
		patch, omitted, err := snap.Patch(f.Context())
		if err != nil || len(omitted) > 0 {
			f.Fatal(omitted, err)
		}
		file := filepath.Join(f.TempDir(), "patch")
		testenv.Write(f, file, patch)
		testenv.Git(f, old, "apply", file)
		f.tree().Check(f, old)
	})
}

func TestPatchLeavesOutProductsAndWhatWasThere(t *testing.T) {
	f := setUp(t, "mkdir -p src web/dist; touch setup.py web/package.json web/dist/tracked.js"+commitAll+"mkdir build; touch build/stale.py was-there.py")
	j := f.begin()
	f.edit(j, "build/wanted.py", "x\n")
	f.run(j, `mkdir -p src/build p.egg-info src/__pycache__; printf '\177ELF\0' >program
		for f in src/new.py src/build/new.py web/dist/tracked.js build/wanted.py build/stale.py build/out.py p.egg-info/PKG-INFO \
			src/__pycache__/a.pyc a.o .coverage METRICS.json; do echo x >$f; done`)
	patch, omitted, err := j.Start.Patch(t.Context())
	var got []string
	for line := range strings.Lines(patch) {
		if name, ok := strings.CutPrefix(line, "+++ b/"); ok {
			got = append(got, strings.TrimSpace(name))
		}
	}
	if want := "build/wanted.py src/build/new.py src/new.py web/dist/tracked.js"; strings.Join(got, " ") != want || len(omitted) != 6 || err != nil {
		t.Errorf("patched %q, omitted %v, %v", got, omitted, err)
	}
}

func TestFingerprintFollowsContent(t *testing.T) {
	f := setUp(t, "echo 1 >a")
	j := f.begin()
	for _, step := range []struct {
		script string
		same   bool
	}{{"echo 2 >a", false}, {"echo 1 >a", true}, {"mv a b", false}, {"mv b a; mkdir __pycache__; touch __pycache__/a", true}, {"chmod +x a", false}} {
		f.run(j, step.script)
		if same := j.Fingerprint() == ""; same != step.same {
			t.Errorf("after %q: same = %v", step.script, same)
		}
	}
}

func TestBookkeepingLeavesGitAloneAndRunsNothing(t *testing.T) {
	f := setUp(t, "seq 9 >clean; echo 1 >staged; echo '* filter=f diff=f' >.gitattributes"+commitAll+`echo 2 >staged; git add staged; touch clean
		for key in core.fsmonitor filter.f.clean filter.f.smudge diff.external diff.f.textconv; do git config $key 'touch .git/ran; cat'; done`)
	start, gitDir := f.tree(), workspacetest.ReadTree(t, f.root+"/.git")
	j := f.begin()
	if copies, _ := copiesIn(f.store.dir); len(copies) != 1 {
		t.Errorf("copied %v, want the staged file alone", copies)
	}
	f.run(j, "echo 3 >clean; echo 3 >staged")
	must(j.End(t.Context()))
	if patch, _, err := j.Start.Patch(t.Context()); !strings.Contains(patch, "-9\n") {
		t.Errorf("Patch = %q, %v", patch, err)
	}
	must(f.store.Undo(t.Context(), UndoOptions{}))
	start.Check(t, f.root)
	gitDir.Check(t, f.root+"/.git")
}

// oldBytes returns what a changed file held when the snapshot was taken.
func oldBytes(ctx context.Context, snap *Snapshot, name string) string {
	deltas, omitted, err := snap.Source(ctx)
	for _, d := range deltas {
		if d.Path == name {
			return d.Before.Data
		}
	}
	return fmt.Sprint("no delta: ", omitted, err)
}

func TestBytesAreThoseOnDiskNotGitsConversion(t *testing.T) {
	f := setUp(t, `printf 'a\r\n' >dos; echo '* text eol=crlf' >.gitattributes`+commitAll)
	snap := must(f.store.Take(t.Context()))
	f.sh("rm dos")
	if old := oldBytes(t.Context(), snap, "dos"); old != "a\r\n" {
		t.Errorf("old bytes: %q", old)
	}
}

func TestWorkspaceBelowTheTopOfARepository(t *testing.T) {
	f := setUp(t, "mkdir sub; echo 1 >sub/a; echo 1 >b"+commitAll)
	store := NewStore(t.TempDir(), f.root+"/sub")
	store.limits.fewFiles = 0
	snap := must(store.Take(t.Context()))
	f.sh("echo 2 >sub/a; echo 2 >b")
	f.wantChanges(snap, "modified a")
	if old := oldBytes(t.Context(), snap, "a"); old != "1\n" {
		t.Errorf("old bytes: %q", old)
	}
}

func TestStateInsideTheWorkspaceIsNoChange(t *testing.T) {
	f := setUp(t, "mkdir state")
	snap := must(NewStore(f.root+"/state/snapshots", f.root, f.root+"/state").Take(t.Context()))
	f.sh("touch state/run.jsonl statement")
	f.wantChanges(snap, "added statement")
}

func TestLimitsKeepSmallFilesAndSaySo(t *testing.T) {
	f := setUp(t, "echo 1 >small; seq 30 >medium; seq 99 >large")
	f.store.limits.fileBytes, f.store.limits.copyBytes = 100, 50
	snap := must(f.store.Take(t.Context()))
	if _, total := copiesIn(f.store.dir); total != 2 || !strings.Contains(snap.Gaps(), "large and 1 more") {
		t.Errorf("copied %d bytes; gaps: %q", total, snap.Gaps())
	}
	f.wantChanges(snap, "")
	f.sh("echo 1 >>large")
	f.wantChanges(snap, "modified large")
}

// The benchmarks work on the folder that TWA_BENCH_TREE names, or this repository.
func BenchmarkSnapshot(b *testing.B) {
	root := must(filepath.Abs(cmp.Or(os.Getenv("TWA_BENCH_TREE"), "../../..")))
	dir := b.TempDir()
	snap := must(NewStore(dir, root).Take(b.Context()))
	for name, work := range map[string]func(){
		"first":   func() { must(NewStore(b.TempDir(), root).Take(b.Context())) },
		"later":   func() { must(NewStore(dir, root).Take(b.Context())) },
		"changes": func() { must(snap.Changes(b.Context())) },
	} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				work()
			}
		})
	}
}
