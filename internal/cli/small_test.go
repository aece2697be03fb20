package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
	"twa/internal/testenv"
)

const areaInText = "It adds.\n<smart_editor>\n<path>shapes.sh</path>\n<old>$1 + $2</old>\n<new>$1 * $2</new>\n</smart_editor>\n<submit>Multiply</submit>"

func TestCallsInTextOnEveryProtocol(t *testing.T) {
	const touch = `{"name": "bash", "arguments": {"command": "touch ran"}}`
	for _, protocol := range modeltest.Protocols() {
		for name, c := range map[string]struct {
			config    string
			replies   []modeltest.Reply
			ran       bool
			lastTools bool
		}{
			"configured": {"llm_params: {native_tool_calling: false}", []modeltest.Reply{modeltest.Say("<bash>touch ran</bash>")}, true, false},
			"refused":    {"", []modeltest.Reply{{Status: 400, Error: "m does not support tools"}, modeltest.Say(touch)}, true, false},
			"leaked":     {"", []modeltest.Reply{modeltest.Say(touch + "\n</tool_call>")}, true, true},
			"malformed":  {"", []modeltest.Reply{modeltest.Say("<tool_call>" + touch[:len(touch)-3])}, false, true},
			"quoted":     {"", []modeltest.Reply{modeltest.Say("For example:\n```json\n" + touch + "\n```")}, false, true},
		} {
			t.Run(string(protocol)+"/"+name, func(t *testing.T) {
				t.Parallel()
				server := modeltest.Serve(t, append(c.replies, modeltest.Say(areaInText))...)
				user, dir := clitest.NewUser(t, server.Env(protocol)...), areaRepo(t)
				testenv.Write(t, user.Config("config.yaml"), c.config)
				user.Run(dir, areaTask, "--verify", areaCheck).Expect(0, "+  echo $(($1 * $2))")

				if _, err := os.Stat(filepath.Join(dir, "ran")); (err == nil) != c.ran {
					t.Errorf("the command ran: %v, want %v", err == nil, c.ran)
				}
				last := server.Requests()[len(c.replies)]
				if (len(last.Tools) > 0) != c.lastTools || strings.Contains(last.System, "<bash>") == c.lastTools {
					t.Errorf("the last request has the tools %v and the prompt %q", last.Tools, last.System)
				}
			})
		}
	}
}

func TestUnreadableCallsEndTheRun(t *testing.T) {
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply {
		return modeltest.Say(`<tool_call>{"name": "bash", "arguments": {oops}}</tool_call>`)
	})
	clitest.NewUser(t, server.Env(modeltest.Completions)...).Run(areaRepo(t), areaTask).Expect(3, "repeated itself")
}
