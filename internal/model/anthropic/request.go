package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

// The protocol requires an output limit, even of a model that the catalogue lacks.
const fallbackMaxOutput = 16384

type body struct {
	Model        string        `json:"model,omitempty"`
	Version      string        `json:"anthropic_version,omitempty"`
	Stream       bool          `json:"stream,omitempty"`
	MaxTokens    int           `json:"max_tokens"`
	Temperature  *float64      `json:"temperature,omitempty"`
	TopP         *float64      `json:"top_p,omitempty"`
	TopK         *int          `json:"top_k,omitempty"`
	Thinking     *thinking     `json:"thinking,omitempty"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
	Tools        []tool        `json:"tools,omitempty"`
	System       []block       `json:"system,omitempty"`
	Messages     []message     `json:"messages"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role    model.Role `json:"role"`
	Content []any      `json:"content"` // a block, or the raw JSON of one
}

type block struct {
	Type      string                  `json:"type"`
	Text      string                  `json:"text,omitempty"`
	ID        string                  `json:"id,omitempty"`
	Name      string                  `json:"name,omitempty"`
	Input     json.RawMessage         `json:"input,omitempty"`
	ToolUseID string                  `json:"tool_use_id,omitempty"`
	Content   any                     `json:"content,omitempty"` // text, or blocks
	Source    *source                 `json:"source,omitempty"`
	IsError   bool                    `json:"is_error,omitempty"`
	Cache     *transport.CacheControl `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func (c Client) body(req model.Request, marker *transport.CacheControl) body {
	b := body{
		Model:     c.Server.Model,
		Stream:    true,
		MaxTokens: cmp.Or(req.Params.MaxOutputTokens, c.Info.MaxOutput, fallbackMaxOutput),
		Messages:  messages(c.Server.History(req.Messages, transport.PortableID), marker, req.Final),
	}
	if strings.TrimSpace(req.System) != "" {
		b.System = []block{{Type: "text", Text: req.System, Cache: marker}}
	}
	for _, t := range req.Tools {
		b.Tools = append(b.Tools, tool(t))
	}
	params := c.Info.Accepted(req.Params)
	b.Temperature, b.TopP, b.TopK = params.Temperature, params.TopP, params.TopK
	b.setEffort(params.Effort, c.Info.ThinkingBudget)
	return b
}

func (b *body) setEffort(effort string, byBudget bool) {
	const smallestBudget = 1024
	switch {
	case effort == "":
	case effort == "none":
		b.Thinking = &thinking{Type: "disabled"}
	case !byBudget:
		if effort == "minimal" {
			effort = "low"
		}
		b.Thinking, b.OutputConfig = &thinking{Type: "adaptive"}, &outputConfig{effort}
	case b.MaxTokens/2 >= smallestBudget:
		budgets := map[string]int{"minimal": smallestBudget, "low": 2048, "medium": 8192, "high": 16384}
		b.Thinking = &thinking{Type: "enabled", Budget: min(cmp.Or(budgets[effort], b.MaxTokens), b.MaxTokens/2)}
	}
}

// messages joins neighbours of one role, which puts a turn's results in one message.
func messages(history []model.Message, marker *transport.CacheControl, final bool) (wire []message) {
	points := transport.CachePoints(history, final)
	for i, m := range history {
		role, content := model.Assistant, assistantBlocks(m)
		if m.Role != model.Assistant {
			input := inputBlocks(m)
			if slices.Contains(points, i) {
				input[len(input)-1].Cache = marker
			}
			role, content = model.User, nil
			for _, b := range input {
				content = append(content, b)
			}
		}
		if last := len(wire) - 1; last >= 0 && wire[last].Role == role {
			wire[last].Content = append(wire[last].Content, content...)
		} else {
			wire = append(wire, message{role, content})
		}
	}
	return wire
}

func inputBlocks(m model.Message) []block {
	blocks := []block{{Type: "text", Text: m.Text}}
	for _, image := range m.Images {
		blocks = append(blocks, block{Type: "image", Source: &source{"base64", image.MediaType, image.Data}})
	}
	if m.Role != model.ToolResult {
		return blocks
	}
	result := block{Type: "tool_result", ToolUseID: m.CallID, Content: m.Text, IsError: m.IsError}
	if len(m.Images) > 0 {
		result.Content = blocks
	}
	return []block{result}
}

func assistantBlocks(m model.Message) (blocks []any) {
	if m.Native != nil {
		for _, raw := range gjson.ParseBytes(m.Native.Data).Array() {
			blocks = append(blocks, json.RawMessage(raw.Raw))
		}
		return blocks
	}
	if strings.TrimSpace(m.Text) != "" {
		blocks = append(blocks, block{Type: "text", Text: m.Text})
	}
	for _, call := range m.Calls {
		blocks = append(blocks, toolUse(call))
	}
	return blocks
}

func toolUse(call model.Call) block {
	return block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: call.Args}
}
