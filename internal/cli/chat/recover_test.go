package chat_test

import (
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

var (
	stall  = modeltest.Reply{Stall: true}
	submit = modeltest.Use("submit", map[string]any{"explanation": "Multiplied."})
)

func kill(t *testing.T, p *clitest.Process) {
	t.Helper()
	if err := p.Cmd.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	p.Wait()
}

func TestAKilledRunGoesOnWithItsPrefix(t *testing.T) {
	for _, protocol := range modeltest.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			thinking := fix
			thinking.Reasoning = "It adds <these> & more."
			w := newWorld(t, thinking, stall, submit)
			first := w.Start(w.dir, "make area multiply", "--model", string(protocol), "--verify", `grep -q 'w \* h' shapes.py`)
			w.request(1)
			w.Run(w.dir, "--continue").Expect(2, "open in another twa")
			kill(t, first)

			log := w.Logs()[0]
			testenv.Write(t, log, testenv.Read(t, log)+`{"type":"reply","mess`)
			testenv.Write(t, w.path("AGENTS.md"), "This came later.")
			id := strings.TrimSuffix(filepath.Base(log), ".jsonl")
			w.Run(w.dir, "runs").Expect(0, id, "unfinished", "make area multiply")
			w.Run(w.Home, "--resume", id[len(id)-6:]).Expect(0, "Verification: passed", "LLM calls      2")
			if before, after := w.request(1).Body, w.request(2).Body; before != after {
				t.Errorf("the request changed:\n%s\n%s", before, after)
			}
			testenv.Read(t, w.path("SUBMISSION.json"))
			w.Run(w.Home, "runs", "--all").Expect(0, id, "submitted")
		})
	}
}

func TestAKilledChatRunsNoCallTwice(t *testing.T) {
	w := newWorld(t, say("Hello."), bash("echo once >> count; until [ -e stop ] || [ ! -e count ]; do sleep 0.05; done"), say("Back."))
	s := w.chat()
	s.do("hi", "Hello.")
	s.press("count\r")
	s.until("the command", func(*screen) bool { _, err := os.Stat(w.path("count")); return err == nil })
	s.must(s.cmd.Process.Kill())
	_ = s.cmd.Wait()
	testenv.Write(t, w.path("stop"), "now")

	s = w.chat("--continue")
	wantText(t, s.text(), "› hi\n\nHello.", "› count", "not $0.0000")
	s.press("/undo\r")
	s.at("Take those back too?")
	s.do("", "the change may be yours")
	s.do("where were we", "Back.")
	w.wantSent(2, "may or may not have run")
	w.wantFile("count", "once\n")
	w.wantOnePrefix()
}

func TestAFinishedRunCanBeTalkedAboutOrGivenMore(t *testing.T) {
	w := newWorld(t, fix.And("submit", nil), submit, say("Because."))
	w.Run(w.dir, "--continue").Expect(2, "no run to continue")
	w.Run(w.dir, "--resume", "nothing").Expect(2, "no run has the id")
	w.Run(w.dir, "make area multiply").Expect(0)
	w.Run(w.dir, "-c", "check it again").Expect(0, "Multiplied.")
	w.wantSent(1, "make area multiply", "check it again")

	w.Run(w.dir, "undo").Expect(0, "shapes.py restored")
	w.pipe("why?\n", "--continue").Expect(0, "Because.")
	w.wantSent(2, "The user undid your changes")
	w.wantOnePrefix()
	w.pipe("", "--continue").Expect(0, "› make area multiply\n", "Undid “make area multiply”")
}

func TestAResumeStaysOffTheNetwork(t *testing.T) {
	w := newWorld(t, say("Hello."))
	server, err := url.Parse(w.model.URL)
	if err != nil {
		t.Fatal(err)
	}
	connect := "!(: </dev/tcp/127.0.0.1/" + server.Port() + ") && echo reached it\n"
	if out := w.pipe("hi\n", "--no-network").Expect(0).Stdout; strings.Contains(out, "use the network") {
		testenv.Skip(t, "needs a sandbox:\n%s", out)
	}
	w.pipe(connect, "--continue").Expect(0, "The sandbox blocks the network")
	w.pipe(connect, "--continue", "--no-network=false").Expect(0, "\nreached it\n")
}

func TestAResumedRunLearnsOfAnUndo(t *testing.T) {
	w := newWorld(t, fix, fix.And("submit", nil))
	w.Run(w.dir, "make area multiply", "--max-steps", "1").Expect(3)
	w.Run(w.dir, "undo").Expect(0)
	w.Run(w.dir, "--continue").Expect(0)
	wantText(t, w.request(1).Last(), "The user undid your changes", "shapes.py")
}

func TestUndoSparesTheUsersWorkEvenWithoutGit(t *testing.T) {
	w := newWorld(t, fix.And("bash", command("echo more >> notes.txt; rm old.txt; echo new > new.txt")), say("Done."))
	w.dir = testenv.Dir(t, map[string]string{"shapes.py": wrongArea, "notes.txt": "a\n", "old.txt": "old\n"})
	w.Run(w.dir, "undo").Expect(1, "nothing to undo")
	w.pipe("/undo\ngo\n!echo mine > notes.txt; echo mine > own.txt\n").Expect(0, "nothing to undo", "Done.")

	out := w.Run(w.dir, "undo").Expect(1, "Could not undo all", "notes.txt left alone", "Not undone: commits").Stdout
	for name, want := range map[string]string{"shapes.py": wrongArea, "old.txt": "old\n", "new.txt": "", "notes.txt": "mine\n", "own.txt": "mine\n"} {
		w.wantFile(name, want)
	}
	_, rest, _ := strings.Cut(out, "To put it back: twa undo ")
	redo := strings.Fields(rest)[0]
	w.Run(w.dir, "undo", "--list").Expect(0, redo, "undone")
	w.Run(w.dir, "undo", redo).Expect(0)
	w.wantFile("shapes.py", rightArea)
}

func TestUndoSparesWhatTheUserDidWhileTwaWaited(t *testing.T) {
	w := newWorld(t)
	saves := []map[string]string{{"docs/notes.txt": "mine\n"}, {"shapes.py": rightArea + "# mine\n", "own.txt": "mine\n"}}
	replies := []modeltest.Reply{fix.And("bash", command("echo more >> docs/notes.txt; echo new > new.txt")), say("Done.")}
	w.model = modeltest.ServeFunc(t, func(request modeltest.Request) modeltest.Reply {
		for name, text := range saves[request.N] {
			testenv.Write(t, w.path(name), text)
		}
		return replies[request.N]
	})
	out := w.pipe("go\n/undo\n", "--base-url", w.model.URL).Expect(0, "notes.txt restored", "shapes.py left alone", "new.txt removed").Stdout
	wantText(t, out, "not own.txt")
	for name, want := range map[string]string{"docs/notes.txt": "mine\n", "shapes.py": rightArea + "# mine\n", "own.txt": "mine\n"} {
		w.wantFile(name, want)
	}
}

func TestALostCopyIsAFailure(t *testing.T) {
	w := newWorld(t, fix, say("Done."))
	w.dir = testenv.Dir(t, map[string]string{"shapes.py": wrongArea})
	w.pipe("go\n").Expect(0)
	copies, _ := filepath.Glob(filepath.Join(w.Home, ".local/state/twa/snapshots/*/copies"))
	if err := os.RemoveAll(copies[0]); err != nil {
		t.Fatal(err)
	}
	w.Run(w.dir, "undo").Expect(1, "shapes.py not restored")
	w.wantFile("shapes.py", rightArea)
}

func TestWorkThatGitWipedComesBack(t *testing.T) {
	w := newWorld(t, bash("git reset --hard && git clean -fd"), say("Clean."))
	testenv.Write(t, w.path("shapes.py"), "unsaved\n")
	testenv.Write(t, w.path("draft.txt"), "untracked\n")
	w.pipe("tidy up\n/undo\n").Expect(0, "Removing draft.txt", "Not undone: commits")
	w.wantFile("shapes.py", "unsaved\n")
	w.wantFile("draft.txt", "untracked\n")
}

func TestAKillLeavesGitAlone(t *testing.T) {
	w := newWorld(t, fix, stall)
	testenv.Write(t, w.path("staged.txt"), "staged\n")
	testenv.Git(t, w.dir, "add", "staged.txt")
	testenv.Git(t, w.dir, "-c", "protocol.file.allow=always", "submodule", "add", testenv.Repo(t, map[string]string{"lib.txt": "lib\n"}), "lib")
	const assetSize = 40 << 20
	testenv.Write(t, w.path("asset.bin"), strings.Repeat("\x00", assetSize))
	for _, hook := range []string{"post-index-change", "pre-commit", "reference-transaction"} {
		if err := os.WriteFile(w.path(".git/hooks/"+hook), []byte("#!/bin/sh\ntouch .git/hook-ran\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	gitState := func() string {
		names, _ := filepath.Glob(w.path(".git/*"))
		indexes := testenv.Read(t, w.path(".git/index")) + testenv.Read(t, w.path(".git/modules/lib/index"))
		return strings.Join(names, " ") + indexes + testenv.Read(t, w.path("lib/.git")) + testenv.Git(t, w.dir, "for-each-ref")
	}
	before := gitState()
	p := w.Start(w.dir, "-i", "go")
	w.request(1)
	kill(t, p)
	testenv.Write(t, w.path("later.txt"), "whose?\n")

	w.Run(w.dir, "undo").Expect(0, "shapes.py restored")
	w.wantFile("later.txt", "whose?\n")
	if gitState() != before {
		t.Error("the repository's state has changed")
	}
	err := filepath.Walk(w.Home, func(path string, info os.FileInfo, err error) error {
		if err == nil && info.Size() >= assetSize {
			t.Errorf("%s is a copy of the large asset", path)
		}
		return err
	})
	if err != nil {
		t.Error(err)
	}
}
