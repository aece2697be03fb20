package completions

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

type body struct {
	Model         string          `json:"model"`
	Stream        bool            `json:"stream"`
	StreamOptions map[string]bool `json:"stream_options"`
	CacheKey      string          `json:"prompt_cache_key,omitempty"`
	MaxTokens     int             `json:"max_tokens,omitempty"`
	MaxCompletion int             `json:"max_completion_tokens,omitempty"`
	Temperature   *float64        `json:"temperature,omitempty"`
	TopP          *float64        `json:"top_p,omitempty"`
	TopK          *int            `json:"top_k,omitempty"`
	Seed          *int            `json:"seed,omitempty"`
	Effort        string          `json:"reasoning_effort,omitempty"`
	Tools         []tool          `json:"tools,omitempty"`
	Messages      []object        `json:"messages"`
}

// object is open-ended, since a server's own fields go back beside ours.
type object map[string]any

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
}

type textPart struct {
	Type  string                  `json:"type"`
	Text  string                  `json:"text"`
	Cache *transport.CacheControl `json:"cache_control,omitempty"`
}

func (c Client) body(req model.Request) body {
	params := c.Info.Accepted(req.Params)
	b := body{
		Model: c.Server.Model, Stream: true, StreamOptions: map[string]bool{"include_usage": true},
		Temperature: params.Temperature, TopP: params.TopP, TopK: params.TopK, Seed: params.Seed, Effort: params.Effort,
		Messages: c.messages(req),
	}
	// When one name of the limit is refused, the other is tried: a cost limit rests on it.
	if slices.Contains(req.Omit, "max_tokens") || c.Info.OpenAIReasoning && !slices.Contains(req.Omit, "max_completion_tokens") {
		b.MaxCompletion = params.MaxOutputTokens
	} else {
		b.MaxTokens = params.MaxOutputTokens
	}
	if c.Info.CacheKey || c.Server.Dialect.CacheKey {
		b.CacheKey = c.Server.CacheKey(req)
	}
	for _, t := range req.Tools {
		b.Tools = append(b.Tools, tool{"function", function{t.Name, t.Description, t.Schema}})
	}
	return b
}

func (c Client) messages(req model.Request) (wire []object) {
	rule := transport.PortableID
	if c.Info.Mistral {
		rule = transport.NineCharacterID
	}
	history := joinNeighbours(imagesAfterResults(c.Server.History(req.Messages, rule)))
	if c.Info.Mistral {
		history = answerResults(history)
	}
	require := slices.Concat(c.Server.Dialect.Require, req.Require)
	points := transport.CachePoints(history, req.Final)

	// Marked or not, a text keeps one form, so that the prefix stays the same.
	content := func(text string, _ bool) any { return text }
	if marker := c.Server.CacheMarker(req); marker != nil && c.Info.Claude {
		content = func(text string, marked bool) any {
			part := textPart{Type: "text", Text: text}
			if marked {
				part.Cache = marker
			}
			return []textPart{part}
		}
	}
	if strings.TrimSpace(req.System) != "" {
		wire = append(wire, object{"role": "system", "content": content(req.System, true)})
	}
	for i, m := range history {
		switch m.Role {
		case model.Assistant:
			wire = append(wire, assistantMessage(m, require, req.Omit))
		case model.ToolResult:
			wire = append(wire, object{"role": m.Role, "tool_call_id": m.CallID, "content": content(m.Text, slices.Contains(points, i))})
		default:
			wire = append(wire, object{"role": m.Role, "content": withImages(content(m.Text, slices.Contains(points, i)), m)})
		}
	}
	return wire
}

// joinNeighbours merges messages of one role, since many chat templates insist on turns.
func joinNeighbours(history []model.Message) (joined []model.Message) {
	for _, m := range history {
		if last := len(joined) - 1; last >= 0 && joined[last].Role == m.Role && m.Role != model.ToolResult {
			m.Text, m.Images = joined[last].Text+"\n\n"+m.Text, slices.Concat(joined[last].Images, m.Images)
			joined = joined[:last]
		}
		joined = append(joined, m)
	}
	return joined
}

// answerResults puts a reply between a result and a user's message, which Mistral's templates refuse as neighbours.
func answerResults(history []model.Message) (answered []model.Message) {
	for i, m := range history {
		if i > 0 && m.Role == model.User && history[i-1].Role == model.ToolResult {
			answered = append(answered, model.Message{Role: model.Assistant, Text: "Noted."})
		}
		answered = append(answered, m)
	}
	return answered
}

// assistantMessage gives a reply the stand-ins that providers document for
// reasoning that is gone, as it is after a compaction or a change of model.
func assistantMessage(m model.Message, require, omit []string) object {
	var native gjson.Result
	if m.Native != nil {
		native = gjson.ParseBytes(m.Native.Data)
	}
	message := object{"role": m.Role, "content": nil}
	if slices.Contains(require, transport.ReasoningContent) {
		message[transport.ReasoningContent] = ""
	}
	if text := native.Get("thought").Str + m.Text; strings.TrimSpace(text) != "" {
		message["content"] = text
	}
	var calls []object
	for i, call := range m.Calls {
		wire := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.Args)}}
		if i == 0 && slices.Contains(require, transport.ThoughtSignature) {
			wire["extra_content"] = object{"google": object{transport.ThoughtSignature: "skip_thought_signature_validator"}}
		}
		calls = append(calls, wire.with(native.Get("calls."+strconv.Itoa(i)), omit))
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return message.with(native.Get("message"), omit)
}

// with adds the server's own fields, and takes out those that it has refused.
func (o object) with(extras gjson.Result, omit []string) object {
	for name, value := range extras.Map() {
		o[name] = json.RawMessage(value.Raw)
	}
	maps.DeleteFunc(o, func(name string, _ any) bool { return slices.Contains(omit, transport.MessageField(name)) })
	return o
}
