package cli

import (
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/cli/clitest"
	"twa/internal/model/modeltest"
)

func TestACostLimitWaitsForAPrice(t *testing.T) {
	t.Parallel()
	server := modeltest.Serve(t, modeltest.Say("Done."))
	user := clitest.NewUser(t, server.Env("openai/novel")...)
	dir := testenv.Dir(t, map[string]string{
		"list.json": `{"novel": {"litellm_provider": "openai", "mode": "chat", "input_cost_per_token": 7e-6, "output_cost_per_token": 9e-6}}`,
	})
	user.Run(dir, "--max-cost", "1", "a task").Expect(2, "openai/novel has no known price", "twa models --update")
	user.Run(dir, "--max-cost", "1", "--model", "gpt-4.1", "--escalate", "openai/novel", "a task").Expect(2, "openai/novel has no known price")
	user.Run(dir, "models", "openai/novel").Expect(1, "no current model")
	user.Run(dir, "models", "--update", "--from", "absent.json").Expect(1, "absent.json", "as they were")
	if len(server.Requests()) > 0 {
		t.Fatal("something was spent")
	}

	user.Run(dir, "models", "--update", "--from", "list.json").Expect(0, "1 model")
	jsonHas(t, user.Run(dir, "models", "--json", "OPENAI/", "novel").Expect(0).Stdout, map[string]string{"input": "7", "output": "9"})
	user.Run(dir, "--max-cost", "1", "a task").Expect(0)

	testenv.Write(t, user.Config("pricing.yaml"), "mine: {input: 1, output: 2}\n")
	user.Run(dir, "models").Expect(0, "anthropic/claude-sonnet-5-6", "default", "mine", "from pricing.yaml", "as of 20")
}

func TestOnlyTheUsersOwnTemperatureGoesToAModelThatItHarms(t *testing.T) {
	t.Parallel()
	server := modeltest.ServeFunc(t, func(modeltest.Request) modeltest.Reply { return modeltest.Say("Done.") })
	user, dir := clitest.NewUser(t, server.Env("gemini/gemini-helium")...), t.TempDir()
	user.Run(dir, "a task").Expect(0)
	user.Run(dir, "--model", "gemini/gemini-2.5-pro", "a task").Expect(0)
	testenv.Write(t, user.Config("config.yaml"), "llm_params: {temperature: 0}\n")
	user.Run(dir, "a task").Expect(0)
	var sent []string
	for _, request := range server.Requests() {
		sent = append(sent, request.Get("temperature").Raw)
	}
	if got := strings.Join(sent, ","); got != ",0,0" {
		t.Errorf("the temperatures are %q", got)
	}
}
