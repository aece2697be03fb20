package conformance

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
)

func TestTextAndCalls(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p, modeltest.Say("Voilà.").And("edit", `{"path": "a", "n": 9007199254740993}`).And("submit", nil), modeltest.Say("Done."))
		var streamed []string
		r.request.OnText = func(text string) { streamed = append(streamed, text) }
		got := r.step()
		equal(t, got.Message.Text, "Voilà.")
		equal(t, streamed, []string{"Voi", "là."})
		equal(t, calls(got), `edit({"path":"a","n":9007199254740993}) submit({})`)
		equal(t, got.Finish, model.Finished)

		r.step()
		sent := r.last()
		equal(t, sent.Protocol, p)
		equal(t, sent.System, "Be brief.")
		equal(t, sent.Inputs, []string{"Fix a < b.", "ok", "ok"})
		equal(t, sent.Get("stream").Bool(), true)
		contains(t, sent.Body, schema, "9007199254740993", "Voilà.")
	})
}

func TestUsageBucketsAreDisjoint(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		usage := model.Usage{Fresh: 10, CacheRead: 700, CacheWrite: 90, Output: 5}
		equal(t, newRig(t, p, reply{Text: "hi", Usage: &usage}).step().Usage, usage)
	})
}

func TestAbsentUsageIsEstimated(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p, reply{Text: "hello", Usage: &model.Usage{}})
		prompt := r.request.EstimateTokens()
		got := r.step()
		equal(t, got.Usage, model.Usage{Fresh: prompt, Output: got.Message.EstimateTokens(), Estimated: true})
	})
}

func TestBrokenArgumentsAreNeverRunOrReplayed(t *testing.T) {
	for name, scripted := range map[string]reply{
		"cut off":               {CutOff: true, Calls: []modeltest.Call{{Name: "edit", Args: `{"path":"half`}}},
		"cut off at the start":  {CutOff: true, Calls: []modeltest.Call{{Name: "edit", Args: ""}}},
		"cut, reported as done": modeltest.Use("edit", `{"path":"half`),
		"not an object":         modeltest.Use("edit", `["half"]`),
	} {
		t.Run(name, func(t *testing.T) {
			each(t, func(t *testing.T, p modeltest.Protocol) {
				scripted := scripted
				scripted.Reasoning = "signed"
				r := newRig(t, p, scripted, modeltest.Say("ok"))
				got := r.step()
				equal(t, calls(got), "edit({})")
				equal(t, got.Finish == model.CutOff, scripted.CutOff)
				contains(t, got.Message.Calls[0].Broken, "smaller")
				r.step()
				lacks(t, r.last().Body, "half", `"arguments":""`)
			})
		})
	}
}

func TestNothingEmptyIsSent(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p, modeltest.Say("ok"))
		r.add(
			model.Message{Role: model.Assistant, Text: " \n"},
			model.Message{Role: model.User, Text: "Go on."},
			model.Message{Role: model.Assistant, Text: "\n", Calls: []model.Call{model.NewCall("a", "edit", "")}},
			model.Message{Role: model.ToolResult, CallID: "a"},
		)
		r.step()
		equal(t, r.last().Last(), "(no output)")
		equal(t, r.last().System, r.request.System) // which, among messages, is the first of that role
		equal(t, strings.Count(r.last().Body, r.request.System), 1)
		lacks(t, r.last().Get("messages.#.role").Raw, `,"system"`)
		lacks(t, r.last().Body, `""`, `"\n"`, `" \n"`)
		if p != modeltest.Responses { // which has no need of turns
			lacks(t, r.last().Get("messages.#.role").Raw, `"user","user"`)
		}
	})
}

func TestStoredHistoryGivesTheSameRequest(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		first := reply{Reasoning: "sig<&>\u2028é", Text: "x"}.And("edit", "{\"z\": \"<b>\u2028\", \"a\": 1.50}")
		r := newRig(t, p, first, modeltest.Say("ok"), modeltest.Say("ok"))
		r.step()
		r.add(model.Message{Role: model.User, Text: "bad \xff\xfe bytes"})

		var stored bytes.Buffer
		encoder := json.NewEncoder(&stored)
		encoder.SetEscapeHTML(false) // as the run log does
		if err := encoder.Encode(r.request.Messages); err != nil {
			t.Fatal(err)
		}
		r.step()
		live := r.last().Body
		r.request.Messages = nil
		if err := json.Unmarshal(stored.Bytes(), &r.request.Messages); err != nil {
			t.Fatal(err)
		}
		r.connect(connect.Options{Model: string(p)}).step()
		equal(t, r.last().Body, live)
		contains(t, live, `"sig`)
	})
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	const marker = `,"cache_control":{"type":"ephemeral"}`
	for _, id := range append(modeltest.Protocols(), "openrouter/anthropic/claude-sonnet-4.6") {
		turn := reply{Reasoning: "signed"}.And("edit", nil)
		r := newRig(t, id, turn, turn, turn)
		before := ""
		for range 3 {
			r.step()
			now := strings.ReplaceAll(r.last().Body, marker, "")
			now = now[:strings.LastIndex(now, "]")]
			if !strings.HasPrefix(now, before) {
				t.Errorf("%s:\n%s\ndoes not extend\n%s", id, now, before)
			}
			before = now
		}
	}
}

func TestClaudeKeepsAMarkerAtThePreviousWrite(t *testing.T) {
	wide := reply{}
	for i := range 25 {
		wide = wide.And("edit", fmt.Sprintf(`{"n":%d}`, i))
	}
	for id, paths := range map[modeltest.Protocol][]string{
		modeltest.Anthropic:                      {"system.0", "messages.0.content.0", "messages.2.content.24"},
		"openrouter/anthropic/claude-sonnet-4.6": {"messages.0.content.0", "messages.1.content.0", "messages.27.content.0"},
	} {
		r := newRig(t, id, wide, modeltest.Say("ok"), modeltest.Say("ok"))
		r.step()
		r.step()
		for _, path := range paths {
			equal(t, r.last().Get(path+".cache_control.type").Str, "ephemeral")
		}
		equal(t, strings.Count(r.last().Body, "cache_control"), len(paths))

		r.connect(connect.Options{Model: string(id), NoCaching: true}).step()
		lacks(t, r.last().Body, "cache")
	}
}

func TestAnotherProviderGetsUsableIDsAndNoReasoning(t *testing.T) {
	id := "functions.edit:0|" + strings.Repeat("x", 80)
	for target, length := range map[modeltest.Protocol]int{modeltest.Anthropic: 29, modeltest.Responses: 29, modeltest.Completions: 29, "mistral/devstral-small": 9} {
		r := newRig(t, target, modeltest.Say("ok"))
		r.add(
			model.Message{Role: model.Assistant, Calls: []model.Call{model.NewCall(id, "edit", "")},
				Native: &model.Native{Origin: "elsewhere", Data: json.RawMessage(`[{"secret":1}]`)}},
			model.Message{Role: model.ToolResult, CallID: id, Text: "ok"},
		)
		r.step()
		sent := r.last()
		lacks(t, sent.Body, "secret", "functions.edit")
		wireID := sent.Get("[messages.1.content.0.id,input.1.call_id,messages.2.tool_calls.0.id].0").Str
		equal(t, len(wireID), length)
		equal(t, strings.Count(sent.Body, wireID), 2)
		equal(t, r.request.Messages[1].Calls[0].ID, id)
	}
}

func TestOnlyTheGivenKeyAndExtrasAreSent(t *testing.T) {
	for _, name := range []string{"OPENAI_API_KEY", "OPENAI_ORG_ID", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(name, "leaked")
	}
	for _, p := range modeltest.Protocols() {
		r := newRig(t, p, modeltest.Say("ok"), modeltest.Say("ok"))
		r.step()
		lacks(t, fmt.Sprint(r.last().Header), "leaked", "Authorization", "X-Api-Key")

		r.connect(connect.Options{
			Model: string(p), APIKey: "given\r", Headers: map[string]string{"x-team": "blue"}, Body: map[string]any{"a.b": []int{1}},
		}).step()
		contains(t, fmt.Sprint(r.last().Header), "given]", "X-Team:[blue]")
		contains(t, r.last().Body, `"a.b":[1]`)
	}
}

func TestParametersSuitTheModel(t *testing.T) {
	for _, c := range []struct {
		id         modeltest.Protocol
		effort     string
		has, lacks []string
	}{
		{modeltest.Anthropic, "", []string{`"temperature":0`, `"max_tokens":9000`}, []string{"top_p", "thinking"}},
		{modeltest.Anthropic, "high", []string{`"adaptive"`, `"effort":"high"`}, []string{"temperature"}},
		{"anthropic/claude-haiku-4-5", "high", []string{`"budget_tokens":4500`}, []string{"temperature", "effort"}},
		{"anthropic/claude-opus-4-7", "", nil, []string{"temperature", "top_p"}},
		{modeltest.Responses, "low", []string{`"strict":false`, `"store":false`, `"effort":"low"`, "encrypted_content", "prompt_cache_key"}, []string{"temperature"}},
		{"openai/gpt-5.4", "", []string{`"max_completion_tokens":9000`}, []string{"temperature", "effort"}},
		{"ollama/qwen3", "low", []string{`"max_tokens":9000`, `"top_p":0.9`, `"reasoning_effort":"low"`, `"include_usage":true`}, []string{"cache"}},
	} {
		r := newRig(t, c.id, modeltest.Say("ok"))
		r.request.Params = model.Params{Temperature: new(0.0), TopP: new(0.9), MaxOutputTokens: 9000, Effort: c.effort}
		r.step()
		contains(t, r.last().Body, c.has...)
		lacks(t, r.last().Body, c.lacks...)
	}
}

func TestPathsAreJoinedByOneRule(t *testing.T) {
	endpoints := map[modeltest.Protocol]string{modeltest.Anthropic: "/messages", modeltest.Responses: "/responses", modeltest.Completions: "/chat/completions"}
	each(t, func(t *testing.T, p modeltest.Protocol) {
		want := map[string]string{"": "/v1", "/": "/v1", "/v1/": "/v1", "/api/v4": "/api/v4", "/v1" + endpoints[p]: "/v1", "/v1?version=2": "/v1", "/proxy": "/proxy"}
		if p == modeltest.Anthropic {
			want["/proxy"] = "/proxy/v1"
		}
		for path, root := range want {
			r := newRig(t, p, modeltest.Say("ok"))
			r.connect(connect.Options{Model: string(p), BaseURL: strings.TrimSuffix(r.server.URL, "/v1") + path}).step()
			equal(t, r.last().Path, root+endpoints[p])
		}
	})
}

// BenchmarkFirstRequest is meant for -benchtime=1x and one protocol, since most of the cost comes once per process.
func BenchmarkFirstRequest(b *testing.B) {
	for name, id := range map[string]modeltest.Protocol{"anthropic": modeltest.Anthropic, "responses": modeltest.Responses, "completions": modeltest.Completions} {
		b.Run(name, func(b *testing.B) {
			server := modeltest.ServeFunc(b, func(modeltest.Request) reply { return modeltest.Use("edit", nil) })
			for b.Loop() {
				endpoint, err := connect.Open(b.Context(), connect.Options{Model: string(id), BaseURL: server.URL, Getenv: noVariables})
				if err == nil {
					_, err = endpoint.Client.Complete(b.Context(), model.Request{Messages: []model.Message{{Role: model.User, Text: "hi"}}})
				}
				if err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}

func TestImagesReachAModelThatTakesThem(t *testing.T) {
	picture := func(data string) []model.Image { return []model.Image{{MediaType: "image/png", Data: []byte(data)}} }
	for id, paths := range map[modeltest.Protocol][2]string{
		modeltest.Anthropic:        {"messages.0.content.1.source.data", "messages.2.content.0.content.1.source.data"},
		modeltest.Responses:        {"input.0.content.1.image_url", "input.3.output.1.image_url"},
		modeltest.Completions:      {"messages.1.content.1.image_url.url", "messages.5.content.1.image_url.url"},
		"deepseek/deepseek-v4-pro": {},
	} {
		r := newRig(t, id, modeltest.Say("ok"))
		r.request.Messages[0].Images = picture("one")
		r.add(model.Message{Role: model.Assistant, Calls: []model.Call{model.NewCall("a", "edit", ""), model.NewCall("b", "edit", "")}},
			model.Message{Role: model.ToolResult, CallID: "a", Images: picture("two")},
			model.Message{Role: model.ToolResult, CallID: "b", Text: "ok"})
		r.step()
		if paths[0] == "" {
			equal(t, strings.Count(r.last().Body, "[image left out]"), 2)
			lacks(t, r.last().Body, "b25l", "dHdv")
			continue
		}
		contains(t, r.last().Get(paths[0]).Str, "b25l")
		contains(t, r.last().Get(paths[1]).Str, "dHdv")
	}
}
