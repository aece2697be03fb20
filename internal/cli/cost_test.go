package cli

import (
	"fmt"
	"strings"
	"testing"

	"github.com/tiktoken-go/tokenizer/codec"

	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
	"twa/internal/testenv"
)

// Every request carries the system prompt and the tools, so their size is a promise.
func TestTheFixedPartOfARequest(t *testing.T) {
	t.Parallel()
	const limit = 600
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
