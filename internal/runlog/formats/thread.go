package formats

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

// thread builds one conversation. It holds the latest reply and what follows
// it, because some logs give a reply in pieces, with results in between and the
// usage last.
type thread struct {
	out    *builder
	name   string
	open   runlog.Open
	opened bool
	reply  *reply
	after  []runlog.Event
	latest time.Time // of the last thing that the model was told
	calls  int
}

// reply is one model call and what it said.
type reply struct {
	id       string
	time     time.Time
	spend    runlog.Spend
	unbilled bool // not the work of a model call, or of one that is already counted
	text     string
	calls    []model.Call
	answered []bool
}

func (r *reply) say(text string) { r.text = joinParagraphs(r.text, text) }

func joinParagraphs(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + "\n\n" + b
}

// system adds to the system prompt or, once that is fixed, to the conversation.
func (t *thread) system(text string) {
	if t.opened || t.reply != nil {
		t.note(text)
		return
	}
	t.open.System = joinParagraphs(t.open.System, text)
}

// user adds a person's words.
func (t *thread) user(text string) {
	if t.name == runlog.Main {
		t.out.start.Task = cmp.Or(t.out.start.Task, text)
	}
	t.add(runlog.Event{Type: runlog.TypeMessage, Message: &model.Message{Role: model.User, Text: text}, Text: text})
}

// note adds what the agent's program said in the user's role.
func (t *thread) note(text string) {
	t.add(runlog.Event{Type: runlog.TypeMessage, Message: &model.Message{Role: model.User, Text: text}})
}

// compacted marks that all earlier messages have left the context.
func (t *thread) compacted() {
	t.flush()
	const all = math.MaxInt32
	t.add(runlog.Event{Type: runlog.TypeCompaction, Compaction: &runlog.Compaction{Reason: "compacted", Replaces: all}})
}

// continues reports whether id is that of the latest reply.
func (t *thread) continues(id string) bool { return t.reply != nil && id != "" && t.reply.id == id }

// replying returns the reply with this id, which is a new one unless it is the latest.
func (t *thread) replying(id string) *reply {
	if t.continues(id) {
		return t.reply
	}
	t.flush()
	now := t.out.now
	t.reply = &reply{id: id, time: now, unbilled: t.out.repeats(id)}
	t.reply.spend = runlog.Spend{Purpose: runlog.PurposeStep, Seconds: secondsBetween(t.latest, now)}
	if t.name != runlog.Main {
		t.reply.spend.Purpose = "sub-agent"
	}
	t.latest = now
	return t.reply
}

func secondsBetween(from, to time.Time) float64 {
	if from.IsZero() {
		return 0
	}
	return max(to.Sub(from).Seconds(), 0)
}

// call adds a call to the latest reply. Args that are no JSON object become {"input": args}.
func (t *thread) call(id, name, args string) {
	t.calls++
	raw := json.RawMessage(cmp.Or(strings.TrimSpace(args), "{}"))
	if raw[0] != '{' || !json.Valid(raw) {
		raw = json.RawMessage(object("input", args))
	}
	t.reply.calls = append(t.reply.calls, model.Call{ID: cmp.Or(id, fmt.Sprint("call_", t.calls)), Name: name, Args: raw})
	t.reply.answered = append(t.reply.answered, false)
}

// waiting reports whether a call of the latest reply has no result yet.
func (t *thread) waiting() bool { return t.reply != nil && slices.Contains(t.reply.answered, false) }

// result is what came of a call.
type result struct {
	callID string // empty for the first call that has no result
	text   string
	failed bool
	diff   string
}

// answer adds a result. One that belongs to no call still took up context, so it becomes a note.
func (t *thread) answer(r result) {
	call, ok := t.claim(r.callID)
	if !ok {
		t.note(r.text)
		return
	}
	outcome := &runlog.Outcome{Seconds: secondsBetween(t.latest, t.out.now), Diff: r.diff}
	message := &model.Message{Role: model.ToolResult, Text: r.text, CallID: call.ID, Tool: call.Name, IsError: r.failed}
	t.after = append(t.after, runlog.Event{Type: runlog.TypeCall, Time: cmp.Or(t.latest, t.out.now), Call: &call})
	t.add(runlog.Event{Type: runlog.TypeResult, Message: message, Outcome: outcome})
}

func (t *thread) claim(id string) (model.Call, bool) {
	if t.reply != nil {
		for i, call := range t.reply.calls {
			if !t.reply.answered[i] && (id == "" || id == call.ID) {
				t.reply.answered[i] = true
				return call, true
			}
		}
	}
	return model.Call{}, false
}

func (t *thread) add(event runlog.Event) {
	event.Time, t.latest = t.out.now, t.out.now
	t.after = append(t.after, event)
	if t.reply == nil || len(t.after) > maxHeld+2*len(t.reply.calls) {
		t.flush()
	}
}

func (t *thread) flush() {
	if r := t.reply; r != nil {
		if cost := r.spend.CostUSD; cost != nil && *cost == 0 && !r.spend.Usage.Zero() && t.out.start.Agent != string(Log) {
			r.spend.CostUSD = nil // other agents write zero for a model whose price they do not know
		}
		if !r.unbilled {
			t.emit(runlog.Event{Type: runlog.TypeSpend, Time: r.time, Spend: &r.spend})
		}
		if message := (model.Message{Role: model.Assistant, Text: r.text, Calls: r.calls}); !message.Empty() {
			t.emit(runlog.Event{Type: runlog.TypeReply, Time: r.time, Message: &message})
		}
	}
	for _, event := range t.after {
		t.emit(event)
	}
	t.reply, t.after = nil, nil
}

func (t *thread) emit(event runlog.Event) {
	if !t.opened {
		t.opened = true
		t.emit(runlog.Event{Type: runlog.TypeOpen, Time: event.Time, Open: new(t.open)})
	}
	event.Conversation = t.name
	t.out.emit(event)
}
