package completions

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// reader assembles a reply from chunks.
type reader struct {
	server   *transport.Server
	exchange *transport.Exchange

	text    content
	calls   []*partialCall
	extras  fields
	usage   model.Usage
	reason  string
	refused bool
}

// native is what a server attached to a message and to each of its calls.
type native struct {
	Message object   `json:"message,omitempty"`
	Calls   []object `json:"calls,omitempty"`

	// Thought is reasoning that came at the start of the text, where it goes back.
	Thought string `json:"thought,omitempty"`
}

func (r *reader) take(chunk gjson.Result) error {
	// Groq has a place of its own for usage and errors, and Moonshot uses the choice.
	choice := chunk.Get("choices.0")
	if choice.Get("index").Int() > 0 { // litellm_extra_body may ask for several
		choice = gjson.Result{}
	}
	for _, place := range []gjson.Result{chunk.Get("x_groq"), choice, chunk} {
		if usage := place.Get("usage"); usage.IsObject() && !transport.OpenAIUsage(usage).Zero() {
			r.usage = transport.OpenAIUsage(usage) // a running total
		}
		if transport.Failed(place) {
			return r.exchange.Reported([]byte(place.Raw))
		}
	}
	r.exchange.Served(chunk.Get("service_tier").Str)
	delta := choice.Get("delta")
	if !delta.Exists() && r.text.Len() == 0 && len(r.calls) == 0 {
		delta = choice.Get("message") // from a server that does not stream
	}
	// A repeated finish chunk may repeat its content too.
	reason := choice.Get("finish_reason").Str
	if reason == "" || r.reason == "" {
		r.takeText(delta.Get("content"))
		r.exchange.Count(cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str, delta.Get("reasoning_text").Str,
			delta.Get("reasoning_details.0.text").Str))
		r.extras.merge(delta, "role", "content", "tool_calls", "function_call", "refusal", "annotations", "audio", "index",
			"token_ids", "channel")
	}
	for _, piece := range delta.Get("tool_calls").Array() {
		r.takeCall(piece, reason != "" && r.reason != "")
	}
	r.refused = r.refused || delta.Get("refusal").Str != ""
	if r.reason != "length" {
		r.reason = cmp.Or(reason, r.reason)
	}
	return nil
}

func (r *reader) takeText(content gjson.Result) {
	if content.IsArray() {
		content = content.Get(`#(type=="text")#.text`)
	}
	for _, part := range content.Array() {
		r.exchange.Count(part.Str)
		r.exchange.Show(r.text.add(part.Str))
	}
}

// reply returns what was read from a stream that ended with err.
func (r *reader) reply(err error) (model.Reply, error) {
	if r.reason != "" && errors.Is(err, transport.ErrUnfinished) { // some servers send no end marker
		err = nil
	}
	finish, failure := r.exchange.Finish(r.reason)
	if err = cmp.Or(err, failure); err != nil {
		return model.Reply{Usage: r.usage}, err
	}
	if r.refused {
		finish = model.Refused
	}
	r.exchange.Show(r.text.held())
	thought, answer := r.text.split()
	var calls []model.Call
	own := native{Message: r.extras.object(), Thought: thought}
	for _, call := range r.calls {
		calls = append(calls, model.NewCall(call.id, call.name, call.arguments.String()))
		own.Calls = append(own.Calls, call.extras.object())
	}
	if !slices.ContainsFunc(own.Calls, func(extras object) bool { return len(extras) > 0 }) {
		own.Calls = nil
	}
	reply := r.exchange.Reply(answer, calls, finish)
	reply.Usage = r.usage
	if len(own.Message) > 0 || thought != "" || len(calls) > 0 { // even if empty, it says that the ids are this server's own
		reply.Message.Native, err = r.server.Native(own)
	}
	return reply, err
}
