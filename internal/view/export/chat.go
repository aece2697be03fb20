package export

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/tidwall/gjson"

	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/runlog"
)

// chatRow is one example to train on.
type chatRow struct {
	Messages    []chatMessage    `json:"messages"`
	Tools       []toolDefinition `json:"tools"`
	ToolSchemas string           `json:"tool_schemas"` // recorded, inferred or none

	Run          string `json:"run"`
	Conversation string `json:"conversation"`
	Agent        string `json:"agent"`
	Model        string `json:"model"`
	outcome
}

type chatMessage struct {
	Role      string     `json:"role"`
	Content   string     `json:"content"`
	ToolCalls []chatCall `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string          `json:"name"`
		Arguments json.RawMessage `json:"arguments"` // an object, as chat templates expect
	} `json:"function"`
}

// thread is a conversation on its way to becoming a row.
type thread struct {
	runlog.Conversation
	model    string // that gave the last reply
	rejected bool   // the run went on without its work
}

// writeChat writes a row for each conversation, and another after each
// compaction, so that every reply stands after what the model really saw.
func writeChat(w io.Writer, run *Run) error {
	var threads []*thread // in the order in which they began
	named := map[string]*thread{}
	var spoke *thread // last
	for event, err := range run.events() {
		if err != nil {
			return err
		}
		t := named[event.Conversation]
		if t == nil {
			t = &thread{Conversation: runlog.Conversation{Name: event.Conversation}}
			named[t.Name], threads = t, append(threads, t)
		}
		switch {
		case event.Type == runlog.TypeOpen, event.Type == runlog.TypeCompaction && event.Compaction.Replaces > 0:
			if err := t.write(w, run); err != nil {
				return err
			}
		case event.Type == runlog.TypeSpend && !event.Spend.Failed && !runlog.IsUpkeep(event.Spend.Purpose):
			t.model = event.Spend.Model
		case event.Type == runlog.TypeReply:
			spoke, t.rejected = t, false
		case event.Type == runlog.TypeVerify && spoke != nil:
			spoke.rejected = event.Verification.Verdict == runlog.Failed && run.Verdict() != runlog.Failed
		case event.Type == runlog.TypeModel && !run.Start.Chat: // a dearer model starts afresh
			for _, earlier := range threads {
				earlier.rejected = true
			}
		}
		t.Apply(event)
	}
	for _, t := range threads {
		if err := t.write(w, run); err != nil {
			return err
		}
	}
	return nil
}

func (t *thread) write(w io.Writer, run *Run) error {
	// What follows the last reply teaches nothing.
	messages := t.Messages
	for len(messages) > 0 && messages[len(messages)-1].Role != model.Assistant {
		messages = messages[:len(messages)-1]
	}
	if len(messages) == 0 || t.Open == nil || t.rejected && run.VerifiedOnly {
		return nil
	}
	row := chatRow{
		Tools: definitions(t.Open.Tools), ToolSchemas: "recorded", outcome: run.outcome(),
		Run: cmp.Or(run.Start.ID, run.name), Conversation: t.Name, Agent: run.Start.Agent, Model: cmp.Or(t.model, run.Start.Model),
	}
	row.Verified = row.Verified && !t.rejected
	if len(row.Tools) == 0 {
		row.Tools, row.ToolSchemas = definitions(inferTools(messages)), "inferred"
	}
	if len(row.Tools) == 0 {
		row.ToolSchemas = "none"
	}
	if t.Open.System != "" {
		row.Messages = append(row.Messages, chatMessage{Role: "system", Content: t.Open.System})
	}
	for _, m := range messages {
		message := chatMessage{Role: string(m.Role), Content: m.Text, CallID: m.CallID, Name: m.Tool}
		for _, call := range m.Calls {
			asked := chatCall{ID: call.ID, Type: "function"}
			asked.Function.Name, asked.Function.Arguments = call.Name, call.Args
			message.ToolCalls = append(message.ToolCalls, asked)
		}
		row.Messages = append(row.Messages, message)
	}
	return rawjson.NewEncoder(w).Encode(row)
}

type schema struct {
	Type       string                       `json:"type"`
	Properties map[string]map[string]string `json:"properties"`
	Required   []string                     `json:"required"`
}

// inferTools describes the tools by how they were called, for logs that hold no definitions.
func inferTools(messages []model.Message) []model.Tool {
	schemas := map[string]*schema{}
	for _, message := range messages {
		for _, call := range message.Calls {
			args := gjson.ParseBytes(call.Args).Map()
			maps.DeleteFunc(args, func(_ string, value gjson.Result) bool { return value.Type == gjson.Null })
			s := schemas[call.Name]
			if s == nil {
				s = &schema{"object", map[string]map[string]string{}, slices.AppendSeq([]string{}, maps.Keys(args))}
				slices.Sort(s.Required)
				schemas[call.Name] = s
			}
			s.Required = slices.DeleteFunc(s.Required, func(name string) bool { return !args[name].Exists() })
			for name, value := range args {
				s.Properties[name] = map[string]string{"type": schemaType(value)}
			}
		}
	}
	var tools []model.Tool
	for _, name := range slices.Sorted(maps.Keys(schemas)) {
		encoded, _ := json.Marshal(schemas[name]) // strings always encode
		tools = append(tools, model.Tool{Name: name, Schema: encoded})
	}
	return tools
}

func schemaType(value gjson.Result) string {
	switch {
	case value.IsObject():
		return "object"
	case value.IsArray():
		return "array"
	case value.IsBool():
		return "boolean"
	case value.Type == gjson.Number:
		return "number"
	default:
		return "string"
	}
}
