package conformance

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
)

// withBareCall adds a reply whose reasoning is gone, as it is after a compaction.
func (r *rig) withBareCall() *rig {
	r.add(model.Message{Role: model.Assistant, Calls: []model.Call{model.NewCall("a", "edit", "")}},
		model.Message{Role: model.ToolResult, CallID: "a", Text: "ok"})
	return r
}

func TestReasoningThatIsGoneHasAStandIn(t *testing.T) {
	for _, c := range []struct {
		id                 modeltest.Protocol
		complaint, standIn string
	}{
		{"deepseek/deepseek-v4-pro", "The `reasoning_content` in the thinking mode must be passed back.", `"reasoning_content":""`},
		{"moonshot/kimi-k3", "thinking is enabled but reasoning_content is missing in message 2", `"reasoning_content":""`},
		{"gemini/gemini-3.8-flash", "Function call is missing a thought_signature", `"skip_thought_signature_validator"`},
	} {
		r := newRig(t, c.id, modeltest.Say("ok")).withBareCall()
		r.step()
		contains(t, r.last().Body, c.standIn)

		// Behind an alias, the refusal teaches the same, once.
		refusal := reply{Status: 400, Error: c.complaint}
		r = newRig(t, "litellm_proxy/alias", refusal, modeltest.Use("edit", nil), modeltest.Say("ok"), refusal).withBareCall().retrying()
		r.step()
		r.step()
		lacks(t, r.server.Requests()[0].Body, c.standIn)
		contains(t, r.last().Body, c.standIn)
		r.fail(model.MissingField)
	}
}

func TestRealReasoningBeatsTheStandIn(t *testing.T) {
	signed := piece(`"id":"x","extra_content":{"google":{"thought_signature":"real"}},`, "a", "{}")
	for id, want := range map[modeltest.Protocol]string{"deepseek/x": `"reasoning_content":"real"`, "gemini/x": `"thought_signature":"real"`} {
		r := newRig(t, id, events(delta(`{"reasoning_content":"real"}`), signed, stop), modeltest.Say("ok"))
		r.step()
		r.step()
		contains(t, r.last().Body, want)
	}
}

func TestAServersOwnFieldIsDroppedIfItIsRefused(t *testing.T) {
	for _, field := range []string{"reasoning", "label"} {
		first := events(delta(`{"channel":"analysis","reasoning":"Hm."}`), piece(`"id":"x","label":"y",`, "a", "{}"), stop)
		refusal := reply{Status: 400, Error: fmt.Sprintf("'messages.2' : for 'role:assistant' property '%s' is unsupported", field)}
		r := newRig(t, "groq/openai/gpt-oss-120b", first, refusal, modeltest.Say("ok")).retrying()
		r.step()
		r.step()
		lacks(t, r.server.Requests()[1].Body, "channel")
		contains(t, r.server.Requests()[1].Body, field)
		lacks(t, r.last().Body, field)
		contains(t, r.last().Body, "tool_calls")
	}
}

func TestAConversationKeepsToOneCache(t *testing.T) {
	for id, header := range map[modeltest.Protocol]string{"mistral/m": "", "moonshot/m": "", "xai/m": "x-grok-conv-id", "openrouter/m": "x-session-id"} {
		r := newRig(t, id, modeltest.Use("edit", nil), modeltest.Say("ok"), modeltest.Say("ok"))
		key := func() string {
			r.step()
			if header == "" {
				return r.last().Get("prompt_cache_key").Str
			}
			return r.last().Header.Get(header)
		}
		if first, second := key(), key(); first == "" || first != second {
			t.Errorf("%s: the keys are %q and %q", id, first, second)
		}
		r.connect(connect.Options{Model: string(id), NoCaching: true})
		equal(t, key(), "")
	}
}

func TestAFinalRequestReadsTheCacheAndWritesNoMore(t *testing.T) {
	for _, id := range []modeltest.Protocol{modeltest.Anthropic, "openrouter/anthropic/claude-sonnet-4.5"} {
		r := newRig(t, id, modeltest.Say("one"), modeltest.Say("two"))
		r.step()
		r.add(model.Message{Role: model.User, Text: "Sum it up."})
		r.request.Final = true
		r.step()
		contains(t, r.last().Get(`messages.#(role=="user")`).Raw, "cache_control")
		lacks(t, r.last().Get("messages.@reverse.0").Raw, "cache_control")
	}
}

func TestMistralGetsAReplyBetweenAResultAndTheUser(t *testing.T) {
	r := newRig(t, "mistral/mistral-large-latest", modeltest.Say("ok")).withBareCall()
	r.add(model.Message{Role: model.User, Text: "Now this."})
	r.step()
	equal(t, r.last().Get("messages.#.role").Raw, `["system","user","assistant","tool","assistant","user"]`)
}

func TestTheDefaultTemperatureSparesModelsThatItHarms(t *testing.T) {
	for id, want := range map[modeltest.Protocol]string{
		"gemini/gemini-3.1-pro-preview": "", "openrouter/google/gemini-helium": "", "openai/kimi-k2.6": "", "ollama/qwen3:8b": "",
		"groq/openai/gpt-oss-120b": "", "gemini/gemini-2.5-pro": "0", "ollama/qwen3-coder": "0", modeltest.Anthropic: "0",
	} {
		r := newRig(t, id, modeltest.Say("ok"), modeltest.Say("ok"))
		r.request.Params.DefaultTemperature = new(0.0)
		r.step()
		equal(t, string(id)+r.last().Get("temperature").Raw, string(id)+want)
		r.request.Params.Temperature = new(0.3)
		r.step()
		equal(t, r.last().Get("temperature").Raw, "0.3")
	}
	r := newRig(t, "openai/alias", reply{Status: 400, Error: "invalid temperature: only 1 is allowed for this model"}, modeltest.Say("ok")).retrying()
	r.request.Params.DefaultTemperature = new(0.0)
	r.step()
	lacks(t, r.last().Body, "temperature")
}

func TestAModelThatNeedsResponsesGetsIt(t *testing.T) {
	refusal := reply{Status: 400, Error: "Function tools with reasoning_effort are not supported here. Use /v1/responses."}
	r := newRig(t, "openai/gpt-5.6-sol", refusal, reply{Reasoning: "sealed"}.And("edit", nil), modeltest.Say("ok")).retrying()
	r.request.Params.Effort = "high"
	r.step()
	r.step()
	equal(t, r.last().Protocol, modeltest.Responses)
	contains(t, r.last().Body, "sealed", `"effort":"high"`)

	newRig(t, "openai/gpt-5.6-sol", refusal, reply{Status: 404}).retrying().fail(model.WrongProtocol, "Function tools", "/responses is not there")
}

func TestAnOddFinishReasonIsNoAnswer(t *testing.T) {
	chat := func(reason string) reply {
		return events(delta(`{"content":"The fault is in"}`), fmt.Sprintf(`{"choices":[{"delta":{},"finish_reason":%q}]}`, reason), "[DONE]")
	}
	for _, reason := range []string{"network_error", "MALFORMED_FUNCTION_CALL", "function_call_filter: MALFORMED_FUNCTION_CALL", "abort"} {
		newRig(t, modeltest.Completions, chat(reason)).fail(model.Transient, reason)
	}
	for reason, want := range map[string]model.Finish{
		"eos": model.Finished, "STOP": model.Finished, "MAX_TOKENS": model.CutOff, "model_context_window_exceeded": model.CutOff,
		"sensitive": model.Refused, "content_filter: RECITATION": model.Refused,
	} {
		equal(t, newRig(t, modeltest.Completions, chat(reason)).step().Finish, want)
	}
	newRig(t, modeltest.Completions, events(`{"choices":[{"finish_reason":"model_context_window_exceeded"}]}`)).fail(model.Overflow)
	newRig(t, modeltest.Completions, events(`{"choices":[{"finish_reason":"stop"}],"x_groq":{"error":"over capacity"}}`)).fail(model.Transient, "capacity")
	newRig(t, modeltest.Anthropic, events(`{"type":"message_delta","delta":{"stop_reason":"error"}}`)).fail(model.Transient, "gave up")
	newRig(t, modeltest.Responses, events(`{"type":"response.completed","response":{"status":"cancelled"}}`)).fail(model.Transient, "cancelled")
}

func TestAReplyWithoutEndIsBrokenOff(t *testing.T) {
	words := strings.Repeat("and so on, ", 400)
	for name, c := range map[string]struct {
		id    modeltest.Protocol
		event string
	}{
		"text":      {"openai/looping", delta(`{"content":"` + words + `"}`)},
		"reasoning": {"openai/looping", delta(`{"reasoning_content":"` + words + `"}`)},
		"arguments": {"openai/looping", piece(`"index":0,`, "", words)},
		"nothing":   {"anthropic/looping", `{"type":"news"}`},
		"responses": {"openai/responses/looping", `{"type":"response.output_text.delta","delta":"` + words + `"}`},
	} {
		t.Run(name, func(t *testing.T) {
			server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
				for err := error(nil); err == nil; {
					_, err = io.WriteString(w, "data: "+c.event+"\n\n")
				}
			}))
			defer server.Close()
			newRig(t, c.id).connect(connect.Options{Model: string(c.id), BaseURL: server.URL}).fail(model.Permanent, "max_output_tokens")
		})
	}
}

func TestUsageInOtherPlaces(t *testing.T) {
	const usage = `"usage":{"prompt_tokens":1000,"completion_tokens":50,"cached_tokens":900}`
	for _, last := range []string{
		`{"choices":[{"finish_reason":"stop"}],` + usage + `}`,
		`{"choices":[{"finish_reason":"stop",` + usage + `}],"usage":null}`,
		`{"choices":[{"finish_reason":"stop"}],"x_groq":{` + usage + `}}`,
	} {
		got := newRig(t, modeltest.Completions, events(delta(`{"content":"hi"}`), last)).step()
		equal(t, got.Usage, model.Usage{Fresh: 100, CacheRead: 900, Output: 50})
	}
}

func TestLittleCreditLowersTheOutputLimit(t *testing.T) {
	refusal := reply{Status: 402, Error: "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford 20000."}
	r := newRig(t, "openrouter/m", refusal, modeltest.Say("ok"), refusal).retrying()
	r.step()
	equal(t, r.last().Get("max_tokens").Int(), 15000)
	r.fail(model.Permanent, "more credits")
}

func TestOverflowInEachProvidersWords(t *testing.T) {
	for words, window := range map[string]int{
		"The input (9000 tokens) is longer than the model's context length (8192 tokens).":            8192,
		"prompt too long; exceeded max context length by 808 tokens":                                  0,
		"Invalid request: Your request exceeded model token limit: 8192 (requested: 9000)":            8192,
		"Range of input length should be [1, 8192]":                                                   8192,
		"Prompt contains 9000 tokens, too large for model with 8192 maximum context length":           8192,
		"Input length 9,000 exceeds the maximum allowed input length of 8,192 tokens.":                8192,
		"prompt token count of 9000 exceeds the limit of 8192":                                        8192,
		"Please reduce the length of the messages. Current length is 9000 while limit is 8192":        8192,
		"invalid params, context window exceeds limit":                                                0,
		"Prompt has 9,000 tokens, but the configured context size is 8,192 tokens":                    8192,
		"Input validation error: `inputs` tokens + `max_new_tokens` must be <= 8192. Given: too many": 0,
	} {
		equal(t, newRig(t, modeltest.Completions, reply{Status: 400, Error: words}).retrying().fail(model.Overflow).Window, window)
	}
	// No wait lets through a request that is larger than a whole minute's allowance.
	tooLarge := reply{Status: 413, Error: "Request too large on tokens per minute (TPM): Limit 8000, Requested 9000"}
	equal(t, newRig(t, "groq/m", tooLarge).fail(model.Overflow).Window, 8000)
}

func TestReasoningInTheTextIsNoPartOfTheAnswer(t *testing.T) {
	const quoted = "It ends with\n```\n</think>\n```"
	for text, want := range map[string][2]string{
		"<think>pondering</think>\n\nYes.": {"Yes.", "Yes."},
		"\n<think>\n</think>Yes, <think>.": {"Yes, <think>.", "Yes, <think>."},
		"pondering\n</think>\n\nYes.":      {"Yes.", "pondering\n</think>\n\nYes."},
		"<th":                              {"<th", "<th"},
		quoted:                             {quoted, quoted},
	} {
		var chunks []string
		for _, letter := range text {
			chunks = append(chunks, delta(fmt.Sprintf(`{"content":%q}`, string(letter))))
		}
		r, shown := newRig(t, "ollama/qwen3", events(append(chunks, stop)...), modeltest.Say("")), ""
		r.request.OnText = func(piece string) { shown += piece }
		answer := r.step().Message.Text
		equal(t, [2]string{answer, strings.TrimSpace(shown)}, want)
		r.step()
		equal(t, r.last().Get("messages.2.content").Str, text)
	}
}

func TestAGatewaysTokenIsABearerToken(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Say("ok"))
	variables := map[string]string{"ANTHROPIC_BASE_URL": server.URL, "ANTHROPIC_AUTH_TOKEN": "token", "ANTHROPIC_API_KEY": "for-anthropic"}
	endpoint, err := connect.Open(t.Context(), connect.Options{Getenv: func(name string) string { return variables[name] }})
	if err != nil {
		t.Fatal(err)
	}
	r := newRig(t, modeltest.Anthropic)
	r.server, r.client = server, endpoint.Client
	r.step()
	equal(t, r.last().Header.Get("Authorization"), "Bearer token")
	equal(t, r.last().Header.Get("X-Api-Key"), "")
}
