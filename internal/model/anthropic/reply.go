package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// reader assembles a reply. The SDK's accumulator will not do: it turns
// half-received arguments into {}, which would then run.
type reader struct {
	server   *transport.Server
	exchange *transport.Exchange

	blocks []*partialBlock
	usage  model.Usage
	stop   sdk.StopReason
}

type partialBlock struct {
	index     int64
	start     gjson.Result
	text      strings.Builder // or thinking, or arguments
	signature strings.Builder
}

func (b *partialBlock) kind() string { return b.start.Get("type").Str }

// take reads one event, and reports whether more are due.
func (r *reader) take(event sdk.MessageStreamEventUnion) bool {
	switch event.Type {
	case "message_start":
		usage := event.Message.Usage
		r.count(usage.InputTokens, usage.CacheReadInputTokens, usage.CacheCreationInputTokens, usage.OutputTokens)
	case "content_block_start":
		start := gjson.Parse(event.ContentBlock.RawJSON())
		r.blocks = append(r.blocks, &partialBlock{index: event.Index, start: start})
		r.extend(event.Index, sdk.MessageStreamEventUnionDelta{
			Text: start.Get("text").Str, Thinking: start.Get("thinking").Str, Signature: start.Get("signature").Str,
		})
	case "content_block_delta":
		r.extend(event.Index, event.Delta)
	case "message_delta":
		usage := event.Usage
		r.count(usage.InputTokens, usage.CacheReadInputTokens, usage.CacheCreationInputTokens, usage.OutputTokens)
		r.stop = cmp.Or(event.Delta.StopReason, r.stop)
	}
	return event.Type != "message_stop"
}

// count takes running totals, which replace the earlier ones.
func (r *reader) count(fresh, read, written, output int64) {
	r.usage = model.Usage{
		Fresh:      cmp.Or(int(fresh), r.usage.Fresh),
		CacheRead:  cmp.Or(int(read), r.usage.CacheRead),
		CacheWrite: cmp.Or(int(written), r.usage.CacheWrite),
		Output:     cmp.Or(int(output), r.usage.Output),
	}
}

func (r *reader) extend(index int64, delta sdk.MessageStreamEventUnionDelta) {
	for _, b := range slices.Backward(r.blocks) {
		if b.index == index {
			b.text.WriteString(delta.Text + delta.Thinking + delta.PartialJSON)
			b.signature.WriteString(delta.Signature)
			r.exchange.Count(delta.Thinking + delta.PartialJSON)
			r.exchange.Stream(delta.Text)
			return
		}
	}
}

// reply returns what was read from a stream that ended with err.
func (r *reader) reply(err error) (model.Reply, error) {
	if err != nil || r.stop == "" {
		return model.Reply{Usage: r.usage}, cmp.Or(err, transport.ErrUnfinished)
	}
	var texts []string
	var calls []model.Call
	for _, b := range r.blocks {
		switch text := b.text.String(); b.kind() {
		case "text":
			texts = append(texts, text)
		case "tool_use":
			calls = append(calls, model.NewCall(b.start.Get("id").Str, b.start.Get("name").Str, cmp.Or(text, b.start.Get("input").Raw)))
		}
	}
	reply := r.exchange.Reply(strings.Join(texts, "\n"), calls, r.finish())
	reply.Usage = r.usage
	if len(r.blocks) > len(texts)+len(calls) { // otherwise Text and Calls say it all
		reply.Message.Native, err = r.native(reply.Message.Calls)
	}
	return reply, err
}

func (r *reader) finish() model.Finish {
	switch r.stop {
	case "max_tokens", "model_context_window_exceeded":
		return model.CutOff
	case "refusal":
		return model.Refused
	}
	return model.Finished
}

// native keeps the blocks in their order, less blank text, which the API refuses.
func (r *reader) native(calls []model.Call) (*model.Native, error) {
	var blocks []any
	for _, b := range r.blocks {
		switch text := b.text.String(); b.kind() {
		case "text":
			if strings.TrimSpace(text) != "" {
				blocks = append(blocks, block{Type: "text", Text: text})
			}
		case "tool_use":
			blocks, calls = append(blocks, toolUse(calls[0])), calls[1:]
		case "thinking":
			raw, _ := sjson.Set(b.start.Raw, "thinking", text) // fails only on a malformed path
			raw, _ = sjson.Set(raw, "signature", b.signature.String())
			blocks = append(blocks, json.RawMessage(raw))
		default:
			blocks = append(blocks, json.RawMessage(b.start.Raw))
		}
	}
	return r.server.Native(blocks)
}
