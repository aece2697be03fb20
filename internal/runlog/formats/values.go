package formats

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/runlog"
)

// This file reads the values that several formats take from the providers' APIs.

// first returns the first of the paths that has a value.
func first(v gjson.Result, paths ...string) gjson.Result {
	for _, path := range paths {
		if found := v.Get(path); found.Type != gjson.Null {
			return found
		}
	}
	return gjson.Result{}
}

func has(v gjson.Result, paths ...string) bool { return first(v, paths...).Exists() }

// into makes a visitor that stores a field's text.
func into(text *string) func(gjson.Result) {
	return func(v gjson.Result) { *text = cmp.Or(v.String(), *text) }
}

// textOf reads a message's content: a string, or a list of blocks.
func textOf(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	var parts []string
	for _, block := range content.Array() {
		switch text := block.Get("text"); {
		case block.Type == gjson.String:
			parts = append(parts, block.Str)
		case text.Exists():
			parts = append(parts, text.String())
		case strings.Contains(block.Get("type").Str, "image"):
			parts = append(parts, "[image]")
		}
	}
	return strings.Join(parts, "\n")
}

// timeOf reads ISO 8601, taken as UTC if it names no zone, or seconds since 1970.
func timeOf(v gjson.Result) time.Time {
	const year3000 = 32503680000
	if v.Num > 0 && v.Num < year3000 {
		return time.UnixMicro(int64(v.Num * 1e6)).UTC()
	}
	t, err := time.Parse(time.RFC3339, v.Str)
	if err != nil {
		t, _ = time.Parse("2006-01-02T15:04:05", v.Str)
	}
	return t
}

// count keeps a damaged figure from making a sum negative.
func count(v gjson.Result) int { return int(min(max(v.Int(), 0), 1<<40)) }

func costOf(v gjson.Result) *float64 {
	if v.Type != gjson.Number || v.Num < 0 || v.Num > math.MaxInt32 {
		return nil
	}
	return &v.Num
}

// usageOf reads usage in any API's spelling. Only Anthropic's input_tokens leaves the cached ones out.
func usageOf(v gjson.Result) model.Usage {
	input := count(first(v, "prompt_tokens", "input_tokens"))
	read := count(first(v, "cache_read_input_tokens", "prompt_tokens_details.cached_tokens", "cached_tokens",
		"cached_input_tokens", "input_tokens_details.cached_tokens", "cache_read_tokens"))
	written := count(first(v, "cache_creation_input_tokens", "extra.cache_creation_input_tokens",
		"prompt_tokens_details.cache_write_tokens", "cache_write_tokens"))
	if !has(v, "prompt_tokens") && has(v, "cache_read_input_tokens", "cache_creation_input_tokens") {
		input += read + written
	}
	usage := splitUsage(input, read, written, count(first(v, "completion_tokens", "output_tokens")))
	hour := first(v, "cache_creation.ephemeral_1h_input_tokens", "prompt_tokens_details.cache_creation_token_details.ephemeral_1h_input_tokens")
	usage.CacheWriteHour = min(count(hour), usage.CacheWrite)
	return usage
}

// splitUsage keeps the recorded size of the prompt, even if its cached parts add up to more.
func splitUsage(input, read, written, output int) model.Usage {
	read = min(read, input)
	written = min(written, input-read)
	return model.Usage{Fresh: input - read - written, CacheRead: read, CacheWrite: written, Output: output}
}

// chatReply takes the words and calls of a Chat Completions message into the latest reply.
func (t *thread) chatReply(message gjson.Result) {
	t.reply.say(textOf(message.Get("content")))
	for _, call := range message.Get("tool_calls").Array() {
		t.call(call.Get("id").Str, call.Get("function.name").Str, call.Get("function.arguments").String())
	}
}

// responseItem takes an output item of the Responses API into the latest reply.
func (t *thread) responseItem(item gjson.Result) {
	switch kind := item.Get("type").Str; {
	case kind == "message":
		t.reply.say(textOf(item.Get("content")))
	case strings.HasSuffix(kind, "_call") && has(item, "call_id"):
		name := cmp.Or(item.Get("name").Str, strings.TrimSuffix(kind, "_call"))
		t.call(item.Get("call_id").Str, name, first(item, "arguments", "input", "action").String())
	}
}

// object is the JSON of an object with one string in it.
func object(key, value string) string {
	data, _ := rawjson.Marshal(map[string]string{key: value}) // strings always encode
	return string(data)
}

// endOf translates an exit status. One that twa has no name for is kept as the reason of an error.
func endOf(status string) runlog.End {
	name := strings.ToLower(status)
	own := []runlog.Stop{
		"", runlog.Submitted, runlog.Answered, runlog.StepLimit, runlog.CostLimit, runlog.TimeLimit,
		runlog.Stuck, runlog.VerifyFailed, runlog.Interrupted, runlog.Errored,
	}
	switch {
	case slices.Contains(own, runlog.Stop(name)):
		return runlog.End{Stop: runlog.Stop(name)}
	case name == "unfinished":
		return runlog.End{}
	case strings.Contains(name, "cost"), strings.Contains(name, "budget"):
		return runlog.End{Stop: runlog.CostLimit, Reason: status}
	case name == "max_steps", name == "limitsexceeded", strings.Contains(name, "max_turns"), strings.Contains(name, "maximum iteration"):
		return runlog.End{Stop: runlog.StepLimit, Reason: status}
	case strings.Contains(name, "stuck"):
		return runlog.End{Stop: runlog.Stuck, Reason: status}
	default:
		return runlog.End{Stop: runlog.Errored, Reason: status}
	}
}
