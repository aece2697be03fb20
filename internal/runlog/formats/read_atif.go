package formats

import (
	"cmp"
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/runlog"
)

func isATIF(head gjson.Result) bool {
	return strings.HasPrefix(head.Get("schema_version").Str, "ATIF")
}

// readATIF reads Harbor's Agent Trajectory Interchange Format.
func readATIF(in *input, out *builder) error {
	return in.document(out, fields{
		"session_id": into(&out.start.ID),
		"agent": func(agent gjson.Result) {
			out.start.Agent, out.start.Version = cmp.Or(agent.Get("name").Str, out.start.Agent), agent.Get("version").Str
			out.start.Model = cmp.Or(agent.Get("model_name").Str, out.start.Model)
			out.main().open.Tools = toolsOf(agent.Get("tool_definitions"))
		},
		"steps[]": func(step gjson.Result) { atifStep(out, step) },
		"final_metrics": func(m gjson.Result) {
			out.totals.cost = costOf(m.Get("total_cost_usd"))
			out.totals.usage = splitUsage(count(m.Get("total_prompt_tokens")), count(m.Get("total_cached_tokens")),
				count(m.Get("extra.total_cache_creation_input_tokens")), count(m.Get("total_completion_tokens")))
			out.totals.calls = count(m.Get("extra.calls"))
		},
		"extra": func(extra gjson.Result) { // as twa exports it
			if status := extra.Get("exit_status"); status.Exists() {
				out.end.Stop, out.start.TaskID = endOf(status.Str).Stop, extra.Get("task_id").Str
				out.record.Benchmark = extra.Get("benchmark").Str
			}
		},
	})
}

func toolsOf(definitions gjson.Result) []model.Tool {
	var tools []model.Tool
	for _, d := range definitions.Array() {
		if schema := d.Get("function.parameters"); schema.IsObject() {
			tools = append(tools, model.Tool{
				Name: d.Get("function.name").Str, Description: d.Get("function.description").Str, Schema: json.RawMessage(schema.Raw),
			})
		}
	}
	return tools
}

func atifStep(out *builder, step gjson.Result) {
	out.at(timeOf(step.Get("timestamp")))
	t, text := out.thread(step.Get("extra.conversation").Str), textOf(step.Get("message"))
	if step.Get("extra.is_sidechain").Bool() {
		t = out.thread("sub-agent")
	}
	switch step.Get("source").Str {
	case "system":
		if has(step, "extra.compaction") {
			t.compacted()
		}
		t.system(text)
	case "user":
		t.user(text)
	default:
		r, metrics := t.replying(""), step.Get("metrics")
		r.text, r.spend.Model = text, step.Get("model_name").Str
		r.spend.Usage, r.spend.CostUSD = usageOf(metrics), costOf(metrics.Get("cost_usd"))
		r.spend.Purpose = cmp.Or(step.Get("extra.purpose").Str, r.spend.Purpose)
		r.unbilled = step.Get("llm_call_count").Raw == "0"
		for _, call := range step.Get("tool_calls").Array() {
			t.call(call.Get("tool_call_id").Str, call.Get("function_name").Str, call.Get("arguments").Raw)
		}
		if out.end = (runlog.End{}); !t.waiting() {
			out.end = runlog.End{Stop: runlog.Answered, Answer: text}
		}
	}
	for _, r := range step.Get("observation.results").Array() {
		t.answer(result{callID: r.Get("source_call_id").Str, text: textOf(r.Get("content")), failed: r.Get("extra.is_error").Bool()})
	}
}
