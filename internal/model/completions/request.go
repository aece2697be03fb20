package completions

import (
	"encoding/json"
	"slices"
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
	if c.Info.CacheKey {
		b.CacheKey = c.Server.CacheKey(req)
	}
	for _, t := range req.Tools {
		b.Tools = append(b.Tools, tool{"function", function{t.Name, t.Description, t.Schema}})
	}
	return b
}

func (c Client) messages(req model.Request) (wire []object) {
	rule := transport.PortableID
	if c.Info.NineCharacterIDs {
		rule = transport.NineCharacterID
	}
	history := joinNeighbours(c.Server.History(req.Messages, rule))
	points := transport.CachePoints(history)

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
			wire = append(wire, assistantMessage(m))
		case model.ToolResult:
			wire = append(wire, object{"role": m.Role, "tool_call_id": m.CallID, "content": content(m.Text, slices.Contains(points, i))})
		default:
			wire = append(wire, object{"role": m.Role, "content": content(m.Text, slices.Contains(points, i))})
		}
	}
	return wire
}

// joinNeighbours merges messages of one role, since many chat templates insist on turns.
func joinNeighbours(history []model.Message) (joined []model.Message) {
	for _, m := range history {
		if last := len(joined) - 1; last >= 0 && joined[last].Role == m.Role && m.Role != model.ToolResult {
			m.Text = joined[last].Text + "\n\n" + m.Text
			joined = joined[:last]
		}
		joined = append(joined, m)
	}
	return joined
}

func assistantMessage(m model.Message) object {
	var native gjson.Result
	if m.Native != nil {
		native = gjson.ParseBytes(m.Native.Data)
	}
	message := object{"role": m.Role, "content": nil}.with(native.Get("message"))
	if strings.TrimSpace(m.Text) != "" {
		message["content"] = m.Text
	}
	var calls []object
	extras := native.Get("calls").Array()
	for i, call := range m.Calls {
		wire := object{"id": call.ID, "type": "function", "function": object{"name": call.Name, "arguments": string(call.Args)}}
		if i < len(extras) {
			wire = wire.with(extras[i])
		}
		calls = append(calls, wire)
	}
	if len(calls) > 0 {
		message["tool_calls"] = calls
	}
	return message
}

func (o object) with(extras gjson.Result) object {
	for name, value := range extras.Map() {
		o[name] = json.RawMessage(value.Raw)
	}
	return o
}
