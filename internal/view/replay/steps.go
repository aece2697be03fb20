package replay

import (
	"cmp"
	"iter"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/view/term"
)

// The kinds of step that a run has besides Thought, Action and Observation.
const (
	Request formats.StepKind = "Request" // what the user asked for
	Remark  formats.StepKind = "Remark"  // a bill, a verdict or a notice
)

// Step is one paragraph of a run. Its number is that of the reply that it belongs to.
type Step struct {
	formats.Step

	Conversation string
	Seconds      float64 // that the model or the tool took, if that is known
	Diff         string
	Failed       bool
}

// Steps retells a run's events.
func Steps(events iter.Seq[runlog.Event]) iter.Seq[Step] {
	return func(yield func(Step) bool) {
		n := narrator{replies: map[string]int{}}
		for event := range events {
			step := n.tell(event)
			step.Conversation, step.Number = event.Conversation, max(n.replies[event.Conversation], 1)
			if (step.Kind == formats.Observation || strings.TrimSpace(step.Text) != "") && !yield(step) {
				return
			}
		}
	}
}

// narrator is what the retelling of one event must know of the earlier ones.
type narrator struct {
	total   runlog.Summary
	replies map[string]int // by conversation
	task    string         // as it was told
	turns   int
}

// tell returns the zero Step for an event that is not worth telling.
func (n *narrator) tell(event runlog.Event) (step Step) {
	n.total.Apply(event)
	var unstyled term.Style
	switch event.Type {
	case runlog.TypeStart:
		if n.task == "" {
			n.task = event.Start.Task
			step.Kind, step.Text = Request, n.task
		}
	case runlog.TypeTurn:
		n.turns++
	case runlog.TypeMessage:
		// Until the first reply a message only wraps the task in a prompt, and no person speaks to a role or a sub-agent.
		wrapsTask := n.task != "" && n.turns < 2 && n.replies[event.Conversation] == 0
		if event.Conversation == runlog.Main && !wrapsTask {
			step.Kind, step.Text = Request, event.Text
		}
	case runlog.TypeSpend:
		step.Kind, step.Seconds = Remark, event.Spend.Seconds
		if event.Spend.Usage.Input() > 0 {
			step.Text = unstyled.Spend(*event.Spend, n.total)
		}
	case runlog.TypeReply:
		n.replies[event.Conversation]++
		step.Kind, step.Text = formats.Thought, strings.TrimSpace(event.Message.Text)
	case runlog.TypeCall:
		step.Kind, step.Text = formats.Action, action(*event.Call)
	case runlog.TypeResult:
		step.Kind, step.Text, step.Failed = formats.Observation, event.Message.Text, event.Message.IsError
		step.Seconds, step.Diff = event.Outcome.Seconds, event.Outcome.Diff
	case runlog.TypeVerify:
		step.Kind, step.Text = Remark, strings.Join(unstyled.Verification(*event.Verification), "\n")
		step.Failed = event.Verification.Verdict == runlog.Failed
	case runlog.TypeCompaction:
		step.Kind, step.Text = Remark, "Compacted the conversation: "+event.Compaction.Reason+"."
	case runlog.TypeNotice:
		step.Kind, step.Text = Remark, event.Text
	case runlog.TypeEnd:
		if end := event.End; n.total.Start.Chat && !end.Stop.Done() { // the closing figures tell only of the last turn
			step.Kind, step.Text, step.Failed = Remark, "The turn stopped: "+cmp.Or(end.Reason, string(end.Stop)), true
		}
	default:
		step.Kind, step.Text = Remark, term.Change(event)
	}
	return step
}

// action writes a call as ReAct does: name[argument], or name[a="x", b=1].
func action(call model.Call) string {
	const longValue = 160
	var named []string
	var only string
	gjson.ParseBytes(call.Args).ForEach(func(name, value gjson.Result) bool {
		named, only = append(named, name.Str+"="+Shorten(literal(value), longValue)), value.String()
		return true
	})
	if len(named) > 1 {
		only = strings.Join(named, ", ")
	}
	return call.Name + "[" + only + "]"
}

// literal is a value on one line, without the escapes that JSON may use for letters.
func literal(value gjson.Result) string {
	if value.Type == gjson.String {
		return strconv.Quote(value.Str)
	}
	return value.Get("@ugly").Raw
}
