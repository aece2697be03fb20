package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/runlog"
)

// atifTrailer is all of a document but its version and its steps.
type atifTrailer struct {
	SessionID string `json:"session_id"`
	Agent     struct {
		Name    string           `json:"name"`
		Version string           `json:"version"`
		Model   string           `json:"model_name,omitempty"`
		Tools   []toolDefinition `json:"tool_definitions,omitempty"`
	} `json:"agent"`
	Totals struct {
		Input   int            `json:"total_prompt_tokens"`
		Output  int            `json:"total_completion_tokens"`
		Cached  int            `json:"total_cached_tokens"`
		CostUSD *float64       `json:"total_cost_usd,omitempty"`
		Steps   int            `json:"total_steps"`
		Extra   map[string]int `json:"extra"`
	} `json:"final_metrics"`
	Extra outcome `json:"extra"`
}

type atifStep struct {
	ID          int        `json:"step_id"`
	Time        time.Time  `json:"timestamp,omitzero"`
	Source      string     `json:"source"`
	Model       string     `json:"model_name,omitempty"`
	Message     string     `json:"message"`
	Calls       []atifCall `json:"tool_calls,omitempty"`
	Observation struct {
		Results []atifResult `json:"results"`
	} `json:"observation,omitzero"`
	Metrics *atifMetrics `json:"metrics,omitempty"`
	Extra   struct {
		Conversation string `json:"conversation,omitempty"` // unless it is the main one
		Purpose      string `json:"purpose,omitempty"`
		Compaction   string `json:"compaction,omitempty"`
	} `json:"extra,omitzero"`

	awaitsReply bool
}

type atifCall struct {
	ID        string          `json:"tool_call_id"`
	Name      string          `json:"function_name"`
	Arguments json.RawMessage `json:"arguments"`
}

type atifResult struct {
	CallID  string          `json:"source_call_id"`
	Content string          `json:"content"`
	Extra   map[string]bool `json:"extra,omitempty"`
}

type atifMetrics struct {
	Input   int            `json:"prompt_tokens"`
	Output  int            `json:"completion_tokens"`
	Cached  int            `json:"cached_tokens"`
	CostUSD *float64       `json:"cost_usd,omitempty"`
	Extra   map[string]int `json:"extra"`
}

// atifWriter holds a step while it gathers a call's bill, reply and results.
type atifWriter struct {
	w       io.Writer
	err     error
	held    map[string]*atifStep
	trailer atifTrailer
}

// writeATIF writes Harbor's Agent Trajectory Interchange Format, a step a line.
func writeATIF(w io.Writer, run *Run) error {
	a := atifWriter{w: w, held: map[string]*atifStep{}}
	_, a.err = io.WriteString(w, `{"schema_version":"ATIF-v1.7","steps":[`+"\n")
	for event, err := range run.events() {
		if err != nil {
			return err
		}
		a.apply(event)
		if step := a.held[event.Conversation]; step != nil && step.complete() {
			a.flush(event.Conversation)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(a.held)) {
		a.flush(name)
	}

	t, start := &a.trailer, run.Start
	t.SessionID, t.Extra = cmp.Or(start.ID, run.name), run.outcome()
	t.Agent.Name, t.Agent.Version, t.Agent.Model = start.Agent, cmp.Or(start.Version, "unknown"), start.Model
	t.Totals.Input, t.Totals.Output, t.Totals.Cached, t.Totals.CostUSD = run.Usage.Input(), run.Usage.Output, run.Usage.CacheRead, run.Cost()
	t.Totals.Extra = map[string]int{"total_cache_creation_input_tokens": run.Usage.CacheWrite, "calls": run.Calls}
	trailer, err := json.Marshal(t)
	if err := cmp.Or(a.err, err); err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, "],%s\n", trailer[len("{"):])
	return err
}

func (a *atifWriter) apply(event runlog.Event) {
	step := a.held[event.Conversation]
	switch event.Type {
	case runlog.TypeOpen:
		if event.Conversation == runlog.Main {
			a.trailer.Agent.Tools = definitions(event.Open.Tools)
		}
		if event.Open.System != "" {
			a.begin(event, "system").Message = event.Open.System
		}
	case runlog.TypeMessage:
		a.begin(event, "user").Message = event.Message.Text
	case runlog.TypeCompaction:
		if event.Compaction.Replaces > 0 {
			step = a.begin(event, "system")
			step.Message, step.Extra.Compaction = event.Compaction.Summary, event.Compaction.Reason
		}
	case runlog.TypeSpend:
		a.begin(event, "agent").bill(*event.Spend)
	case runlog.TypeReply:
		if step == nil || !step.awaitsReply {
			step = a.begin(event, "agent")
		}
		step.say(*event.Message)
	case runlog.TypeResult:
		if step != nil {
			step.observe(*event.Message)
		}
	}
}

func (s *atifStep) complete() bool {
	return !s.awaitsReply && len(s.Observation.Results) >= len(s.Calls)
}

func (s *atifStep) bill(spend runlog.Spend) {
	s.awaitsReply = !spend.Failed && !runlog.IsUpkeep(spend.Purpose)
	if s.Model = spend.Model; spend.Purpose != runlog.PurposeStep {
		s.Extra.Purpose = spend.Purpose
	}
	if u := spend.Usage; !u.Zero() {
		s.Metrics = &atifMetrics{u.Input(), u.Output, u.CacheRead, spend.CostUSD, map[string]int{"cache_creation_input_tokens": u.CacheWrite}}
	}
}

func (s *atifStep) say(reply model.Message) {
	s.Message, s.awaitsReply = reply.Text, false
	for _, call := range reply.Calls {
		s.Calls = append(s.Calls, atifCall{call.ID, call.Name, call.Args})
	}
}

func (s *atifStep) observe(message model.Message) {
	result := atifResult{CallID: message.CallID, Content: message.Text}
	if message.IsError {
		result.Extra = map[string]bool{"is_error": true}
	}
	s.Observation.Results = append(s.Observation.Results, result)
}

func (a *atifWriter) begin(event runlog.Event, source string) *atifStep {
	a.flush(event.Conversation)
	step := &atifStep{Time: event.Time, Source: source}
	if event.Conversation != runlog.Main {
		step.Extra.Conversation = event.Conversation
	}
	a.held[event.Conversation] = step
	return step
}

func (a *atifWriter) flush(conversation string) {
	step := a.held[conversation]
	if step == nil || a.err != nil {
		return
	}
	delete(a.held, conversation)
	a.trailer.Totals.Steps++
	if step.ID = a.trailer.Totals.Steps; step.ID > 1 {
		_, a.err = io.WriteString(a.w, ",")
	}
	a.err = cmp.Or(a.err, rawjson.NewEncoder(a.w).Encode(step))
}
