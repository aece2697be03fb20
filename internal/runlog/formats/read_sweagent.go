package formats

import (
	"strings"

	"github.com/tidwall/gjson"
)

func isSWEAgent(head gjson.Result) bool {
	return head.Get("trajectory").IsArray() || has(head, "history.0.role")
}

// readSWEAgent reads a .traj file, which records usage for the whole run alone.
func readSWEAgent(in *input, out *builder) error {
	return in.document(out, fields{
		"trajectory[]": nil, // the history says the same, as the model saw it
		"history[]":    func(m gjson.Result) { sweAgentMessage(out.main(), m) },
		"info": func(info gjson.Result) {
			statedInfo(out, info)
			out.start.Version, out.record.Patch = info.Get("swe_agent_version").Str, info.Get("submission").Str
			stats := info.Get("model_stats")
			out.totals.usage = splitUsage(count(stats.Get("tokens_sent")), 0, 0, count(stats.Get("tokens_received")))
		},
		"replay_config": func(config gjson.Result) { // an object, or one inside a string
			into(&out.start.Model)(gjson.Get(config.String(), "agent.model.name"))
		},
	})
}

func sweAgentMessage(t *thread, m gjson.Result) {
	text := textOf(m.Get("content"))
	switch role := m.Get("role").Str; {
	case role == "system":
		t.system(text)
	case m.Get("is_demo").Bool():
		t.note(text)
	case role == "assistant":
		r := t.replying("")
		t.chatReply(m)
		if action := strings.TrimSpace(m.Get("action").Str); action != "" && !t.waiting() {
			r.text = strings.TrimSpace(m.Get("thought").Str)
			t.call("", "bash", object("command", action))
		}
	case t.out.start.Task == "":
		t.user(text)
	default:
		t.answer(result{callID: m.Get("tool_call_ids.0").Str, text: text})
	}
}
