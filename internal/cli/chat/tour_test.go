package chat_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// Other tests give the details in plain lines. These show that each feature works in a terminal.

func TestPlanApproveAndVerifyInATerminal(t *testing.T) {
	w := newWorld(t, fix, say("I would multiply."), edit("shapes.py", "w + h", "w ** h"), fix, bash("touch a"), bash("touch a"), say("Mended."))
	s := w.chat("--verify", `grep -q 'w \* h' shapes.py`)
	s.do("/verify", "Verification: failed")
	s.do("/plan mend area", "I would multiply.", "plan ›")
	w.wantFile("shapes.py", wrongArea)

	s.do("/confirm", "confirm ›")
	s.press("go\r")
	for _, step := range [][2]string{{"+    return w ** h", "not a power"}, {"+    return w * h", "y"}, {"? Run", "/always"}} {
		s.see(step[0])
		s.at("Approve?")
		s.press(step[1] + "\r")
	}
	s.see("Mended.", "Verification: passed")
	s.idle()
	w.wantSent(3, "the user rejected it: not a power")
	w.wantOnePrefix()
}

func TestTheBillAndTheWindowInATerminal(t *testing.T) {
	dear := bash("ls")
	dear.Usage = &model.Usage{Fresh: 10_000, CacheRead: 30_000, Output: 14_000}
	w := newWorld(t, dear, say(strings.Repeat("Many words. ", 800)), say("Second."), say("The gist."), say("Afresh."))
	s := w.start("--max-cost", "0.1", "-i", "work")
	s.at("Raise it to $0.30?")
	s.see("$0.2490 of $0.10 · 75% cached · 4% of 1")
	s.do("$2", "of $2.00", "2 calls")
	s.do("more", "Second.")
	s.do("/compact", "Compacted the conversation")
	s.do("/model "+string(modeltest.Completions), "takes over")
	s.do("/clear", "starts afresh")
	s.do("again", "Afresh.")
	w.wantSent(4, "not The gist.")
	if got := w.request(4).Protocol; got != modeltest.Completions {
		t.Errorf("the last request went to %s", got)
	}
}

func TestMCPInATerminal(t *testing.T) {
	w := newWorld(t, modeltest.Use("mcp", map[string]any{"tool": "files/edit", "arguments": fix.Calls[0].Args}), say("Done."))
	self, _ := os.Executable()
	testenv.Write(t, w.Config("config.yaml"), fmt.Sprintf("mcpServers: {files: {command: %q, args: [mcp]}, silent: {command: sleep, args: ['600']}}\n", self))
	s := w.start("--confirm", "-i", "go")
	s.see("Call edit of the MCP server files")
	s.at("Approve?")
	s.do("", "Done.")
	w.wantFile("shapes.py", rightArea)
	s.do("/undo", "shapes.py restored")
	s.press("exit\r")
	s.wantExit(0)
}

func TestTheSandboxInATerminal(t *testing.T) {
	const key = "sk-test-0123456789abcdef"
	w := newWorld(t, bash("rev ~/.config/token-wise-agent/.env"), say("Over."))
	testenv.Write(t, w.Config(".env"), "OPENAI_API_KEY="+key+"\n")
	s := w.chat()
	if text := s.text(); strings.Contains(text, "No sandbox") || strings.Contains(text, "Partial sandbox") {
		testenv.Skip(t, "needs a whole sandbox:\n%s", text)
	}
	s.do("look", "The sandbox denied access", "Over.")
	w.wantSent(1, "--sandbox off", "not fedcba")
	wantText(t, w.pipe("!rev ~/.config/token-wise-agent/.env\n", "--sandbox", "off").Expect(0).Stdout, "fedcba")
}

func TestListsFitATerminal(t *testing.T) {
	w := newWorld(t, say("Hello."))
	w.pipe(strings.Repeat("a long request ", 10)).Expect(0)
	for _, args := range [][]string{{"runs"}, {"undo", "--list"}} {
		s := w.start(args...)
		s.wantExit(0)
		s.see("…")
		if text := s.text(); strings.Count(text, "\n") != 1 {
			t.Errorf("want a heading and one row:\n%s", text)
		}
	}
}
