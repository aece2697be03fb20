package conformance

import (
	"fmt"
	"testing"

	"twa/internal/model"
	"twa/internal/model/modeltest"
)

func TestAnthropicBlocksGoBackInOrder(t *testing.T) {
	start := func(i int, block string) string {
		return fmt.Sprintf(`{"type":"content_block_start","index":%d,"content_block":%s}`, i, block)
	}
	r := newRig(t, modeltest.Anthropic, events(
		`{"type":"message_start","message":{"usage":{"input_tokens":5,"output_tokens":1}}}`,
		start(0, `{"type":"thinking","thinking":""}`),
		`{"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"s1"}}`,
		start(1, `{"type":"text","text":"First. "}`),
		`{"type":"news_of_the_future"}`,
		start(2, `{"type":"redacted_thinking","data":"opaque"}`),
		start(3, `{"type":"text","text":""}`),
		start(4, `{"type":"thinking","thinking":" a ","signature":"s2","new":1}`),
		start(5, `{"type":"tool_use","id":"t","name":"edit","input":{"path":"a"}}`),
		`{"type":"message_delta","delta":{},"usage":{"output_tokens":4}}`,
		`{"type":"message_delta","delta":{"stop_reason":"end_turn"},"usage":{"input_tokens":5,"output_tokens":9}}`,
	), modeltest.Say("ok"))
	equal(t, r.step().Usage, model.Usage{Fresh: 5, Output: 9})
	r.step()
	equal(t, r.last().Get("messages.1.content").Raw, `[{"type":"thinking","thinking":"","signature":"s1"},{"type":"text","text":"First. "},`+
		`{"type":"redacted_thinking","data":"opaque"},{"type":"thinking","thinking":" a ","signature":"s2","new":1},`+
		`{"type":"tool_use","id":"t","name":"edit","input":{"path":"a"}}]`)
}

func TestResponsesItemsGoBackWhole(t *testing.T) {
	const (
		reasoning = `{"id":"rs_1","type":"reasoning","summary":[],"encrypted_content":"whole"}`
		message   = `{"id":"m","type":"message","role":"assistant","phase":"commentary","content":[{"type":"output_text","text":"Hm."}]}`
		call      = `{"id":"fc","type":"function_call","call_id":"c","name":"edit","arguments":"{\"path\": \"a\"}"}`
		completed = `{"type":"response.completed","response":{"error":null,"output":[]}}`
	)
	done := func(item string) string { return `{"type":"response.output_item.done","item":` + item + `}` }
	r := newRig(t, modeltest.Responses,
		events(`{"type":"response.output_item.added","item":{"type":"reasoning","encrypted_content":"wh"}}`, done(reasoning), done(message), done(call), completed),
		events(done(`{"id":"rs_bare","type":"reasoning","summary":[]}`), done(call), completed),
		events(`{"type":"response.failed","response":{"instructions":"prompt is too long","error":{"code":"server_error","message":"Oops"}}}`))
	r.step()
	equal(t, r.step().Message.Calls[0].ID, "call00002") // "c" is taken
	r.fail(model.Transient, "Oops")
	contains(t, r.last().Body, reasoning+","+message+","+call)
	lacks(t, r.last().Body, "rs_bare")
}

func delta(fields string) string { return `{"error":null,"choices":[{"delta":` + fields + `}]}` }

func piece(head, name, arguments string) string {
	return delta(fmt.Sprintf(`{"tool_calls":[{%s"function":{"name":%q,"arguments":%q}}]}`, head, name, arguments))
}

const stop = `{"choices":[{"delta":{},"finish_reason":"stop"}]}`

func TestStreamedCallsAreAssembled(t *testing.T) {
	const two = `a({"n":1}) a({"n":2})`
	const finishWithCall = `{"choices":[{"delta":{"tool_calls":[{"function":{"name":"a","arguments":{"n":1}}}]},"finish_reason":"tool_calls"}]}`
	for name, c := range map[string]struct {
		chunks []string
		want   string
	}{
		"no index":        {[]string{piece(`"id":"x",`, "a", `{"n":1}`), piece(`"id":"y",`, "a", `{"n"`), piece("", "", ":2}")}, two},
		"no index, no id": {[]string{piece("", "a", `{"n":1}`), piece("", "a", `{"n":2}`)}, two},
		"shared index":    {[]string{piece(`"index":0,"id":"x",`, "a", `{"n":1}`), piece(`"index":0,"id":"y",`, "a", `{"n":2}`)}, two},
		"reused id":       {[]string{piece(`"index":0,"id":"x",`, "a", `{"n":1}`), piece(`"index":1,"id":"x",`, "a", `{"n":2}`)}, two},
		"both reused":     {[]string{piece(`"index":0,"id":"x",`, "a", `{"n":1}`), piece(`"index":0,"id":"x",`, "a", `{"n":2}`)}, two},
		"interleaved": {[]string{
			piece(`"index":0,"id":"x",`, "a", `{"n"`), piece(`"index":1,"id":"y",`, "a", `{"n"`),
			piece(`"index":0,`, "", ":1}"), piece(`"index":1,`, "", ":2}"),
		}, two},
		"head repeated":   {[]string{piece(`"index":0,"id":"x",`, "a", `{"n"`), piece(`"index":0,"id":"x",`, "a", ":1}")}, `a({"n":1})`},
		"id changes":      {[]string{piece(`"index":0,"id":"x",`, "a", `{"n"`), piece(`"index":0,"id":"y",`, "", ":1}")}, `a({"n":1})`},
		"finish repeated": {[]string{finishWithCall, finishWithCall}, `a({"n":1})`},
	} {
		t.Run(name, func(t *testing.T) {
			stream := events(append(c.chunks, stop, stop)...)
			r := newRig(t, modeltest.Completions, stream, stream)
			ids := map[string]bool{"": true}
			for range 2 {
				got := r.step()
				equal(t, calls(got), c.want)
				for _, call := range got.Message.Calls {
					equal(t, ids[call.ID], false)
					ids[call.ID] = true
				}
			}
		})
	}
}

func TestExtrasGoBackWhereTheyCameFrom(t *testing.T) {
	r := newRig(t, modeltest.Completions, events(
		delta(`{"reasoning_content":"Let me ","reasoning_details":[{"type":"reasoning.text","index":0,"text":"Let me ","format":"f"}]}`),
		delta(`{"reasoning_content":"see.","reasoning_details":[{"type":"reasoning.text","index":0,"text":"see.","signature":"s"}]}`),
		delta(`{"reasoning_content":null,"reasoning_details":[{"type":"reasoning.encrypted","index":0,"data":"d"}]}`),
		piece(`"id":"functions.a:0","extra_content":{"google":{"thought_signature":"g"}},`, "a", "{}"),
		piece(`"id":"y",`, "b", "{}"), stop,
	), modeltest.Say("ok"))
	r.step()
	r.step()
	equal(t, r.last().Get("messages.2").Raw, `{"content":null,"reasoning_content":"Let me see.","reasoning_details":[`+
		`{"format":"f","index":0,"signature":"s","text":"Let me see.","type":"reasoning.text"},{"data":"d","index":0,"type":"reasoning.encrypted"}],`+
		`"role":"assistant","tool_calls":[`+
		`{"extra_content":{"google":{"thought_signature":"g"}},"function":{"arguments":"{}","name":"a"},"id":"functions.a:0","type":"function"},`+
		`{"function":{"arguments":"{}","name":"b"},"id":"y","type":"function"}]}`)
	equal(t, r.last().Get("messages.3.tool_call_id").Str, "functions.a:0")
}

func TestUsageInEachDialect(t *testing.T) {
	for usage, want := range map[string]model.Usage{
		`{"prompt_tokens":100,"completion_tokens":10,"prompt_cache_hit_tokens":60,"prompt_cache_miss_tokens":40}`:                {Fresh: 40, CacheRead: 60, Output: 10},
		`{"prompt_tokens":100,"completion_tokens":10,"cache_read_input_tokens":60,"prompt_tokens_details":{"cached_tokens":60}}`: {Fresh: 40, CacheRead: 60, Output: 10},
		`{"prompt_tokens":4,"completion_tokens":10,"cache_read_input_tokens":60,"cache_creation_input_tokens":30}`:               {Fresh: 4, CacheRead: 60, CacheWrite: 30, Output: 10},
		`{"prompt_tokens":100,"completion_tokens":10,"total_tokens":150}`:                                                        {Fresh: 100, Output: 50},
		`{"prompt_tokens":100,"completion_tokens":10,"cost":0}`:                                                                  {Fresh: 100, Output: 10, ChargedUSD: new(0.0)},
	} {
		chunk := `{"choices":[],"usage":` + usage + `}`
		equal(t, newRig(t, modeltest.Completions, events(delta(`{"content":"hi"}`), chunk, stop, chunk, "[DONE]")).step().Usage, want)
	}
}

func TestChatServersThatStreamOddly(t *testing.T) {
	for _, raw := range []string{
		"{\n" + `"choices":[{"message":{"content":"hi"},"finish_reason":"stop"}]}`,
		": keep-alive\r\n\r\ndata:" + delta(`{"content":"hi"}`) + "\r\n\r\ndata: " + stop,
		events(delta(`{"content":[{"type":"text","text":"hi"}]}`), "[DONE]").Raw,
	} {
		equal(t, newRig(t, modeltest.Completions, reply{Raw: raw}).step().Message.Text, "hi")
	}
}
