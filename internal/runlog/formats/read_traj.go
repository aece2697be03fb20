package formats

import (
	"cmp"
	"encoding/json"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/runlog"
)

func isTrajectory(head gjson.Result) bool {
	return has(head, "info.run_id", "info.model_stats.total_input_tokens")
}

// readTrajectory reads token-wise-agent's .traj.json, and the keys that twa adds to it.
func readTrajectory(in *input, out *builder) error {
	return in.document(out, fields{
		"info":       func(info gjson.Result) { trajectoryInfo(out, info) },
		"messages[]": func(m gjson.Result) { trajectoryMessage(out, m) },
	})
}

func trajectoryInfo(out *builder, info gjson.Result) {
	statedInfo(out, info)
	out.start.RunID, out.start.TaskID = info.Get("run_id").Str, info.Get("task_id").Str
	out.end.Answer, out.end.Reason = info.Get("submission").Str, cmp.Or(info.Get("error").Str, out.end.Reason)
	out.at(timeOf(info.Get("started_at")))

	stats := info.Get("model_stats")
	out.totals.ended = timeOf(info.Get("finished_at"))
	out.totals.usage = splitUsage(count(stats.Get("total_input_tokens")), count(stats.Get("cache_read_tokens")),
		count(stats.Get("cache_write_tokens")), count(stats.Get("total_output_tokens")))
	if has(info, "verdict") {
		out.start.Agent = cmp.Or(info.Get("agent").Str, string(Log)) // twa wrote the file
	}
	var verification runlog.Verification
	if v := info.Get("verification"); v.IsObject() && json.Unmarshal([]byte(v.Raw), &verification) == nil {
		out.record.Verification = &verification
	}
}

// statedInfo reads what the formats that descend from SWE-agent's have in common.
func statedInfo(out *builder, info gjson.Result) {
	out.main()
	out.start.Model = cmp.Or(info.Get("config.model.model_name").Str, out.start.Model)
	out.start.Workspace = info.Get("config.environment.cwd").Str
	out.end = endOf(info.Get("exit_status").Str)
	out.totals.calls, out.totals.cost = count(info.Get("model_stats.api_calls")), costOf(info.Get("model_stats.instance_cost"))
}

func trajectoryMessage(out *builder, m gjson.Result) {
	out.at(timeOf(m.Get("timestamp")))
	t, text := out.thread(m.Get("conversation").Str), textOf(m.Get("content"))
	switch role := m.Get("role").Str; {
	case has(m, "compaction"):
		t.compacted()
		t.note(text)
	case role == "system":
		t.system(text)
	case role == string(model.Assistant):
		r, usage := t.replying(""), m.Get("usage")
		r.spend.Usage, r.spend.CostUSD = usageOf(usage), costOf(usage.Get("cost"))
		r.spend.Usage.Estimated = usage.Get("usage_estimated").Bool()
		t.chatReply(m)
	case role == string(model.ToolResult):
		t.answer(result{callID: m.Get("tool_call_id").Str, text: text, failed: m.Get("is_error").Bool()})
	case out.start.Task == "":
		t.user(text)
	default:
		t.note(text)
	}
}
