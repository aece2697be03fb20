package formats

import (
	"cmp"
	"maps"
	"slices"

	"twa/internal/model"
	"twa/internal/runlog"
)

// trajMessage has token-wise-agent's keys, and from IsError on twa's own.
type trajMessage struct {
	Role      string     `json:"role"`
	CallID    string     `json:"tool_call_id,omitempty"`
	Tool      string     `json:"tool_name,omitempty"`
	Content   *string    `json:"content"`
	ToolCalls []trajCall `json:"tool_calls,omitzero"`
	Usage     any        `json:"usage,omitempty"`

	IsError      *bool  `json:"is_error,omitempty"`
	Seconds      *Float `json:"seconds,omitempty"`
	Time         string `json:"timestamp"`
	Conversation string `json:"conversation,omitempty"` // unless it is the main one
	Compaction   string `json:"compaction,omitempty"`   // why this message replaced earlier ones
}

type trajCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

func callOf(call model.Call) trajCall {
	c := trajCall{ID: call.ID, Type: "function"}
	c.Function.Name, c.Function.Arguments = call.Name, string(call.Args)
	return c
}

type trajUsage struct {
	OutputTokens int    `json:"output_tokens"`
	InputTokens  int    `json:"input_tokens"`
	TotalTokens  int    `json:"total_tokens"`
	Cost         *Float `json:"cost"`
	CacheTokens
}

// transcript turns events into messages. It holds one step of each
// conversation, since the name that a call ran under is logged after its reply.
type transcript struct {
	systemTemplate string
	steps          map[string]*step
	emit           func(trajMessage)
}

type step struct {
	spend *runlog.Spend // of the reply that comes next
	held  []trajMessage // a reply, and its results so far
}

func (t *transcript) apply(event runlog.Event) {
	s := t.steps[event.Conversation]
	if s == nil {
		s = &step{}
		t.steps[event.Conversation] = s
	}
	switch event.Type {
	case runlog.TypeOpen:
		system := event.Open.System
		if event.Conversation == runlog.Main {
			system = cmp.Or(t.systemTemplate, system)
		}
		t.add(s, messageOf(event, "system", system))
	case runlog.TypeMessage:
		t.add(s, messageOf(event, model.User, event.Message.Text))
	case runlog.TypeCompaction:
		for _, message := range event.Compaction.Messages {
			m := messageOf(event, message.Role, message.Text)
			m.Compaction = event.Compaction.Reason
			t.add(s, m)
		}
	case runlog.TypeSpend:
		if !event.Spend.Failed && !runlog.IsUpkeep(event.Spend.Purpose) {
			s.spend = event.Spend
		}
	case runlog.TypeReply:
		t.flush(s)
		s.held, s.spend = []trajMessage{replyOf(event, s.spend)}, nil
	case runlog.TypeCall:
		s.resolve(*event.Call)
	case runlog.TypeResult:
		s.held = append(s.held, resultOf(event))
	}
	if len(s.held) > 0 && len(s.held) > len(s.held[0].ToolCalls) {
		t.flush(s)
	}
}

func (t *transcript) add(s *step, m trajMessage) {
	t.flush(s)
	t.emit(m)
}

func (t *transcript) flush(s *step) {
	for _, m := range s.held {
		t.emit(m)
	}
	s.held = nil
}

// finish emits the steps that a crash left without all their results.
func (t *transcript) finish() {
	for _, name := range slices.Sorted(maps.Keys(t.steps)) {
		t.flush(t.steps[name])
	}
}

// resolve records a call as it ran: an alias becomes its target.
func (s *step) resolve(call model.Call) {
	if len(s.held) == 0 {
		return
	}
	calls := s.held[0].ToolCalls
	if i := slices.IndexFunc(calls, func(c trajCall) bool { return c.ID == call.ID }); i >= 0 {
		calls[i] = callOf(call)
	}
}

func messageOf(event runlog.Event, role model.Role, text string) trajMessage {
	m := trajMessage{Role: string(role), Content: &text, Time: timestamp(event.Time)}
	if event.Conversation != runlog.Main {
		m.Conversation = event.Conversation
	}
	return m
}

func replyOf(event runlog.Event, spend *runlog.Spend) trajMessage {
	m := messageOf(event, model.Assistant, "")
	m.Content, m.ToolCalls, m.Usage = nullIfEmpty(event.Message.Text), []trajCall{}, struct{}{}
	for _, call := range event.Message.Calls {
		m.ToolCalls = append(m.ToolCalls, callOf(call))
	}
	if spend != nil {
		u := spend.Usage
		m.Usage = trajUsage{u.Output, u.Input(), u.Input() + u.Output, dollars(spend.CostUSD), cacheTokens(u)}
		m.Seconds = new(rounded(spend.Seconds, 3))
	}
	return m
}

func resultOf(event runlog.Event) trajMessage {
	m := messageOf(event, model.ToolResult, event.Message.Text)
	m.CallID, m.Tool, m.IsError = event.Message.CallID, event.Message.Tool, &event.Message.IsError
	m.Seconds = new(rounded(event.Outcome.Seconds, 3))
	return m
}
