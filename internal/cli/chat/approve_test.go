package chat_test

import (
	"context"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/base/testenv"
	"twa/internal/model/modeltest"
)

func TestOneAnswerCoversAReply(t *testing.T) {
	both := fix.And("bash", command("git status --short && grep -c area shapes.py")).And("bash", command("echo ran >> log"))
	for answer, approves := range map[string]bool{"": true, "y": true, "YES": true, "use a helper": false, "n": false} {
		t.Run(answer, func(t *testing.T) {
			w := newWorld(t, both, say("Over."))
			out := w.pipe("/Confirm\n\nfix it\n"+answer+"\n").Expect(0, "confirm › fix it", "+    return w * h", "echo ran >> log", "Over.").Stdout
			if strings.Count(out, "Approve?") != 1 || strings.Count(out, "? Run") != 1 || strings.Count(out, "+    return") != 1 {
				t.Errorf("want one question about one diff and one command:\n%s", out)
			}
			if approves {
				w.wantFile("shapes.py", rightArea)
				w.wantFile("log", "ran\n")
			} else {
				w.wantFile("shapes.py", wrongArea)
				w.wantFile("log", "")
				w.wantSent(1, "the user rejected it: "+answer)
			}
		})
	}
}

func TestALanguageServerStartsOnlyInAutoMode(t *testing.T) {
	for mode, want := range map[string]string{"/auto": "yes\n", "/confirm": ""} {
		t.Run(mode, func(t *testing.T) {
			w := newWorld(t, fix, say("Over."))
			bin := testenv.Dir(t, map[string]string{"pyright-langserver": "#!/bin/sh\necho yes > started\n"})
			if err := os.Chmod(bin+"/pyright-langserver", 0o755); err != nil {
				t.Fatal(err)
			}
			w.Env = append(w.Env, "PATH="+bin+":"+os.Getenv("PATH"))
			wantText(t, w.pipe(mode+"\nfix it\n\n").Expect(0, "Over.").Stdout, "not ? Run")
			w.wantFile("shapes.py", rightArea)
			w.wantFile("started", want)
		})
	}
}

func TestAnEditThatCouldNotBeForeseenIsAskedAbout(t *testing.T) {
	w := newWorld(t, fix.And("smart_editor", map[string]any{"path": "shapes.py", "old": "return w * h", "new": "return 0"}), say("Over."))
	w.pipe("\nnot that\n", "--confirm", "-i", "fix it").Expect(0, "+    return 0")
	w.wantFile("shapes.py", rightArea)
}

func TestAnApprovalIsRememberedByParsedCommand(t *testing.T) {
	riders := []string{"touch a && rm shapes.py", "touch a\nrm shapes.py", "touch a $(rm shapes.py)", "touch a > shapes.py", "find . -name '*.py' -exec rm {} +"}
	replies := []modeltest.Reply{bash("touch a"), bash("ls && touch a")}
	for _, rider := range riders {
		replies = append(replies, bash(rider))
	}
	w := newWorld(t, append(replies, say("Over."))...)
	out := w.pipe("/always\n"+strings.Repeat("no\n", len(riders)), "--confirm", "-i", "go").Expect(0, "until twa exits: touch a\n", "Over.").Stdout
	if got := strings.Count(out, "Approve?"); got != 1+len(riders) {
		t.Errorf("%d questions, want %d:\n%s", got, 1+len(riders), out)
	}
	w.wantFile("shapes.py", wrongArea)
}

func TestTheWholeCommandIsShownAndCtrlCRejects(t *testing.T) {
	w := newWorld(t, bash("touch x # \x1b[2K\r"+strings.Repeat("\necho filler", 40)+"\necho last"), bash("touch y"), say("Over."))
	s := w.start("--confirm", "-i", "go")
	s.at("Approve?")
	wantText(t, s.text(), `touch x # \x1b[2K\r`, "echo last")
	s.press("\x03")
	s.see("Interrupted.")
	s.idle()
	s.press("again\r")
	s.at("Approve?")
	s.do("/auto", "Over.", "auto ›")
	w.wantFile("x", "")
	testenv.Read(t, w.path("y"))
}

func TestAQuestionSetsTheDraftAside(t *testing.T) {
	w := newWorld(t)
	typed := make(chan struct{})
	w.model = modeltest.ServeFunc(t, func(request modeltest.Request) modeltest.Reply {
		<-typed
		return []modeltest.Reply{fix, say("Over.")}[request.N]
	})
	s := w.start("--confirm", "-i", "fix it", "--base-url", w.model.URL)
	s.see("Esc stops")
	s.press("half a thought")
	s.at("half a thought")
	close(typed)
	s.at("Approve?")
	s.press("/cost\r")
	s.see("LLM calls      1")
	s.at("Approve?")
	s.press("\r")
	s.see("Over.")
	s.at("confirm › half a thought")
	w.wantFile("shapes.py", rightArea)
	w.wantSent(1, "not half a thought", "not /cost")
}

func TestEndOfInputRejects(t *testing.T) {
	w := newWorld(t, fix)
	w.pipe("/confirm\nfix it\n").Expect(0, "Interrupted.")
	w.wantFile("shapes.py", wrongArea)
}

func TestMCPToolsAreAskedAboutUnlessTheyOnlyRead(t *testing.T) {
	use := func(tool string) map[string]any {
		return map[string]any{"tool": "db/" + tool, "arguments": map[string]any{"table": "users"}}
	}
	both := modeltest.Use("mcp", use("count")).And("mcp", use("drop"))
	w := newWorld(t, both, say("Planned."), both, say("Dropped."))
	var drops atomic.Int32
	server := sdk.NewServer(&sdk.Implementation{Name: "db"}, nil)
	for name, readOnly := range map[string]bool{"count": true, "drop": false} {
		tool := &sdk.Tool{Name: name, InputSchema: map[string]any{"type": "object"}, Annotations: &sdk.ToolAnnotations{ReadOnlyHint: readOnly}}
		server.AddTool(tool, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
			if !readOnly {
				drops.Add(1)
			}
			return &sdk.CallToolResult{Content: []sdk.Content{&sdk.TextContent{Text: name + " ran"}}}, nil
		})
	}
	web := httptest.NewServer(sdk.NewStreamableHTTPHandler(func(*http.Request) *sdk.Server { return server }, nil))
	t.Cleanup(web.Close)
	testenv.Write(t, w.Config("config.yaml"), "mcpServers: {db: {url: '"+web.URL+"'}}\n")

	out := w.pipe("/plan go\n/confirm\ngo\n\n").Expect(0, "Call drop of the MCP server db", "Dropped.").Stdout
	w.wantSent(1, "count ran", "plan mode allows only lookups")
	if strings.Count(out, "Approve?") != 1 || drops.Load() != 1 {
		t.Errorf("want one question and one drop, got %d drops and:\n%s", drops.Load(), out)
	}
}

func TestPlanModeCannotChangeAnything(t *testing.T) {
	w := newWorld(t,
		bash("touch x").And("bash", command("sed -i s/w/v/ shapes.py")).And("bash", command("cat docs/notes.txt")).And("smart_editor", fix.Calls[0].Args),
		say("I would multiply."), fix, say("Not yet."), fix, say("Done."))
	w.Run(w.dir, "-i", "/plan how would you fix area", "--verify", "touch verified").Expect(0, "plan ›")
	w.wantSent(1, "[Plan mode: look", "plan mode allows only lookups", "first note")
	w.pipe("do it\n", "--continue").Expect(0, "Not yet.")
	if status := testenv.Git(t, w.dir, "status", "--porcelain"); status != "" {
		t.Fatalf("plan mode changed:\n%s", status)
	}

	w.pipe("/plan\ndo it now\n", "--continue").Expect(0, "Done.", "Verification: passed")
	w.wantSent(4, "[Plan mode is over")
	w.wantFile("shapes.py", rightArea)
	w.wantOnePrefix()
}
