package formats

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/runlog"
)

func isClaudeCode(head gjson.Result) bool {
	return has(head, "isSidechain") ||
		has(head, "type") && has(head, "sessionId", "session_id", "leafUuid", "messageId")
}

// readClaudeCode reads a session's log, or the output of --output-format stream-json.
func readClaudeCode(in *input, out *builder) error {
	return in.lines(out, func(line gjson.Result) {
		kind := line.Get("type").Str
		known := kind == "user" || kind == "assistant" || kind == "system" || kind == "result"
		if !known || out.repeats(line.Get("uuid").Str) { // a resumed session may write its past again
			return
		}
		if out.copies(line.Get("uuid").Str, line.Get("timestamp").Str) { // and so does a branch, in a file of its own
			return
		}
		out.at(timeOf(line.Get("timestamp")))
		if out.start.ID == "" {
			out.start.ID, out.start.Version = first(line, "sessionId", "session_id").Str, line.Get("version").Str
			out.start.Workspace = line.Get("cwd").Str
		}
		t := out.thread(claudeConversation(line))
		switch {
		case kind == "assistant":
			claudeReply(t, line)
		case kind == "user":
			claudeUser(t, line)
		case kind == "result":
			claudeTotals(out, line)
		case line.Get("subtype").Str == "compact_boundary":
			t.compacted()
		}
	})
}

func claudeConversation(line gjson.Result) string {
	if line.Get("isSidechain").Bool() {
		return strings.TrimSpace("sub-agent " + line.Get("agentId").Str)
	}
	if parent := line.Get("parent_tool_use_id").Str; parent != "" {
		return "sub-agent " + parent
	}
	return runlog.Main
}

// claudeReply takes in a piece of a reply. Every piece repeats the usage, but an
// early one may have counted only part of the output.
func claudeReply(t *thread, line gjson.Result) {
	message := line.Get("message")
	id := message.Get("id").Str
	copied := !t.continues(id) && has(line, "requestId") && t.out.copies(id, line.Get("requestId").Str)
	r := t.replying(id)
	if usage := usageOf(message.Get("usage")); usage.Output >= r.spend.Usage.Output && !usage.Zero() {
		r.spend.Usage = usage
	}
	r.spend.Model, r.spend.CostUSD = message.Get("model").Str, cmp.Or(costOf(line.Get("costUSD")), r.spend.CostUSD)
	r.unbilled = r.unbilled || copied || r.spend.Model == "<synthetic>"

	content := message.Get("content")
	r.say(textOf(content))
	for _, block := range content.Array() {
		if block.Get("type").Str == "tool_use" {
			t.call(block.Get("id").Str, block.Get("name").Str, block.Get("input").Raw)
		}
	}
	if t.name == runlog.Main {
		t.out.end = runlog.End{}
		if len(r.calls) == 0 && r.text != "" && message.Get("stop_reason").Str != "tool_use" {
			t.out.end = runlog.End{Stop: runlog.Answered, Answer: r.text}
		}
		if line.Get("isApiErrorMessage").Bool() {
			t.out.end = runlog.End{Stop: runlog.Errored, Reason: r.text}
		}
	}
}

func claudeUser(t *thread, line gjson.Result) {
	content := line.Get("message.content")
	for _, block := range content.Array() {
		if block.Get("type").Str == "tool_result" {
			t.answer(result{
				callID: block.Get("tool_use_id").Str, text: textOf(block.Get("content")),
				failed: block.Get("is_error").Bool(), diff: claudeDiff(line.Get("toolUseResult")),
			})
		}
	}
	switch text := textOf(content); {
	case text == "":
	case line.Get("isMeta").Bool() || line.Get("isCompactSummary").Bool():
		t.note(text)
	default:
		t.user(text)
	}
}

func claudeDiff(edit gjson.Result) string {
	hunks := edit.Get("structuredPatch").Array()
	if len(hunks) == 0 {
		return ""
	}
	var diff strings.Builder
	diff.WriteString(diffHeader(edit.Get("filePath").Str))
	for _, hunk := range hunks {
		fmt.Fprintf(&diff, "@@ -%s,%s +%s,%s @@\n%s\n", hunk.Get("oldStart"), hunk.Get("oldLines"),
			hunk.Get("newStart"), hunk.Get("newLines"), textOf(hunk.Get("lines")))
	}
	return diff.String()
}

func diffHeader(path string) string { return "--- " + path + "\n+++ " + path + "\n" }

// claudeTotals reads the last line of a stream. Its usage by model includes sub-agents and side calls.
func claudeTotals(out *builder, line gjson.Result) {
	out.totals = totals{cost: costOf(line.Get("total_cost_usd"))}
	for _, u := range line.Get("modelUsage").Map() {
		out.totals.usage.Fresh += count(u.Get("inputTokens"))
		out.totals.usage.CacheRead += count(u.Get("cacheReadInputTokens"))
		out.totals.usage.CacheWrite += count(u.Get("cacheCreationInputTokens"))
		out.totals.usage.Output += count(u.Get("outputTokens"))
	}
	if out.totals.usage.Zero() {
		out.totals.usage = usageOf(line.Get("usage"))
	}
	if status := line.Get("subtype").Str; status != "success" {
		out.end = endOf(status)
	}
}
