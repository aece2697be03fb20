package conformance

import (
	"context"
	"errors"
	"fmt"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
	"twa/internal/model/transport"
)

func TestAStreamWithoutItsEndIsRetried(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		cut := reply{HangUp: true}.And("edit", nil)
		r := newRig(t, p, cut, modeltest.Say("whole"), cut, cut, cut).retrying()
		got := r.step()
		equal(t, got.Message.Text+calls(got), "whole")
		r.fail(model.Transient, "closed before", "gave up after 3 attempts")
	})
}

func TestAFailedAttemptKeepsItsUsage(t *testing.T) {
	r := newRig(t, modeltest.Anthropic, reply{Text: "so", HangUp: true, Usage: &model.Usage{Fresh: 50, Output: 9}})
	got, err := r.client.Complete(t.Context(), r.request)
	equal(t, err != nil, true)
	equal(t, got, model.Reply{Usage: model.Usage{Fresh: 50, Output: 1}})
}

func TestAReplyThatBreaksOffIsBilledByEstimate(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		long := strings.Repeat("word", 100)
		r := newRig(t, p, reply{Text: long, HangUp: true}.And("edit", map[string]string{"old": long}), reply{Status: 500, Error: "down"})
		got, err := r.client.Complete(t.Context(), r.request)
		if err == nil || got.Usage.Input() == 0 || got.Usage.Output < 200 || !got.Usage.Estimated {
			t.Errorf("got %+v, %v", got.Usage, err)
		}
		got, _ = r.client.Complete(t.Context(), r.request)
		equal(t, got.Usage, model.Usage{})
	})
}

func TestAnErrorAfterStatus200(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p,
			reply{Text: "so far", Error: "Overloaded"},
			reply{Error: "prompt is too long: 9 tokens > 8 maximum"},
			events(`{"type":"error","error":{"code":402,"message":"Pay up"}}`),
			reply{Raw: `{"error":{"type":"invalid_request_error","message":"No such model"}}`},
			reply{Raw: "<html>Sign in</html>"},
		)
		r.fail(model.Transient, "Overloaded")
		r.fail(model.Overflow)
		r.fail(model.Permanent, "Pay up")
		r.fail(model.Permanent, "No such model")
		r.fail(model.Permanent, "not an event stream", "Sign in")
	})
}

func TestEachWaitHasItsOwnLimit(t *testing.T) {
	const short = 200 * time.Millisecond
	each(t, func(t *testing.T, p modeltest.Protocol) {
		limited := func(limits transport.Limits, scripted reply) *rig {
			return newRig(t, p, scripted).connect(connect.Options{Model: string(p), Limits: limits})
		}
		limited(transport.Limits{Silence: short}, reply{Text: "so", Stall: true}).fail(model.Transient, "went silent for 200ms")
		r := limited(transport.Limits{FirstByte: short}, reply{Delay: time.Hour})
		r.fail(model.Transient, "did not start within 200ms")
		for r.timesTold("Waiting for 127.0.0.1") == 0 { // it comes from a timer of its own
			time.Sleep(time.Millisecond)
		}
		limited(transport.Limits{Silence: short * 5}, reply{Text: "slow to start", Delay: short * 6}).step()
	})
}

func TestConnectingHasItsOwnLimit(t *testing.T) {
	mute := httptest.NewUnstartedServer(nil) // it listens, and never shakes hands
	defer mute.Close()
	options := connect.Options{
		Model: string(modeltest.Completions), BaseURL: "https://" + mute.Listener.Addr().String(),
		Limits: transport.Limits{Connect: 200 * time.Millisecond, FirstByte: time.Minute},
	}
	r := newRig(t, modeltest.Completions).connect(options)
	_, err := r.client.Complete(t.Context(), r.request)
	contains(t, fmt.Sprint(err), options.BaseURL, "timeout")
}

func TestCancellation(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p, reply{Text: "so", Stall: true}).retrying()
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		r.request.OnText = func(string) { cancel() }
		_, err := r.client.Complete(ctx, r.request)
		equal(t, errors.Is(err, context.Canceled), true)
	})
}

func TestRateLimits(t *testing.T) {
	after := func(name, value string) reply {
		return reply{Status: 429, Error: "Slow down", Headers: map[string]string{name: value}}
	}
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p, after("Retry-After-Ms", "5"), reply{Status: 529}, modeltest.Say("ok"),
			after("Retry-After", "172800"), reply{Status: 429, Error: "You exceeded your current quota."}).retrying()
		r.step()
		equal(t, r.timesTold("Retry "), 2)
		r.fail(model.Transient, "Slow down", "48h")
		r.fail(model.Permanent, "quota")
		equal(t, len(r.server.Requests()), 5)
	})
}

func TestErrorsNameTheURLButNoSecret(t *testing.T) {
	const key = "a-key-that-is-long"
	each(t, func(t *testing.T, p modeltest.Protocol) {
		elsewhere := modeltest.Serve(t)
		r := newRig(t, p, reply{Status: 401, Error: "Bad key " + key}, reply{Status: 307, Headers: map[string]string{"Location": elsewhere.URL + "/messages"}})
		r.connect(connect.Options{Model: string(p), APIKey: key, BaseURL: strings.Replace(r.server.URL, "//", "//me:hunter2@", 1)})
		failure := r.fail(model.Permanent, r.server.URL+"/", "HTTP 401", "Bad key", "AGENT_API_KEY")
		lacks(t, failure.Error(), key, "hunter2")
		r.fail(model.Permanent, "redirected to "+elsewhere.URL)

		gone := httptest.NewServer(nil)
		gone.Close()
		r.connect(connect.Options{Model: string(p), BaseURL: gone.URL}).fail(model.Permanent, "is the server running")
	})
}

func TestEmptyRepliesAreRetriedTwice(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		r := newRig(t, p, reply{Text: " \n"}, reply{Reasoning: "hm"}, modeltest.Say("ok"), reply{}, reply{}, reply{}).retrying()
		equal(t, r.step().Message.Text, "ok")
		if _, err := r.client.Complete(t.Context(), r.request); err == nil || len(r.server.Requests()) != 6 {
			t.Errorf("got %v after %d requests", err, len(r.server.Requests()))
		}
	})
}

func TestRejectedReasoningIsDroppedOnce(t *testing.T) {
	each(t, func(t *testing.T, p modeltest.Protocol) {
		rejection := reply{Status: 400, Error: "The encrypted content for item rs_1 could not be verified."}
		if p == modeltest.Anthropic {
			rejection.Error = "messages.1.content.0: this block is bound to a different conversation"
		}
		r := newRig(t, p, reply{Reasoning: "sealed"}.And("edit", nil), rejection, modeltest.Say("ok"), rejection, rejection).retrying()
		equal(t, r.step().DroppedReasoning, false)
		equal(t, r.step().DroppedReasoning, true)
		contains(t, r.server.Requests()[1].Body, "sealed")
		lacks(t, r.last().Body, "sealed", "item_0")
		equal(t, strings.Count(r.last().Body, "call_0_0"), 2)
		r.fail(model.BadReasoning)
	})
}

func TestARefusedParameterIsDroppedForGood(t *testing.T) {
	for _, id := range []modeltest.Protocol{modeltest.Anthropic, "openai/responses/new", modeltest.Completions} {
		refusal := reply{Status: 400, Error: "Unsupported value: 'temperature' does not support 0 with this model."}
		r := newRig(t, id, refusal, modeltest.Use("edit", nil), modeltest.Say("ok"), refusal).retrying()
		r.request.Params.Temperature = new(0.0)
		r.step()
		r.step()
		lacks(t, r.last().Body, "temperature")
		equal(t, r.timesTold("without temperature"), 1)
		r.fail(model.Permanent)
	}
}

func TestTheOutputLimitIsMended(t *testing.T) {
	for message, want := range map[string]string{
		"This model's maximum context length is 8192 tokens. However, you requested 9100 tokens (100 in the messages, 9000 in the completion).": `"max_tokens":8028`,
		"input length and `max_tokens` exceed context limit: 195000 + 9000 > 200000":                                                            `"max_tokens":4936`,
		"max_tokens is too large: 9000. This model supports at most 4096 completion tokens":                                                     `"max_tokens":4096`,
		"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.":                            `"max_completion_tokens":9000`,
	} {
		r := newRig(t, modeltest.Completions, reply{Status: 400, Error: message}, modeltest.Say("ok")).retrying()
		r.request.Params.MaxOutputTokens = 9000
		r.step()
		contains(t, r.last().Body, want)
	}
}

func TestOverflowIsLeftToTheCaller(t *testing.T) {
	for payload, want := range map[string][2]int{
		`{"error":{"message":"prompt is too long: 210000 tokens \u003e 200000 maximum"}}`:                                              {200000, 210000},
		`{"error":{"code":"context_length_exceeded","message":"Too much."}}`:                                                           {},
		`{"error":{"type":"exceed_context_size_error","message":"x","n_prompt_tokens":5000,"n_ctx":4096}}`:                             {4096, 5000},
		`[{"error":{"message":"The input token count (1200000) exceeds the maximum number of tokens allowed (1048575)."}}]`:            {1048575, 1200000},
		`{"error":"This model's maximum prompt length is 131072 but the request contains 140000 tokens."}`:                             {131072, 140000},
		`{"error":{"message":"Provider returned error","metadata":{"raw":"{\"message\":\"Your input EXCEEDS the context window\"}"}}}`: {},
	} {
		failure := newRig(t, modeltest.Completions, reply{Status: 400, Raw: payload}).retrying().fail(model.Overflow)
		equal(t, [2]int{failure.Window, failure.Prompt}, want)
	}
}

func TestErrorsThatLookLikeOthers(t *testing.T) {
	for _, c := range []struct {
		status  int
		message string
		kind    model.ErrorKind
	}{
		{500, "Jinja Exception: Conversation roles must alternate user/assistant", model.Permanent},
		{500, "System role not supported", model.Permanent},
		{500, "Internal error", model.Transient},
		{503, "Down for monthly maintenance", model.Transient},
		{429, "You exceeded your current quota. Please retry in 3.5s.", model.Transient},
		{429, "Rate limit reached: reduce the length of the messages, or wait", model.Transient},
		{400, "Your credit balance is too low", model.Permanent},
		{400, "Failed to call a function. See 'failed_generation' for more details.", model.Transient},
		{0, "ThrottlingException: Too many tokens, please wait before trying again.", model.Transient},
		{402, "This request requires more credits, or fewer max_tokens. You can only afford 300.", model.Permanent},
	} {
		newRig(t, modeltest.Completions, reply{Status: c.status, Error: c.message}).fail(c.kind, c.message)
	}
}

func TestSilentTruncationIsReportedOnce(t *testing.T) {
	truncated := reply{Text: "ok", Usage: &model.Usage{Fresh: 4096, Output: 1}}
	r := newRig(t, "ollama/qwen3", modeltest.Say("ok"), truncated, truncated).retrying()
	r.request.Messages[0].Text = strings.Repeat("word ", 16000)
	for _, want := range []int{0, 1, 1} {
		r.step()
		equal(t, r.timesTold("OLLAMA_CONTEXT_LENGTH"), want)
	}
}
