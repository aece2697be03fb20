package conformance

import (
	"os"
	"strings"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
)

// The model may be tiny, so this asserts on the protocol and not on what it says.
func TestRealLlamaServer(t *testing.T) {
	path := os.Getenv("TWA_TEST_GGUF")
	if path == "" {
		testenv.Skip(t, "needs a model file in TWA_TEST_GGUF (.ci/local-model makes one)")
	}
	testenv.Program(t, "llama-server")
	t.Setenv("LLAMA_ARG_THREADS", "1") // its threads spin, which on a busy machine is far slower
	endpoint, err := connect.Open(t.Context(), connect.Options{Model: "local/" + path, Window: 1024, Getenv: noVariables})
	if err != nil {
		t.Fatal(err)
	}
	defer endpoint.Close()
	equal(t, endpoint.Info.Window, 1024)

	r := newRig(t, modeltest.Completions)
	r.client = endpoint.Client
	r.request.Messages[0].Text = "What is the capital of France?"
	r.request.Params = model.Params{Temperature: new(0.0), MaxOutputTokens: 12}
	streamed := ""
	r.request.OnText = func(text string) { streamed += text }
	first := r.step()
	t.Logf("%q, %+v", first.Message.Text, first.Usage)
	if first.Message.Empty() || streamed != first.Message.Text || first.Usage.Estimated {
		t.Errorf("got %+v after streaming %q", first, streamed)
	}

	r.add(
		model.Message{Role: model.User, Text: "Edit a.txt."},
		model.Message{Role: model.Assistant, Calls: []model.Call{model.NewCall("call00009", "edit", `{"path":"a.txt"}`)}},
		model.Message{Role: model.ToolResult, CallID: "call00009", Tool: "edit", Text: "Edited."},
	)
	if second := r.step(); second.Usage.CacheRead < first.Usage.Input()/2 {
		t.Errorf("after a prompt of %d tokens, the cache gave %+v", first.Usage.Input(), second.Usage)
	}

	r.add(model.Message{Role: model.User, Text: strings.Repeat("word ", 2000)})
	overflow := r.fail(model.Overflow)
	equal(t, overflow.Window, 1024)
	equal(t, overflow.Prompt > 2000, true)
}
