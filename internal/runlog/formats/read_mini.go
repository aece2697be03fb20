package formats

import (
	"cmp"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
)

// The earliest versions wrote a bare list of messages.
func isMini(head gjson.Result) bool {
	return has(head, "trajectory_format", "info.mini_version", "info.model_stats", "info.exit_status") ||
		head.IsArray() && head.Get("0.role").Str == "system"
}

// readMini reads mini-swe-agent 1, whose actions are fenced in the text, and 2,
// which may also call tools through Chat Completions or the Responses API.
func readMini(in *input, out *builder) error {
	message := func(m gjson.Result) { miniMessage(out, m) }
	return in.document(out, fields{
		"info": func(info gjson.Result) {
			statedInfo(out, info)
			out.start.Version, out.record.Patch = info.Get("mini_version").Str, info.Get("submission").Str
		},
		"instance_id": func(id gjson.Result) { out.start.TaskID, out.record.Benchmark = id.Str, sweBench },
		"messages[]":  message,
		"[]":          message,
	})
}

const sweBench = "SWE-bench"

func miniMessage(out *builder, m gjson.Result) {
	t, extra, role := out.main(), m.Get("extra"), m.Get("role").Str
	out.at(cmp.Or(timeOf(m.Get("timestamp")), timeOf(extra.Get("timestamp"))))
	text := textOf(first(m, "content", "output"))
	switch {
	case role == "system":
		t.system(text)
	case role == "assistant":
		miniBill(t.replying(""), extra.Get("response"), extra)
		if t.chatReply(m); !t.waiting() {
			fencedAction(t, extra.Get("actions").Array())
		}
	case m.Get("object").Str == "response":
		miniBill(t.replying(""), m, extra)
		for _, item := range m.Get("output").Array() {
			t.responseItem(item)
		}
	case role == "exit" || has(extra, "exit_status"):
		out.end = endOf(extra.Get("exit_status").Str)
		out.record.Patch = cmp.Or(out.record.Patch, extra.Get("submission").Str)
	case has(extra, "response.usage"): // a complaint that stands in for a reply that could not be parsed
		r := t.replying("")
		miniBill(r, extra.Get("response"), extra)
		r.spend.Failed = true
		t.note(text)
	case out.start.Task == "":
		t.user(text)
	default:
		failed := extra.Get("returncode").Int() != 0 ||
			strings.HasPrefix(text, "<returncode>") && !strings.HasPrefix(text, "<returncode>0<")
		// Version 2 gives this error to the command that submits, and to those after it.
		failed = failed && extra.Get("exception_info").Str != "action was not executed"
		t.answer(result{callID: first(m, "tool_call_id", "call_id").Str, text: text, failed: failed})
	}
}

func miniBill(r *reply, response, extra gjson.Result) {
	usage := response.Get("usage")
	r.spend.Model, r.spend.Usage = response.Get("model").Str, usageOf(usage)
	r.spend.CostUSD = cmp.Or(costOf(extra.Get("cost")), costOf(usage.Get("cost")))
}

var actionFence = lazy.Regexp("(?s)```(?:bash|mswea_bash_command)\\s*\n(.*?)\n```")

// fencedAction moves a reply's command out of its text and into a call. Version 1
// lists no actions, and runs nothing unless there is exactly one fence.
func fencedAction(t *thread, listed []gjson.Result) {
	text := t.reply.text
	if found := actionFence().FindAllStringSubmatchIndex(text, 2); len(found) == 1 {
		at := found[0]
		t.reply.text = joinParagraphs(strings.TrimSpace(text[:at[0]]), strings.TrimSpace(text[at[1]:]))
		t.call("", "bash", object("command", strings.TrimSpace(text[at[2]:at[3]])))
		return
	}
	for _, action := range listed {
		t.call("", "bash", object("command", action.Get("command").Str))
	}
}
