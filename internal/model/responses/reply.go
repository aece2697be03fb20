package responses

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// reader assembles a reply from completed items, which it keeps as raw JSON.
type reader struct {
	server   *transport.Server
	exchange *transport.Exchange
	items    []gjson.Result
	end      gjson.Result // the last event
}

func (r *reader) take(event gjson.Result) error {
	switch kind := event.Get("type").Str; {
	case kind == "response.output_text.delta":
		r.exchange.Show(event.Get("delta").Str)
		fallthrough
	case strings.HasSuffix(kind, ".delta"):
		r.exchange.Count(event.Get("delta").Str)
	case kind == "response.output_item.done":
		r.items = append(r.items, event.Get("item"))
	case kind == "response.failed":
		r.end = event
		// The rest of the response echoes the prompt, which must not be read as the error.
		return r.exchange.Reported([]byte(event.Get("response.{error}").Raw))
	case kind == "response.completed", kind == "response.incomplete":
		r.end = event
		return transport.ErrComplete
	}
	return nil
}

// reply returns what was read from a stream that ended with err.
func (r *reader) reply(err error) (model.Reply, error) {
	response := r.end.Get("response")
	r.exchange.Served(response.Get("service_tier").Str)
	usage := transport.OpenAIUsage(response.Get("usage"))
	if err != nil || !r.end.Exists() {
		return model.Reply{Usage: usage}, cmp.Or(err, transport.ErrUnfinished)
	}
	// An item that was cut off may appear only here.
	if output := response.Get("output").Array(); len(output) > len(r.items) {
		r.items = append(r.items, output[len(r.items):]...)
	}
	finish, err := r.exchange.Finish(r.reason())
	if err != nil {
		return model.Reply{Usage: usage}, err
	}
	var texts []string
	var calls []model.Call
	for _, item := range r.items {
		switch item.Get("type").Str {
		case "message":
			texts = append(texts, text(item))
			if item.Get(`content.#(type=="refusal")`).Exists() {
				finish = model.Refused
			}
		case "function_call":
			calls = append(calls, model.NewCall(item.Get("call_id").Str, item.Get("name").Str, item.Get("arguments").String()))
		}
	}
	reply := r.exchange.Reply(strings.Join(texts, "\n"), calls, finish)
	reply.Usage = usage
	reply.Message.Native, err = r.native(reply.Message.Calls)
	return reply, err
}

func (r *reader) reason() string {
	status := r.end.Get("response.status").Str
	if r.end.Get("type").Str == "response.incomplete" || status == "incomplete" {
		return cmp.Or(r.end.Get("response.incomplete_details.reason").Str, "max_output_tokens")
	}
	return status
}

func text(message gjson.Result) string {
	var text strings.Builder
	for _, part := range message.Get("content.#.text").Array() {
		text.WriteString(part.Str)
	}
	return text.String()
}

// native keeps the items whole, but for the ids and arguments that had to be
// replaced. Reasoning that is only an id cannot be replayed, nor can the items
// that are tied to it; such a reply is rebuilt from its text and calls.
func (r *reader) native(calls []model.Call) (*model.Native, error) {
	items := r.items
	for len(items) > 0 && isReasoning(items[len(items)-1]) { // the API refuses reasoning that led to nothing
		items = items[:len(items)-1]
	}
	if len(items) == 0 || slices.ContainsFunc(items, isBareReasoning) {
		return nil, nil
	}
	var kept []json.RawMessage
	for _, item := range items {
		raw := item.Raw
		if item.Get("type").Str == "function_call" {
			call := calls[0]
			calls = calls[1:]
			raw, _ = sjson.Set(raw, "call_id", call.ID) // fails only on a malformed path
			if !gjson.Valid(item.Get("arguments").Str) || call.Broken != "" {
				raw, _ = sjson.Set(raw, "arguments", string(call.Args))
			}
		}
		kept = append(kept, json.RawMessage(raw))
	}
	return r.server.Native(kept)
}

func isReasoning(item gjson.Result) bool { return item.Get("type").Str == "reasoning" }

func isBareReasoning(item gjson.Result) bool {
	return isReasoning(item) && item.Get("encrypted_content").Str == "" && item.Get("content.#").Int() == 0
}
