package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
	"twa/internal/text/distill"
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

// The model here asks for as much as it can, and the project's instructions and code are as long as any.
func TestEverythingFitsAWindowOf8k(t *testing.T) {
	const window = 8192
	files := map[string]string{"AGENTS.md": strings.Repeat("Keep to the style of the house.\n", 900)}
	task := "Totals are wrong in"
	for i := range 8 {
		name := fmt.Sprint("total_of_order", i)
		task += " " + name + "()"
		files[fmt.Sprintf("shop%d/order.py", i)] = "def " + name + "(total):\n" + strings.Repeat("    total = wrong(total, order, rate=1.25)\n", 600)
		files[fmt.Sprintf("shop%d/AGENTS.md", i)] = strings.Repeat(fmt.Sprintf("Rule %d of this folder.\n", i), 900)
	}
	for _, strategy := range []string{"loop", "pipeline"} {
		t.Run(strategy, func(t *testing.T) {
			t.Parallel()
			server := modeltest.ServeFunc(t, func(req modeltest.Request) modeltest.Reply {
				file := fmt.Sprintf("shop%d/order.py", req.N%8)
				reply := modeltest.Say(fmt.Sprintf("%[1]s\n<smart_reader>%[1]s:1-600</smart_reader>\n<bash>seq %[2]d 90000</bash>\n<grep>wrong</grep>", file, req.N))
				reply.Usage = &model.Usage{Fresh: promptTokens(req), Output: distill.Tokens(reply.Text)}
				return reply
			})
			user := clitest.NewUser(t, server.Env(modeltest.Completions)...)
			testenv.Write(t, user.Config("config.yaml"), fmt.Sprintf("llm_params: {native_tool_calling: false, max_input_tokens: %d}", window))
			user.Run(testenv.Repo(t, files), task, "--strategy", strategy, "--max-steps", "8").Expect(3)

			for _, req := range server.Requests() {
				prompt := promptTokens(req)
				reply := int(req.Get("max_tokens").Int() + req.Get("max_completion_tokens").Int())
				if prompt > window-window/16 || req.N == 0 && prompt > window/2 || reply != window/4 {
					t.Errorf("request %d has %d tokens, and allows a reply of %d", req.N, prompt, reply)
				}
			}
		})
	}
}

// promptTokens counts more closely than twa's estimate by bytes, as a server would.
func promptTokens(req modeltest.Request) (tokens int) {
	for _, content := range req.Get("messages.#.content").Array() {
		tokens += distill.Tokens(content.String())
	}
	return tokens
}
