package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model"
	"twa/internal/model/modeltest"
)

// Every request carries the system prompt and the tools, so their size is a promise.
func TestTheFixedPartOfARequest(t *testing.T) {
	t.Parallel()
	const limit = 500
	var golden strings.Builder
	for _, protocol := range modeltest.Protocols() {
		server := modeltest.Serve(t, modeltest.Say("Done."))
		clitest.NewUser(t, server.Env(protocol)...).Run(t.TempDir(), "a task").Expect(0)
		first := server.Requests()[0]
		tokens, err := codec.NewO200kBase().Count(first.System + first.Get("tools|@ugly").Raw)
		if err != nil || tokens > limit {
			t.Errorf("%s: %d tokens, over the limit of %d; %v", protocol, tokens, limit, err)
		}
		fmt.Fprintf(&golden, "%s: %d o200k_base tokens\n", first.Path, tokens)
		if protocol == modeltest.Completions {
			fmt.Fprintf(&golden, "\n%s\n\n", first.System)
			for _, tool := range first.Get("tools").Array() {
				fmt.Fprintln(&golden, tool.Raw)
			}
		}
	}
	testenv.Golden(t, "first_request.txt", golden.String())
}

func TestTheBaselineIsAPlainShellAgent(t *testing.T) {
	t.Parallel()
	user, server := userOf(t, running("seq 100 200"), running("seq 100 200"), modeltest.Say("Done."))
	user.Run(areaRepo(t), "--agent-config", "baseline", areaTask).Expect(0)
	first, last := server.Requests()[0], server.Requests()[2]
	if len(first.Tools) != 1 || strings.Contains(first.Text(), "shapes.sh") || !strings.Contains(last.Last(), "150") {
		t.Errorf("tools %v, first message %q, last result %q", first.Tools, first.Text(), last.Last())
	}
}

func TestCompactionWorksWhereTheServerReportsNoUsage(t *testing.T) {
	t.Parallel()
	const steps, window = 20, 8192
	dir := testenv.Dir(t, map[string]string{
		"log.txt":    strings.Repeat("an entry of the survey, which holds nothing of interest\n", 60*steps),
		"agent.yaml": fmt.Sprintf("agent:\n  llm_params: {max_input_tokens: %d}\n", window),
	})
	step := 0
	server := modeltest.ServeFunc(t, func(r modeltest.Request) modeltest.Reply {
		if len(r.Body)/4 > window {
			t.Errorf("request %d overflows the window", r.N)
		}
		reply := modeltest.Say("I have read it.")
		if step < steps && !strings.Contains(r.Last(), "context is nearly full") {
			reply = modeltest.Use("smart_reader", map[string]string{"path": fmt.Sprintf("log.txt:%d-%d", 60*step+1, 60*step+60)})
			step++
		}
		reply.Usage = &model.Usage{}
		return reply
	})
	user := clitest.NewUser(t, server.Env(modeltest.Completions)...)
	user.Run(dir, "survey the log", "--agent-config", "agent.yaml").Expect(0)
	if !strings.Contains(testenv.Read(t, user.Logs()[0]), `"type":"compaction"`) {
		t.Error("the conversation was never compacted")
	}
}
