package formats

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
	"twa/internal/model"
	"twa/internal/runlog"
)

func isCodex(head gjson.Result) bool {
	switch head.Get("type").Str {
	case "session_meta", "turn_context", "response_item", "event_msg":
		return has(head, "payload")
	default:
		return false
	}
}

// readCodex reads a rollout file.
func readCodex(in *input, out *builder) error {
	c := codex{thread: out.main(), diffs: map[string]string{}}
	return in.lines(out, func(line gjson.Result) {
		out.at(timeOf(line.Get("timestamp")))
		payload := line.Get("payload")
		switch line.Get("type").Str {
		case "session_meta":
			c.origin = first(payload, "forked_from_id", "id").Str
			if out.start.ID == "" {
				out.start.ID, out.start.Version = payload.Get("id").Str, payload.Get("cli_version").Str
				out.start.Workspace = payload.Get("cwd").Str
				c.system(first(payload, "base_instructions.text", "instructions").Str)
			}
		case "turn_context":
			c.model = payload.Get("model").Str
		case "response_item":
			c.item(payload)
		case "event_msg":
			c.event(payload)
		case "compacted":
			c.compacted()
		}
	})
}

type codex struct {
	*thread
	model   string
	origin  string            // the session whose history the file starts with
	counted bool              // the latest reply has had its usage
	total   model.Usage       // as last stated
	diffs   map[string]string // by call, until its result comes
}

// current is the reply to which the next item belongs. A count of tokens closes a
// reply; so does a result, in versions that record no count.
func (c *codex) current() *reply {
	if c.reply == nil || c.counted || len(c.after) > 0 && !c.waiting() && c.total.Zero() {
		c.replying("").spend.Model, c.counted = c.model, false
	}
	return c.reply
}

func (c *codex) item(item gjson.Result) {
	switch kind, role := item.Get("type").Str, item.Get("role").Str; {
	case role == "developer" || role == "system":
		c.system(textOf(item.Get("content")))
	case role == "user":
		text := textOf(item.Get("content"))
		if strings.HasPrefix(text, "<environment_context>") || strings.HasPrefix(text, "<user_instructions>") ||
			strings.HasPrefix(text, "# AGENTS.md") {
			c.note(text)
		} else {
			c.user(text)
		}
	case strings.HasSuffix(kind, "_output"):
		id, text := item.Get("call_id").Str, textOf(first(item, "output.content", "output"))
		c.answer(result{id, text, codexFailed(text), c.diffs[id]})
		delete(c.diffs, id)
	case kind == "message", kind == "reasoning", strings.HasSuffix(kind, "_call"):
		c.current()
		c.responseItem(item)
	}
}

var codexStatus = lazy.Regexp(`(?m)^(?:Exit code:|Process exited with code) -?[1-9]`)

// codexFailed looks for the status in a result's header, or in the JSON that older versions wrap it in.
func codexFailed(text string) bool {
	if strings.HasPrefix(text, `{"output":`) {
		return gjson.Get(text, "metadata.exit_code").Int() != 0
	}
	header, _, _ := strings.Cut(text, "Output:\n")
	return codexStatus().MatchString(header)
}

func (c *codex) event(event gjson.Result) {
	switch event.Get("type").Str {
	case "token_count":
		c.count(event.Get("info"))
	case "patch_apply_end":
		var diff strings.Builder
		event.Get("changes").ForEach(func(path, change gjson.Result) bool {
			if hunks := change.Get("unified_diff").Str; hunks != "" {
				diff.WriteString(diffHeader(path.Str) + hunks)
			}
			return true
		})
		c.diffs[event.Get("call_id").Str] = diff.String()
	case "task_started":
		c.out.end = runlog.End{}
	case "task_complete":
		c.out.end = runlog.End{Stop: runlog.Answered, Answer: event.Get("last_agent_message").Str}
	case "turn_aborted":
		c.out.end = runlog.End{Stop: runlog.Interrupted}
	}
}

// count bills a call. Codex sends the same count again when only its rate limits have changed.
func (c *codex) count(info gjson.Result) {
	total, last := usageOf(info.Get("total_token_usage")), usageOf(info.Get("last_token_usage"))
	if last.Zero() || total == c.total && !total.Zero() {
		return
	}
	c.total = cmp.Or(total, last)
	c.current().spend.Usage = last
	c.reply.unbilled, c.counted = c.out.copies(c.origin, fmt.Sprint(total, last)), true
}
