package completions

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// reader assembles a reply from chunks.
type reader struct {
	server   *transport.Server
	exchange *transport.Exchange

	text    strings.Builder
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
}

func (r *reader) take(chunk gjson.Result) error {
	if usage := transport.OpenAIUsage(chunk.Get("usage")); !usage.Zero() {
		r.usage = usage // a running total
	}
	choice := chunk.Get("choices.0")
	if transport.Failed(choice) {
		return r.exchange.Reported([]byte(choice.Raw))
	}
	delta := choice.Get("delta")
	if !delta.Exists() && r.text.Len() == 0 && len(r.calls) == 0 {
		delta = choice.Get("message") // from a server that does not stream
	}
	// A repeated finish chunk may repeat its content too.
	reason := choice.Get("finish_reason").Str
	if reason == "" || r.reason == "" {
		r.takeText(delta.Get("content"))
		r.exchange.Count(cmp.Or(delta.Get("reasoning_content").Str, delta.Get("reasoning").Str))
		r.extras.merge(delta, "role", "content", "tool_calls", "function_call", "refusal", "annotations", "audio", "index", "token_ids")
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
		r.text.WriteString(part.Str)
		r.exchange.Stream(part.Str)
	}
}

// reply returns what was read from a stream that ended with err.
func (r *reader) reply(err error) (model.Reply, error) {
	switch {
	case err != nil && !errors.Is(err, transport.ErrUnfinished):
	case r.reason == "error", r.reason == "insufficient_system_resource":
		err = errors.New("the server gave up on the reply: " + r.reason)
	case r.reason != "": // some servers send no end marker
		err = nil
	}
	if err != nil {
		return model.Reply{Usage: r.usage}, err
	}
	var calls []model.Call
	own := native{Message: r.extras.object()}
	for _, call := range r.calls {
		calls = append(calls, model.NewCall(call.id, call.name, call.arguments.String()))
		own.Calls = append(own.Calls, call.extras.object())
	}
	if !slices.ContainsFunc(own.Calls, func(extras object) bool { return len(extras) > 0 }) {
		own.Calls = nil
	}
	reply := r.exchange.Reply(r.text.String(), calls, r.finish())
	reply.Usage = r.usage
	if len(own.Message) > 0 || len(calls) > 0 { // even if empty, it says that the ids are this server's own
		reply.Message.Native, err = r.server.Native(own)
	}
	return reply, err
}

func (r *reader) finish() model.Finish {
	switch {
	case r.refused, r.reason == "content_filter":
		return model.Refused
	case r.reason == "length", r.reason == "model_length":
		return model.CutOff
	}
	return model.Finished
}
