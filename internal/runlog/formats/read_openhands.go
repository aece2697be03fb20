package formats

import (
	"cmp"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"twa/internal/runlog"
)

func isOpenHands(head gjson.Result) bool {
	return has(head, "history.0.source", "metadata.agent_class") ||
		has(head, "instance_id") && has(head, "test_result") ||
		head.IsArray() && has(head, "0.source") && has(head, "0.action", "0.observation")
}

// readOpenHands reads one line of an evaluation's output, or a saved list of events.
func readOpenHands(in *input, out *builder) error {
	o := openHands{thread: out.main()}
	return in.document(out, fields{
		"instance_id": into(&out.start.TaskID),
		"metadata": func(metadata gjson.Result) {
			out.start.Model = cmp.Or(first(metadata, "llm_config.model", "llm.model").Str, out.start.Model)
			o.longest = count(metadata.Get("llm_config.max_message_chars"))
			out.record.Benchmark = metadata.Get("dataset").Str
		},
		"test_result": func(v gjson.Result) { out.record.Patch = v.Get("git_patch").Str },
		"report": func(report gjson.Result) {
			if resolved := report.Get("resolved"); resolved.IsBool() {
				out.record.Resolved = new(resolved.Bool())
			}
		},
		"error": func(v gjson.Result) {
			if v.Str != "" {
				out.end = endOf(v.Str)
			}
		},
		"history[]":                    o.event,
		"[]":                           o.event,
		"metrics.accumulated_cost":     func(v gjson.Result) { out.totals.cost = costOf(v) },
		"metrics.costs[]":              nil,
		"metrics.response_latencies[]": nil,
		"metrics.token_usages[]": func(v gjson.Result) {
			out.totals.calls++
			out.totals.usage = out.totals.usage.Plus(usageOf(v))
		},
	})
}

type openHands struct {
	*thread
	longest int     // characters of a result that the model was shown; 0 for all
	spent   float64 // so far: each action states the running total
}

func (o *openHands) event(e gjson.Result) {
	o.out.at(timeOf(e.Get("timestamp")))
	action, metadata := e.Get("action").Str, e.Get("tool_call_metadata")
	switch observation := e.Get("observation").Str; {
	case has(e, "kind"):
		o.sdkEvent(e)
	case action == "system":
		o.system(e.Get("args.content").Str)
	case action == "condensation":
		o.compacted()
	case action == "message" && e.Get("source").Str == "user":
		o.user(e.Get("args.content").Str)
	case action != "" && e.Get("source").Str == "agent":
		o.action(action, e, metadata.Get("model_response"))
	case observation != "" && (metadata.IsObject() || o.waiting() && has(e, "cause")):
		failed := observation == "error" || first(e, "extras.metadata.exit_code", "extras.exit_code").Int() != 0
		o.answer(result{metadata.Get("tool_call_id").Str, o.shown(e.Get("content").Str), failed, e.Get("extras.diff").Str})
	}
}

// shown cuts a result as OpenHands did, which logs all of it and sends its two ends.
func (o *openHands) shown(text string) string {
	if o.longest == 0 || utf8.RuneCountInString(text) <= o.longest {
		return text
	}
	characters, half := []rune(text), o.longest/2
	return string(characters[:half]) + "\n[…]\n" + string(characters[len(characters)-half:])
}

// action takes in a reply, which is repeated with each of its calls.
func (o *openHands) action(name string, e, response gjson.Result) {
	if name == "finish" {
		o.out.end = runlog.End{Stop: runlog.Submitted, Answer: first(e, "args.final_thought", "message").Str}
	}
	id := response.Get("id").Str
	if o.continues(id) {
		return
	}
	r := o.replying(id)
	if total := costOf(e.Get("llm_metrics.accumulated_cost")); total != nil && *total > o.spent {
		r.spend.CostUSD, o.spent = new(*total-o.spent), *total
	}
	switch {
	case response.IsObject():
		r.spend.Model, r.spend.Usage = response.Get("model").Str, usageOf(response.Get("usage"))
		o.chatReply(response.Get("choices.0.message"))
	case name == "message":
		r.spend.Usage = usageOf(e.Get("llm_metrics.token_usages|@reverse|0"))
		r.say(e.Get("args.content").Str)
	default:
		r.say(e.Get("args.thought").Str)
		o.call("", name, e.Get("args").Raw)
	}
}

// sdkEvent reads an event of the OpenHands SDK, whose usage is in the run's metrics alone.
func (o *openHands) sdkEvent(e gjson.Result) {
	switch e.Get("kind").Str {
	case "SystemPromptEvent":
		o.system(textOf(e.Get("system_prompt")))
	case "MessageEvent":
		if text := textOf(e.Get("llm_message.content")); e.Get("source").Str == "agent" {
			o.replying(e.Get("llm_response_id").Str).say(text)
		} else {
			o.user(text)
		}
	case "ActionEvent":
		o.replying(e.Get("llm_response_id").Str).say(textOf(e.Get("thought")))
		name := e.Get("tool_name").Str
		o.call(e.Get("tool_call_id").Str, name, first(e, "tool_call.arguments", "tool_call.function.arguments").String())
		if name == "finish" {
			o.out.end = runlog.End{Stop: runlog.Submitted, Answer: e.Get("action.message").Str}
		}
	case "ObservationEvent", "AgentErrorEvent":
		failed := has(e, "error") || e.Get("observation.is_error").Bool() || e.Get("observation.exit_code").Int() != 0
		text := textOf(first(e, "observation.content", "observation.output", "error"))
		o.answer(result{callID: e.Get("tool_call_id").Str, text: text, failed: failed})
	case "Condensation":
		o.compacted()
	}
}
