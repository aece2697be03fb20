package modeltest

import (
	"fmt"

	"twa/internal/model"
)

// Each function here renders a reply as the events of its content, and the
// events that end the stream.

func anthropicEvents(n int, reply Reply, usage model.Usage) (content, ending []object) {
	content = []object{{"type": "message_start", "message": object{
		"id": fmt.Sprint("msg_", n), "role": "assistant", "content": []object{},
		"usage": object{
			"input_tokens": usage.Fresh, "output_tokens": min(1, usage.Output),
			"cache_read_input_tokens": usage.CacheRead, "cache_creation_input_tokens": usage.CacheWrite,
		},
	}}}
	index := 0
	block := func(start object, deltaType, field, text string) {
		content = append(content, object{"type": "content_block_start", "index": index, "content_block": start})
		for _, part := range halves(text) {
			content = append(content, object{"type": "content_block_delta", "index": index, "delta": object{"type": deltaType, field: part}})
		}
		content = append(content, object{"type": "content_block_stop", "index": index})
		index++
	}
	if reply.Reasoning != "" {
		block(object{"type": "thinking", "thinking": "", "signature": ""}, "signature_delta", "signature", reply.Reasoning)
	}
	if reply.Text != "" {
		block(object{"type": "text", "text": ""}, "text_delta", "text", reply.Text)
	}
	for i, call := range reply.Calls {
		start := object{"type": "tool_use", "id": callID(n, i), "name": call.Name, "input": object{}}
		block(start, "input_json_delta", "partial_json", call.arguments())
	}
	return content, []object{
		{
			"type":  "message_delta",
			"delta": object{"stop_reason": reply.reason("end_turn", "tool_use", "max_tokens")},
			"usage": object{"output_tokens": usage.Output},
		},
		{"type": "message_stop"},
	}
}

func responsesEvents(n int, reply Reply, usage model.Usage) (content, ending []object) {
	content = []object{{"type": "response.created", "response": object{"id": fmt.Sprint("resp_", n)}}}
	items := []object{}
	done := func(item object) {
		item["id"] = fmt.Sprintf("item_%d_%d", n, len(items))
		content = append(content, object{"type": "response.output_item.done", "output_index": len(items), "item": item})
		items = append(items, item)
	}
	if reply.Reasoning != "" {
		done(object{"type": "reasoning", "summary": []object{}, "encrypted_content": reply.Reasoning})
	}
	if reply.Text != "" {
		for _, part := range halves(reply.Text) {
			content = append(content, object{"type": "response.output_text.delta", "output_index": len(items), "delta": part})
		}
		done(object{"type": "message", "role": "assistant", "content": []object{{"type": "output_text", "text": reply.Text}}})
	}
	for i, call := range reply.Calls {
		content = append(content, object{"type": "response.function_call_arguments.delta", "output_index": len(items), "delta": call.arguments()})
		done(object{"type": "function_call", "call_id": callID(n, i), "name": call.Name, "arguments": call.arguments()})
	}
	status := reply.reason("completed", "completed", "incomplete")
	response := object{"status": status, "output": items, "usage": openAIUsage("input_tokens", "output_tokens", usage)}
	if usage.Tier != "" {
		response["service_tier"] = usage.Tier
	}
	if reply.CutOff {
		response["incomplete_details"] = object{"reason": "max_output_tokens"}
	}
	return content, []object{{"type": "response." + status, "response": response}}
}

func completionsEvents(n int, reply Reply, usage model.Usage) (content, ending []object) {
	delta := func(fields object) {
		content = append(content, object{"choices": []object{{"index": 0, "delta": fields}}})
	}
	delta(object{"role": "assistant"})
	for _, part := range halves(reply.Reasoning) {
		delta(object{"reasoning_content": part})
	}
	for _, part := range halves(reply.Text) {
		delta(object{"content": part})
	}
	for i, call := range reply.Calls {
		delta(object{"tool_calls": []object{{"index": i, "id": callID(n, i), "type": "function", "function": object{"name": call.Name}}}})
		for _, part := range halves(call.arguments()) {
			delta(object{"tool_calls": []object{{"index": i, "function": object{"arguments": part}}}})
		}
	}
	return content, []object{
		{"choices": []object{{"index": 0, "delta": object{}, "finish_reason": reply.reason("stop", "tool_calls", "length")}}},
		{"choices": []object{}, "usage": openAIUsage("prompt_tokens", "completion_tokens", usage), "service_tier": usage.Tier},
	}
}

func openAIUsage(input, output string, usage model.Usage) object {
	return object{
		input:              usage.Input(),
		input + "_details": object{"cached_tokens": usage.CacheRead, "cache_write_tokens": usage.CacheWrite},
		output:             usage.Output,
	}
}

func (r Reply) reason(text, calls, cutOff string) string {
	switch {
	case r.CutOff:
		return cutOff
	case len(r.Calls) > 0:
		return calls
	}
	return text
}

// halves splits text in two, so that clients have to join deltas.
func halves(text string) []string {
	if text == "" {
		return nil
	}
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
