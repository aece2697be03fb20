package proxy

import (
	"bufio"
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// reply reads the usage and the tool calls out of a response as it passes.
type reply struct {
	// hideUsage drops the chunk that the proxy asked for and the agent does not expect.
	hideUsage bool
	accepted  bool

	usage   model.Usage
	tools   []*toolUse
	open    map[int64]*toolUse // those whose arguments are streaming, by index
	written int                // bytes that the model wrote, in case the server counts none

	source  *bufio.Reader
	stream  bool
	pending []byte
	err     error
}

type toolUse struct{ id, name, arguments string }

func (r *reply) watch(response *http.Response) {
	r.accepted, r.source, r.open = true, bufio.NewReader(response.Body), map[int64]*toolUse{}
	if r.stream = strings.Contains(response.Header.Get("Content-Type"), "event-stream"); r.stream {
		response.ContentLength = -1
		response.Header.Del("Content-Length")
	}
	response.Body = struct {
		io.Reader
		io.Closer
	}{r, response.Body}
}

// Read passes on a stream line by line, and any other body whole.
func (r *reply) Read(p []byte) (int, error) {
	for len(r.pending) == 0 {
		switch {
		case r.err != nil:
			return 0, r.err
		case r.stream:
			r.pending, r.err = r.source.ReadBytes('\n')
			if data, ok := bytes.CutPrefix(r.pending, []byte("data:")); ok {
				chunk := gjson.ParseBytes(data)
				if r.take(chunk); r.hideUsage && chunk.Get("usage").IsObject() && chunk.Get("choices.#").Int() == 0 {
					r.pending = nil
				}
			}
		default:
			r.pending, r.err = io.ReadAll(r.source)
			r.err = cmp.Or(r.err, io.EOF)
			r.take(gjson.ParseBytes(r.pending))
		}
	}
	n := copy(p, r.pending)
	r.pending = r.pending[n:]
	return n, nil
}

// take reads a whole reply or one event. The protocols' shapes do not overlap.
func (r *reply) take(value gjson.Result) {
	switch kind := value.Get("type").Str; {
	case strings.HasPrefix(kind, "message"), strings.HasPrefix(kind, "content_block"):
		r.takeAnthropic(value)
	case strings.HasPrefix(kind, "response."):
		r.written += len(value.Get("delta").Str)
		r.takeUsage(value.Get("response.usage"))
		if kind == "response.output_item.done" {
			r.takeItem(value.Get("item"))
		}
	default:
		r.takeUsage(value.Get("usage"))
		for _, item := range value.Get("output").Array() {
			r.takeItem(item)
		}
		r.takeChoice(value.Get("choices.0.message"))
		r.takeChoice(value.Get("choices.0.delta"))
	}
}

func (r *reply) takeUsage(stated gjson.Result) {
	if usage := transport.OpenAIUsage(stated); !usage.Zero() {
		r.usage = usage // a running total
	}
}

func (r *reply) takeAnthropic(value gjson.Result) {
	for _, usage := range []gjson.Result{value.Get("message.usage"), value.Get("usage")} {
		for name, count := range map[string]*int{
			"input_tokens": &r.usage.Fresh, "output_tokens": &r.usage.Output,
			"cache_read_input_tokens": &r.usage.CacheRead, "cache_creation_input_tokens": &r.usage.CacheWrite,
		} {
			*count = cmp.Or(int(usage.Get(name).Int()), *count) // running totals
		}
	}
	index := value.Get("index").Int()
	for _, block := range append(value.Get("content").Array(), value.Get("content_block")) {
		if block.Get("type").Str == "tool_use" {
			r.open[index] = r.add(block.Get("id").Str, block.Get("name").Str, strings.TrimSuffix(block.Get("input").Raw, "{}"))
		}
	}
	arguments := value.Get("delta.partial_json").Str
	if use := r.open[index]; use != nil {
		use.arguments += arguments
	}
	r.written += len(arguments) + len(value.Get("delta.text").Str) + len(value.Get("delta.thinking").Str)
}

func (r *reply) takeItem(item gjson.Result) {
	if kind := item.Get("type").Str; strings.HasSuffix(kind, "_call") {
		r.add(item.Get("call_id").Str, cmp.Or(item.Get("name").Str, kind), cmp.Or(item.Get("arguments").Str, item.Get("action").Raw))
	}
}

func (r *reply) takeChoice(message gjson.Result) {
	r.written += len(message.Get("content").Str)
	for _, piece := range message.Get("tool_calls").Array() {
		index, id, name := piece.Get("index").Int(), piece.Get("id").Str, piece.Get("function.name").Str
		if use := r.open[index]; use == nil || name != "" && id != use.id {
			r.open[index] = r.add(id, name, "")
		}
		arguments := piece.Get("function.arguments").String()
		r.open[index].arguments += arguments
		r.written += len(arguments)
	}
}

func (r *reply) add(id, name, arguments string) *toolUse {
	use := &toolUse{id, name, arguments}
	r.tools = append(r.tools, use)
	return use
}

// finish returns the usage, with an estimate for what the server did not state.
func (r *reply) finish(requestBytes int) model.Usage {
	usage := r.usage
	if usage.Input() == 0 {
		usage.Fresh, usage.Estimated = requestBytes/model.BytesPerToken, true
	}
	if estimate := r.written / model.BytesPerToken; usage.Output <= 1 && estimate > usage.Output {
		usage.Output, usage.Estimated = estimate, true
	}
	return usage
}
