package chat_test

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/chat"
	"twa/internal/cli/clitest"
	"twa/internal/config"
	"twa/internal/model/modeltest"
)

func TestATurnFromTaskToUndo(t *testing.T) {
	w := newWorld(t, fix.And("bash", command("echo built > made.txt")), say("## Done\nIt **multiplies** in `area`.\x1b[?1049h"), say("Noted."))
	s := w.chat()
	wantText(t, s.text(), "anthropic/claude-sonnet-4-6 in", "50 steps", "auto ›", "$0.0000 · 0% cached · 0% of")
	s.do("area() in shapes.py adds; it should multiply", "\nDone\nIt multiplies in area.\n", "+    return w * h", "2 calls")
	w.wantSent(0, "return w + h")
	w.wantFile("shapes.py", rightArea)

	s.do("/diff", "+++ b/made.txt")
	s.do("/COST", "LLM calls      2")
	s.do("/context", "Tool schemas", "Results of bash", "Your messages")
	s.do("/help", "/compact", "Ctrl+J")
	s.do("/undo", "shapes.py restored", "made.txt removed")
	w.wantFile("shapes.py", wrongArea)
	w.wantFile("made.txt", "")
	s.do("!echo mine; exit 3", "\nmine\n", "Exit status 3")
	s.do("/what now", "Noted.")
	w.wantSent(2, "The user undid your changes", "$ echo mine; exit 3\nmine\n[exit status 3]", "/what now")
	w.wantOnePrefix()

	s.press("exit\r")
	s.wantExit(0)
	s.see("twa --resume 2")
	w.wantFile("METRICS.json", "")
	wantText(t, s.text(), "not cached ·", "not Verification", "not Esc stops")
}

func TestLeaving(t *testing.T) {
	w := newWorld(t)
	for _, keys := range []string{"QUIT\r", " q \r", "/exit\r", "/quit\n", "\x03", "\x04", "draft\x03\x03"} {
		s := w.chat()
		s.press(keys)
		s.wantExit(0)
	}
	if logs := w.Logs(); len(logs) > 0 {
		t.Errorf("chats in which nothing was asked left %q", logs)
	}
}

func TestEveryExitRestoresTheTerminal(t *testing.T) {
	w := newWorld(t, bash("touch started; sleep 600"))
	for _, signal := range []os.Signal{syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT} {
		s := w.chat()
		s.must(s.cmd.Process.Signal(signal))
		s.wantExit(130)
	}

	s := w.start("-i", "wait")
	s.see("sleep 600")
	s.must(s.master.Close())
	if _ = s.cmd.Wait(); !s.cmd.ProcessState.Exited() {
		t.Errorf("without its terminal twa ended with %v, want an orderly exit", s.cmd.ProcessState)
	}
	wantText(t, testenv.Read(t, w.Logs()[0]), `"stop":"interrupted"`)
}

func TestAPanicRestoresTheTerminal(t *testing.T) {
	t.Setenv("TERM", "xterm")
	s := newTerminal(t)
	defer func() {
		if recover() == nil {
			t.Error("the panic was swallowed")
		}
		s.wantRestored()
	}()
	_ = chat.Run(t.Context(), chat.Options{Dir: t.TempDir(), In: s.tty, Out: s.tty, Load: func() (config.Settings, error) {
		s.until("raw mode", func(screen *screen) bool { return screen.marksPastes })
		panic("a bug")
	}})
}

func TestInPlainLinesSIGINTStopsTheTurn(t *testing.T) {
	w := newWorld(t, stall, say("Still here."))
	w.Stdin = "one\ntwo\n"
	p := w.Start(w.dir, "-i")
	w.request(0)
	if err := p.Cmd.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	p.Wait().Expect(0, "Interrupted.", "Still here.")
}

func TestAPasteIsOneMessageThatCanBeEdited(t *testing.T) {
	w := newWorld(t, say("one"), say("two"))
	var lines []string
	for n := range 40 {
		lines = append(lines, fmt.Sprintf("File \"f%d.py\",\tline %d", n, n))
	}
	s := w.chat()
	for n, marks := range [][2]string{{"\x1b[200~", "\x1b[201~"}, {}} {
		s.press(marks[0] + strings.Join(lines, "\r") + marks[1])
		s.at("line 39")
		s.press("\x7f\x7f")
		s.at("line")
		if len(w.model.Requests()) != n {
			t.Fatal("the paste was sent before Enter")
		}
		s.do("99", []string{"\none\n", "\ntwo\n"}[n])
		wantText(t, w.request(n).Last(), strings.TrimSuffix(strings.Join(lines, "\n"), "39")+"99")
	}
}

func TestEditingGoesByWholeCharacters(t *testing.T) {
	w := newWorld(t, say("ok"))
	s := w.chat()
	s.press("щи 日本語👩‍👩‍👧e\u0301!\x1b[D\x7f\x7f\x1b[D\x7f")
	s.until("the cursor before 語", func(screen *screen) bool {
		return screen.line(screen.row) == "auto › щи 日語!" && screen.column == len("auto > xx XX")
	})
	s.do("\x05\x1b\rsecond\\\rthird", "\nok\n")
	w.wantSent(0, "щи 日語!\nsecond\nthird")
}

func TestCompletionAndHistory(t *testing.T) {
	w := newWorld(t, say("A note."))
	s := w.chat()
	s.press("/con")
	s.see("/confirm  ask before", "/context")
	s.do("\x1b[B\t", "System prompt")
	s.press("explain @d\t")
	s.at("@docs/")
	s.do("\t", "A note.")
	w.wantSent(0, "explain @docs/notes.txt", "first note")
	s.press("exit\r")
	s.wantExit(0)

	s = w.chat()
	s.press("draft\x1b[A")
	s.at("explain @docs/notes.txt")
	s.press("\x1b[A")
	s.at("/context")
	s.press("\x1b[B\x1b[B")
	s.at("draft")
}

func TestEnterTakesTheOfferedCommand(t *testing.T) {
	w := newWorld(t, say("Sent."))
	s := w.chat()
	s.do("/he", "› /help", "Ctrl+J")
	s.press("/he")
	s.see("▸ /help")
	s.press("\x1b")
	s.until("the list to close", func(screen *screen) bool { return !strings.Contains(screen.String(), "▸") })
	s.do("", "Sent.")
	w.wantSent(0, "/he", "not /help")
}

func TestMentionsOfAwkwardFiles(t *testing.T) {
	w := newWorld(t, say("Read."))
	testenv.Write(t, w.path("old plans/big idea.txt"), "sell ice\n")
	s := w.chat()
	s.press("compare (@docs/notes.txt), @shapes.py::volume and @old\t")
	s.at(`@old\ plans/`)
	s.do("\t", "@shapes.py::volume was not sent", "Read.")
	w.wantSent(0, "first note", "sell ice")
}

func TestTheUsersCommandShowsItsOutputAsItComes(t *testing.T) {
	const key = "sk-test-0123456789abcdef"
	w := newWorld(t)
	w.Env = append(w.Env, "OPENAI_API_KEY="+key)
	testenv.Write(t, w.path("key.txt"), key+"\nhalf a line")
	s := w.chat()
	s.press("!cat key.txt; sleep 600\r")
	s.see("\n[secret]\n")
	s.press("\x03")
	s.see("\nhalf a line\n! Interrupted.")
}

func TestStoppingKeepsTheConversation(t *testing.T) {
	w := newWorld(t,
		modeltest.Reply{Text: "Let me think", Stall: true},
		bash("touch started; sleep 600").And("bash", command("touch queued")),
		modeltest.Reply{Status: 429, Error: "slow down", Headers: map[string]string{"Retry-After": "55"}},
		say("Still here."),
	)
	s := w.chat()
	for n, step := range []struct{ sign, key string }{{"Let me think", "\x1b"}, {"sleep 600", "\x03"}, {"Retry 1", "\x03"}} {
		s.press(fmt.Sprintf("try %d\r", n))
		s.see(step.sign)
		s.press(step.key)
		s.until("the turn to stop", func(screen *screen) bool { return strings.Count(screen.String(), "Interrupted.") > n })
		s.idle()
	}
	s.do("and now", "Still here.")
	w.wantSent(3, "try 0", "try 1", "try 2", "Not run: interrupted.")
	w.wantFile("queued", "")
	w.wantOnePrefix()
}

func TestWhatIsTypedDuringATurn(t *testing.T) {
	w := newWorld(t, bash("touch begun; until [ -e go ]; do sleep 0.05; done"), bash("touch x"), say("Fine."))
	s := w.start("-i", "wait for it")
	// Any sooner, and /confirm would apply to this very command.
	s.until("the command", func(*screen) bool { _, err := os.Stat(w.path("begun")); return err == nil })
	s.press("use tabs\r/cost\r/confirm\r")
	s.see("queued: /confirm")
	testenv.Write(t, w.path("go"), "now")
	s.at("Approve?")
	s.do("", "Fine.", "LLM calls")
	wantText(t, w.request(1).Last(), "use tabs")
	w.wantSent(2, "not /cost")
}

// The budget is 100 ms in a repository of Django's size.
func BenchmarkPrompt(b *testing.B) {
	dir := os.Getenv("TWA_BENCH_TREE")
	if dir == "" {
		b.Skip("set TWA_BENCH_TREE to a checkout")
	}
	user := clitest.NewUser(b, append(modeltest.Serve(b).Env(modeltest.Anthropic), "TERM=xterm")...)
	for b.Loop() {
		s := startIn(b, user.Command(dir))
		s.idle()
		b.StopTimer()
		s.press("exit\r")
		s.wantExit(0)
		b.ReportMetric((s.cmd.ProcessState.UserTime()+s.cmd.ProcessState.SystemTime()).Seconds()*1e3, "cpu-ms/last-run")
		b.StartTimer()
	}
}
