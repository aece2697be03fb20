package transport

import (
	"strings"

	"twa/internal/model"
)

// Finish reads the reason for which a server ended a reply, in any protocol. A
// reason that is not known to be harmless is a failure: half a sentence must
// not pass for an answer.
func (e *Exchange) Finish(reason string) (model.Finish, error) {
	name, _, _ := strings.Cut(strings.ToLower(reason), ":") // Gemini adds a detail
	switch name {
	case "", "null", "none", "stop", "stop_sequence", "end", "end_turn", "eos", "eos_token", "complete", "completed", "finished",
		"tool_call", "tool_calls", "tool_use", "function_call":
		return model.Finished, nil
	case "model_context_window_exceeded":
		if e.generated == 0 {
			return "", e.fail(model.Overflow, 0, reason)
		}
		return model.CutOff, nil
	case "length", "model_length", "max_tokens", "max_output_tokens", "pause_turn", "continuation":
		return model.CutOff, nil
	case "refusal", "content_filter", "content_filtered", "guardrail_intervened", "sensitive", "safety", "recitation",
		"blocklist", "prohibited_content", "spii":
		return model.Refused, nil
	}
	return "", e.fail(model.Transient, 0, "the server gave up on the reply: "+reason)
}
