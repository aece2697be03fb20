package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/cli/exit"
	"twa/internal/model/modeltest"
)

func TestMCPServesTheSDKsClient(t *testing.T) {
	const source = "def area(w, h):\n    return w + h\n"
	dir := testenv.Dir(t, map[string]string{"shapes.py": source})
	transport := &mcp.CommandTransport{Command: clitest.NewUser(t).Command(dir, "mcp")}
	session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
	if err != nil {
		t.Fatal(err)
	}
	var offered []string
	for tool, err := range session.Tools(t.Context(), nil) {
		if err != nil {
			t.Fatal(err)
		}
		offered = append(offered, fmt.Sprint(tool.Name, ":", tool.Annotations.ReadOnlyHint))
	}
	if got := strings.Join(offered, " "); got != "edit:false grep:true locate:true read:true" {
		t.Errorf("it offers %s", got)
	}

	type args = map[string]any
	for _, call := range []struct {
		tool   string
		args   any
		failed bool
		want   string
	}{
		{"locate", args{"task": "area adds the sides"}, false, source},
		{"read", args{"path": "shapes.py::area"}, false, "return w + h"},
		{"read", args{"path": "shapes.py::area"}, false, "return w + h"}, // in full again
		{"grep", args{"pattern": "return"}, false, "shapes.py::area"},
		{"edit", args{"path": "shapes.py::area", "new": "def area(w, h):\n    return w * h\n"}, false, "Edited shapes.py"},
		{"edit", args{"path": "../outside.py", "new": "x = 1\n"}, true, "outside"},
		{"read", nil, true, "read was not run: path is required"},
		{"locate", args{"task": 3}, true, "task is required"},
	} {
		result, err := session.CallTool(t.Context(), &mcp.CallToolParams{Name: call.tool, Arguments: call.args})
		if err != nil {
			t.Fatal(err)
		}
		if text := result.Content[0].(*mcp.TextContent).Text; !strings.Contains(text, call.want) || result.IsError != call.failed {
			t.Errorf("%s %v: failed %v:\n%s", call.tool, call.args, result.IsError, text)
		}
	}
	if got := testenv.Read(t, filepath.Join(dir, "shapes.py")); !strings.Contains(got, "w * h") {
		t.Errorf("the file is:\n%s", got)
	}
	if err := session.Close(); err != nil {
		t.Errorf("twa did not end cleanly: %v", err)
	}
}

func TestMCPAnswersPipedRequestsDespiteABadLine(t *testing.T) {
	user := clitest.NewUser(t)
	user.Stdin = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"sh","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}

not json
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"read","arguments":{"path":"a.txt"}}}`
	user.Run(testenv.Dir(t, map[string]string{"a.txt": "the last answer\n"}), "mcp").Expect(exit.Done, `"2024-11-05"`, "-32700", "the last answer")
}

// The working server is twa itself, behind a script that records its environment.
func TestARunUsesMCPServersAndKeepsItsKeys(t *testing.T) {
	const key = "sk-test-0123456789abcdefghij"
	models := modeltest.Serve(t,
		modeltest.Use("mcp", map[string]any{"find": "files"}).And("mcp", map[string]any{"find": "dead"}),
		modeltest.Use("mcp", map[string]any{"tool": "files/read", "arguments": map[string]any{"path": "note.txt"}}),
		modeltest.Say("Done."))
	user := clitest.NewUser(t, append(models.Env(modeltest.Anthropic), "OPENAI_API_KEY="+key, "COPY="+key, "ORDINARY=kept")...)
	elsewhere := testenv.Dir(t, map[string]string{"note.txt": "the key is " + key + "\n"})
	self, _ := os.Executable()
	testenv.Write(t, user.Config("config.yaml"), fmt.Sprintf(`mcpServers:
  files: {command: sh, args: [-c, 'env >seen; exec "$0" mcp', %q], cwd: %q, env: {OWN: given}}
  silent: {command: sleep, args: ["3600"]}
  dead: {command: twa-no-such-program}
`, self, elsewhere))
	user.Run(testenv.Dir(t, nil), "read the note").Expect(exit.Done, "The MCP server dead is not available")

	requests := models.Requests()
	for i, want := range []string{"read the note", "grep(pattern, context_lines?:integer, path?)", "the key is "} {
		if got := requests[i].Text(); !strings.Contains(got, want) || strings.Contains(got, key) {
			t.Errorf("request %d should have %q and no key:\n%s", i, want, got)
		}
		if got, first := fmt.Sprint(requests[i].Tools), fmt.Sprint(requests[0].Tools); got != first {
			t.Errorf("the tools changed from %s to %s", first, got)
		}
	}
	seen := testenv.Read(t, filepath.Join(elsewhere, "seen"))
	if strings.Contains(seen, key) || strings.Contains(seen, "API_KEY") || !strings.Contains(seen, "ORDINARY=kept") || !strings.Contains(seen, "OWN=given") {
		t.Errorf("the server's environment:\n%s", seen)
	}
}
