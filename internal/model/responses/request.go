package responses

import (
	"encoding/json"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

type body struct {
	Model        string     `json:"model"`
	Stream       bool       `json:"stream"`
	Store        bool       `json:"store"`
	Include      []string   `json:"include,omitempty"`
	CacheKey     string     `json:"prompt_cache_key,omitempty"`
	MaxOutput    int        `json:"max_output_tokens,omitempty"`
	Temperature  *float64   `json:"temperature,omitempty"`
	TopP         *float64   `json:"top_p,omitempty"`
	Reasoning    *reasoning `json:"reasoning,omitempty"`
	Tools        []tool     `json:"tools,omitempty"`
	Instructions string     `json:"instructions,omitempty"`
	Input        []any      `json:"input"` // an item, or the raw JSON of one
}

type reasoning struct {
	Effort string `json:"effort"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`

	// Left out, it turns strict mode on, and the model fills every optional field.
	Strict bool `json:"strict"`
}

type item struct {
	Type      string     `json:"type,omitempty"`
	Role      model.Role `json:"role,omitempty"`
	Content   any        `json:"content,omitempty"`
	CallID    string     `json:"call_id,omitempty"`
	Name      string     `json:"name,omitempty"`
	Arguments string     `json:"arguments,omitempty"`
	Output    any        `json:"output,omitempty"`
}

func (c Client) body(req model.Request) body {
	params := c.Info.Accepted(req.Params)
	b := body{
		Model:        c.Server.Model,
		Stream:       true,
		CacheKey:     c.Server.CacheKey(req),
		MaxOutput:    params.MaxOutputTokens,
		Temperature:  params.Temperature,
		TopP:         params.TopP,
		Instructions: req.System,
	}
	if c.Info.OpenAIReasoning {
		b.Include = []string{"reasoning.encrypted_content"}
	}
	if params.Effort != "" {
		b.Reasoning = &reasoning{params.Effort}
	}
	for _, t := range req.Tools {
		b.Tools = append(b.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: t.Schema})
	}
	for _, message := range c.Server.History(req.Messages, transport.PortableID) {
		b.Input = append(b.Input, items(message)...)
	}
	return b
}

func items(m model.Message) (items []any) {
	switch {
	case m.Role == model.ToolResult:
		return []any{item{Type: "function_call_output", CallID: m.CallID, Output: content(m)}}
	case m.Native != nil:
		for _, raw := range gjson.ParseBytes(m.Native.Data).Array() {
			items = append(items, json.RawMessage(raw.Raw))
		}
		return items
	case strings.TrimSpace(m.Text) != "":
		items = append(items, item{Role: m.Role, Content: content(m)})
	}
	for _, call := range m.Calls {
		items = append(items, item{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: string(call.Args)})
	}
	return items
}

// content is the text alone, unless there are images.
func content(m model.Message) any {
	if len(m.Images) == 0 {
		return m.Text
	}
	parts := []map[string]string{{"type": "input_text", "text": m.Text}}
	for _, image := range m.Images {
		parts = append(parts, map[string]string{"type": "input_image", "image_url": image.DataURL(), "detail": "auto"})
	}
	return parts
}
