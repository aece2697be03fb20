package workspace

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/host/commit"
	"twa/internal/host/snapshot"
	"twa/internal/host/trace"
	"twa/internal/host/workspace/workspacetest"
	"twa/internal/text/secret"
)

// A desk is one workspace, at which a user and a series of twa processes take turns at random.
type desk struct {
	*testing.T
	random      *rand.Rand
	root, state string
	twa         *Workspace // nil between runs
	saves       []*save
	lines       int
}

// save is a line that the user wrote. No other line is like it.
type save struct {
	file, line string
	// certain holds while twa can know that the line is the user's: it was saved
	// when nothing ran that may have written its file, and no model has displaced it since.
	certain bool
}

var deskFiles = []string{"a.txt", "b.txt", "src/c.txt", "src/new.txt", "notes/n.txt", ".env"}

const initRepository = "git init -q; git config user.name t; git config user.email t@example.com; git add -A; git commit -q --allow-empty -m start"

func TestNoLineOfTheUsersIsEverLost(t *testing.T) {
	first, _ := strconv.ParseUint(cmp.Or(os.Getenv("TWA_TEST_SEED"), "1"), 10, 64)
	for seed := first; seed < first+6; seed++ {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			d := &desk{T: t, random: rand.New(rand.NewPCG(seed, 0)), root: testenv.Dir(t, nil), state: t.TempDir()}
			d.sh("mkdir src; seq 9 >a.txt; seq 10 19 >b.txt; seq 20 29 >src/c.txt; echo .env >.gitignore;" + initRepository)
			for range 60 {
				d.step()
			}
			for _, s := range d.saves {
				if !d.inPlace(s) && !d.restorable(s) {
					t.Errorf("%q of %s is lost", s.line, s.file)
				}
			}
		})
	}
}

func (d *desk) step() {
	if d.twa == nil {
		pick(d, d.begin, d.begin, d.saveWhileIdle, d.undo, d.undo, d.undoAnything)()
		return
	}
	pick(d, d.saveWhileIdle, d.saveWhileIdle, d.saveWhileIdle, d.edit, d.edit, d.edit, d.command, d.command, d.command,
		d.rewind, d.end, d.endAndCommit, d.kill)()
}

func pick[T any](d *desk, choices ...T) T { return choices[d.random.IntN(len(choices))] }

func (d *desk) check(err error) {
	if d.Helper(); err != nil {
		d.Fatal(err)
	}
}

func (d *desk) sh(script string) { d.Helper(); d.Log(script); workspacetest.Sh(d, d.root, script) }

func (d *desk) read(file string) string {
	data, _ := os.ReadFile(filepath.Join(d.root, file))
	return string(data)
}

// withLine returns a text with a new line at some place in it.
func (d *desk) withLine(text, who string) (changed, line string) {
	d.lines++
	lines, line := slices.Collect(strings.Lines(text)), fmt.Sprintf("%s %d\n", who, d.lines)
	return strings.Join(slices.Insert(lines, d.random.IntN(len(lines)+1), line), ""), line
}

func (d *desk) save(certain bool) *save {
	file := pick(d, deskFiles...)
	text, line := d.withLine(d.read(file), "user")
	d.Logf("the user saves %q in %s", line, file)
	testenv.Write(d, filepath.Join(d.root, file), text)
	d.saves = append(d.saves, &save{file, line, certain})
	return d.saves[len(d.saves)-1]
}

func (d *desk) saveWhileIdle() { d.save(true) }

func (d *desk) inPlace(s *save) bool { return strings.Contains(d.read(s.file), s.line) }

func (d *desk) store() *snapshot.Store { return snapshot.NewStore(d.state, d.root) }

func (d *desk) restorable(s *save) bool {
	versions, err := d.store().Versions(d.Context(), s.file)
	d.check(err)
	return slices.ContainsFunc(versions, func(v snapshot.Saved) bool { return strings.Contains(testenv.Read(d, v.Path), s.line) })
}

// displace follows a step that is allowed to remove the user's lines, and spare one that is not.
func (d *desk) displace() {
	for _, s := range d.saves {
		s.certain = s.certain && d.inPlace(s)
	}
}

func (d *desk) spare(what string) {
	d.Log(what)
	for _, s := range d.saves {
		if s.certain && !d.inPlace(s) {
			d.Fatalf("%s removed %q from %s", what, s.line, s.file)
		}
	}
}

func (d *desk) begin() {
	d.Log("a run begins")
	var err error
	d.twa, err = OpenWith(d.root, Options{SnapshotDir: d.state})
	d.check(err)
	_, err = d.twa.BeginTurn(d.Context(), "a run", func(text string) { d.Error(text) })
	d.check(err)
}

func (d *desk) edit() {
	file := pick(d, deskFiles...)
	text, line := d.withLine(pick(d, d.read(file), d.read(file), ""), "twa")
	d.Logf("the editor writes %q in %s: %q", line, file, text)
	_, err := d.twa.Write(d.Context(), file, text, func(string) error { return nil })
	d.check(err)
	d.displace()
}

// run runs a script as twa's shell does.
func (d *desk) run(writes *trace.Trace, script string) {
	d.Helper()
	d.Log(script)
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = d.root
	d.check(writes.Start(cmd.Start))
	d.check(cmd.Wait())
}

// startCommand runs a command or a check, traced or not, during which the user may save too.
func (d *desk) startCommand() (ended func(func() bool), saved *save, writes *trace.Trace) {
	d.lines++
	file := pick(d, deskFiles...)
	write := fmt.Sprintf("mkdir -p src notes; echo command %d >", d.lines)
	script := pick(d, write+">"+file, write+">"+file, write+file, "rm -f "+file, "sleep 0; :>/dev/null",
		"git reset -q --hard", "git clean -qfdx", "rm -rf src", "rm -rf .git "+file+";"+initRepository)
	ctx, writes := pick(d, ForModel(d.Context()), ForModel(d.Context()), d.Context()), pick(d, nil, trace.New(d.root))
	ended, err := d.twa.Track(ctx, d.root, pick(d, script+"; make", "make", "pytest"), writes)
	d.check(err)
	d.run(writes, script)
	d.displace()
	if d.random.IntN(3) == 0 {
		saved = d.save(false)
	}
	return ended, saved, writes
}

func (d *desk) command() {
	ended, saved, writes := d.startCommand()
	if ended(nil); saved != nil {
		saved.certain = !writes.MayHaveWritten(saved.file)
	}
}

func (d *desk) rewind() {
	if _, err := d.twa.Rewind(d.Context(), nil, pick(d, true, false)); !errors.Is(err, ErrChangedSince) {
		d.check(err)
	}
	d.spare("a roll-back")
}

func (d *desk) end() {
	d.Log("the run ends")
	d.check(d.twa.EndTurn(d.Context()))
	d.twa = nil
}

func (d *desk) endAndCommit() {
	base := d.twa.Base()
	d.end()
	if _, err := commit.Create(d.Context(), base, "work", nil); err != nil {
		if !errors.Is(err, commit.ErrNothing) && !strings.Contains(err.Error(), "cannot be separated") {
			d.Fatal(err)
		}
		return
	}
	d.spare("a commit")
	added := testenv.Git(d, d.root, "show", "--no-renames", "HEAD") + "\n"
	for _, s := range d.saves {
		if s.certain && strings.Contains(added, "\n+"+s.line) && !strings.Contains(added, "\n-"+s.line) {
			d.Fatalf("%q of %s was committed:\n%s", s.line, s.file, added)
		}
	}
}

// kill leaves what a killed process does: its records, and no lock. The cli package has a test with real kills.
func (d *desk) kill() {
	if d.random.IntN(2) == 0 {
		d.startCommand()
	}
	d.Log("twa is killed")
	workspacetest.Sh(d, d.state, "rm */*.lock")
	d.twa = nil
}

func (d *desk) undoWith(options snapshot.UndoOptions) {
	if _, err := d.store().Undo(d.Context(), options); !errors.Is(err, snapshot.ErrNoTurn) {
		d.check(err)
	}
}

func (d *desk) undo() {
	d.undoWith(snapshot.UndoOptions{})
	d.spare("an undo")
}

// undoAnything also puts work back, and takes what is in doubt.
func (d *desk) undoAnything() {
	turns, err := d.store().Turns()
	if d.check(err); len(turns) > 0 {
		turn := pick(d, turns...)
		d.Logf("undo --unclaimed of %+v", turn.Changes)
		d.undoWith(snapshot.UndoOptions{ID: turn.ID, Unclaimed: true})
		d.displace()
	}
}

func TestHardLinksFollowAnEditAndItsUndo(t *testing.T) {
	files := map[string]string{"a": "old\n", "node_modules/x": "old\n", "env/lib/y": "old\n", "env/conda-meta/history": ""}
	d := &desk{T: t, root: testenv.Dir(t, files), state: t.TempDir()}
	outside := t.TempDir()
	d.sh("ln a b; ln a node_modules/x env/lib/y " + outside)
	d.begin()
	for _, name := range []string{"a", "node_modules/x", "env/lib/y"} {
		_, err := d.twa.Edit(t.Context(), name, func(string) (string, error) { return "longer\n", nil })
		d.check(err)
	}
	if changes, err := d.twa.Base().Changes(t.Context()); err != nil || len(changes) != 4 {
		t.Errorf("changes: %+v, %v", changes, err)
	}
	d.end()
	linked := "test a -ef b -a a -ef " + outside + "/a; grep -x old " + outside + "/x; grep -x old " + outside + "/y; grep -x "
	d.sh(linked + "longer a")
	d.undo()
	d.sh(linked + "old a")
}

// traced runs a command of the model's, and then meanwhile, before that command has ended.
func (d *desk) traced(script, meanwhile string) {
	writes := trace.New(d.root)
	ended, err := d.twa.Track(ForModel(d.Context()), d.root, "make generate", writes)
	d.check(err)
	if d.run(writes, script); writes.MayHaveWritten("other") {
		testenv.Skip(d, "needs seccomp's notifications")
	}
	d.sh(meanwhile)
	ended(nil)
}

func TestASaveDuringAGeneratorIsNeitherCommittedNorUndone(t *testing.T) {
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{"a": "old\n", "edited": "1\n2\n3\n4\n"}), state: t.TempDir()}
	d.sh(initRepository)
	d.begin()
	_, err := d.twa.Edit(t.Context(), "edited", func(text string) (string, error) { return "twa\n" + text, nil })
	d.check(err)
	d.traced("echo 1 >generated", "echo user | tee -a a draft edited")
	d.traced("echo 2 >generated", ":")
	d.endAndCommit()
	d.sh(`test "$(git show --name-only --format= | xargs)" = "edited generated"; test -z "$(git grep user HEAD)"`)
	d.undo()
	d.sh(`test ! -e generated -a "$(grep -l user a draft edited | xargs)" = "a draft edited"`)
}

func TestACommitIsScreenedAfterTheCommandHasWrittenItsFiles(t *testing.T) {
	const key = "Zk29qhW7xP41mmQ8"
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{"a": "", "b": ""}), state: t.TempDir()}
	d.sh(initRepository)
	d.begin()
	d.twa.secrets = secret.New(key)
	d.traced("echo "+key+" >a; echo 1 >b; ! git commit -qam all; ! git commit -qm named a; git add a; ! git commit -qm staged\n"+
		"git commit -qm other b", `test "$(git log --format=%s | xargs)" = "other start"`)
	d.end()
}

func TestUndoBringsBackWhatASnapshotHasNoRoomFor(t *testing.T) {
	const large = "dd if=/dev/null bs=1048576 seek=40 of="
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{".gitignore": "data\n*.db\nenv\nnode_modules\n"}), state: t.TempDir()}
	d.sh(initRepository + "; mkdir data env node_modules; (cd data; seq 300 | xargs touch; echo 1 >1; echo 2 >2; ln -s 1 link)\n" +
		"touch env/pyvenv.cfg node_modules/x; " + large + "app.db; " + large + "video; " + large + "moved")
	d.begin()
	d.traced("echo new >data/1; touch data/scratch; mv moved there; rm -r env node_modules video app.db", ":")
	d.traced("rm data/scratch; mv data old; rm -r old; mkdir data; echo new >data/2; "+large+"made", ":")
	d.end()
	report, err := d.store().Undo(t.Context(), snapshot.UndoOptions{})
	if d.check(err); !report.Complete() {
		t.Errorf("%+v", report)
	}
	d.sh(`test "$(ls | xargs) $(ls data | wc -l) $(cat data/link data/2 | xargs)" = "app.db data moved video 301 1 2"`)
	d.undoWith(snapshot.UndoOptions{ID: report.RedoID})
	d.sh(`test -e made -a -e there -a "$(cat data/2)" = new`)
}

const crowdedData = "; mkdir data; (cd data; seq 300 | xargs touch; echo 1 >1; echo 2 >2; echo 3 >3)"

func TestOnlyWhatWouldBeLostIsRescued(t *testing.T) {
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{".gitignore": "data\n*.bin\n"}), state: t.TempDir()}
	d.sh(initRepository + crowdedData)
	d.begin()
	d.traced("touch a b; mv a data; mv b data; mv data/b .; dd if=/dev/null bs=1048576 seek=40 of=out.bin", ":")
	d.traced("echo again >out.bin", ":")
	d.end()
	if rescued, _ := filepath.Glob(d.state + "/*/*.rescued/*"); len(rescued) > 0 {
		t.Errorf("rescued %q", rescued)
	}
}

func TestAWriteAfterAMoveLeavesTheRescuedFileAlone(t *testing.T) {
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{".gitignore": "data\n"}), state: t.TempDir()}
	d.sh(initRepository + crowdedData)
	d.begin()
	d.traced("mv data/1 a; mv data/2 b; mv data/3 c; echo new >a; echo more >>b", ":")
	_, err := d.twa.Edit(t.Context(), "c", func(string) (string, error) { return "edited\n", nil })
	d.check(err)
	d.end()
	d.undo()
	d.sh(`test "$(cat data/1 data/2 data/3 | xargs)" = "1 2 3"`)
}

func TestWhatANewIgnoreRuleUncoversIsInThePatch(t *testing.T) {
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{".gitignore": "dist\n"}), state: t.TempDir()}
	d.sh(initRepository)
	d.begin()
	d.traced("mkdir dist; echo 1 >dist/a.js", ":")
	d.traced(": >.gitignore", ":")
	d.endAndCommit()
	d.sh("git cat-file -e HEAD:dist/a.js")
}

func TestASaveDuringACommandIsTwasOnlyIfTheCommandMayHaveWrittenIt(t *testing.T) {
	for _, c := range []struct{ before, command, want, undone string }{
		{"", "pytest a; sleep 1", "x.snap", "old\n1\n"},
		{"", "echo 1 >new; go test .", "new x.snap", "old\n1\n"},
		{"", "make generate", "a new x.snap", "old\n"},
		{"echo 0 >>a", "make generate", "new x.snap", "old\n0\n"},
	} {
		d := &desk{T: t, root: testenv.Dir(t, map[string]string{"a": "old\n"}), state: t.TempDir()}
		d.sh(initRepository)
		d.begin()
		d.sh(c.before + "\n:")
		ended, err := d.twa.Track(ForModel(t.Context()), d.root, c.command, nil)
		d.check(err)
		d.sh("echo 1 | tee -a a new x.snap")
		ended(nil)
		d.endAndCommit()
		if got := strings.Join(strings.Fields(testenv.Git(t, d.root, "show", "--name-only", "--format=")), " "); got != c.want {
			t.Errorf("%s: committed %q, want %q", c.command, got, c.want)
		}
		if d.undo(); d.read("a") != c.undone {
			t.Errorf("%s: after an undo the file holds %q, want %q", c.command, d.read("a"), c.undone)
		}
	}
}

func TestGitCleanMayNotRemoveWhatUndoCannotRestore(t *testing.T) {
	d := &desk{T: t, root: testenv.Dir(t, map[string]string{".gitignore": "*.db\n.env\nnode_modules\n", "src/a": ""}), state: t.TempDir()}
	d.sh(initRepository + "; mkdir node_modules; touch .env node_modules/a; dd if=/dev/null of=app.db bs=1048576 seek=40")
	d.begin()
	for command, refused := range map[string]bool{
		"git clean -qfdx": true, "cd src && git clean -fX -- ..": true,
		"git clean -fd": false, "git clean -ndx": false, "git clean -fdx -e app.db": false, "git -C src clean -fdx": false,
	} {
		ended, err := d.twa.Track(ForModel(t.Context()), d.root, command, nil)
		if (err != nil) != refused || refused && !strings.Contains(err.Error(), "app.db") {
			t.Errorf("%s: %v", command, err)
		} else if err == nil {
			ended(nil)
		}
	}
	d.sh("test -f app.db -a -f .env")
	d.end()
}
