package anthropic

import (
	"cmp"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// reader assembles a reply from events.
type reader struct {
	server   *transport.Server
	exchange *transport.Exchange

	blocks []*partialBlock
	usage  model.Usage
	stop   string
}

type partialBlock struct {
	index     int64
	start     gjson.Result
	text      strings.Builder // or thinking, or arguments
	signature strings.Builder
}

func (b *partialBlock) kind() string { return b.start.Get("type").Str }

func (r *reader) take(event gjson.Result) error {
	switch index := event.Get("index").Int(); event.Get("type").Str {
	case "message_start":
		r.count(event.Get("message.usage"))
	case "content_block_start":
		start := event.Get("content_block")
		r.blocks = append(r.blocks, &partialBlock{index: index, start: start})
		r.extend(index, start)
	case "content_block_delta":
		r.extend(index, event.Get("delta"))
	case "message_delta":
		r.count(event.Get("usage"))
		r.stop = cmp.Or(event.Get("delta.stop_reason").Str, r.stop)
	case "message_stop":
		return transport.ErrComplete
	}
	return nil
}

// takeWhole reads a message that was not streamed.
func (r *reader) takeWhole(message gjson.Result) {
	r.count(message.Get("usage"))
	r.stop = message.Get("stop_reason").Str
	blocks := message.Get("content").Array()
	for i, block := range blocks {
		// The arguments of a call that was cut off come as valid JSON, less what was not written.
		if i == len(blocks)-1 && block.Get("type").Str == "tool_use" && r.stop != "tool_use" && r.stop != "end_turn" {
			emptied, _ := sjson.SetRaw(block.Raw, "input", "{}") // fails only on a malformed path
			block = gjson.Parse(emptied)
		}
		r.blocks = append(r.blocks, &partialBlock{index: int64(i), start: block})
		r.extend(int64(i), block)
	}
}

// count takes running totals, which replace the earlier ones.
func (r *reader) count(usage gjson.Result) {
	tokens := func(name string) int { return max(0, int(usage.Get(name).Int())) }
	r.exchange.Served(usage.Get("service_tier").Str)
	r.usage = model.Usage{
		Fresh:          cmp.Or(tokens("input_tokens"), r.usage.Fresh),
		CacheRead:      cmp.Or(tokens("cache_read_input_tokens"), r.usage.CacheRead),
		CacheWrite:     cmp.Or(tokens("cache_creation_input_tokens"), r.usage.CacheWrite),
		Output:         cmp.Or(tokens("output_tokens"), r.usage.Output),
		CacheWriteHour: cmp.Or(tokens("cache_creation.ephemeral_1h_input_tokens"), r.usage.CacheWriteHour),
		ChargedUSD:     cmp.Or(transport.Charge(usage), r.usage.ChargedUSD),
	}
}

func (r *reader) extend(index int64, piece gjson.Result) {
	text, unshown := piece.Get("text").Str, piece.Get("thinking").Str+piece.Get("partial_json").Str
	for _, b := range slices.Backward(r.blocks) {
		if b.index == index {
			b.text.WriteString(text + unshown)
			b.signature.WriteString(piece.Get("signature").Str)
			r.exchange.Count(text + unshown)
			r.exchange.Show(text)
			return
		}
	}
}

// reply returns what was read from a stream that ended with err. The stop reason
// is what makes it whole.
func (r *reader) reply(err error) (model.Reply, error) {
	if errors.Is(err, transport.ErrUnfinished) {
		err = nil
	}
	if err != nil || r.stop == "" {
		return model.Reply{Usage: r.usage}, cmp.Or(err, transport.ErrUnfinished)
	}
	finish, err := r.exchange.Finish(r.stop)
	if err != nil {
		return model.Reply{Usage: r.usage}, err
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
	reply := r.exchange.Reply(strings.Join(texts, "\n"), calls, finish)
	reply.Usage = r.usage
	if len(r.blocks) > len(texts)+len(calls) { // otherwise Text and Calls say it all
		reply.Message.Native, err = r.native(reply.Message.Calls)
	}
	return reply, err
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
