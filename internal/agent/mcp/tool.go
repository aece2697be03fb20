package mcp

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/tidwall/gjson"

	"twa/internal/base/rawjson"
	"twa/internal/config"
)

// maxTools ends the listing of a server whose pages never do.
const maxTools = 5000

// Tool is one tool of a server.
type Tool struct {
	Server, Name string
	Description  string
	Schema       json.RawMessage // of its arguments

	readOnly bool
}

// tools asks anew each time, so a server's changes need no notification.
func (l *link) tools(ctx context.Context, server config.MCPServer) ([]Tool, error) {
	if offers := l.session.InitializeResult().Capabilities; offers != nil && offers.Tools == nil {
		return nil, nil
	}
	return ask(ctx, l, listLimit, func(ctx context.Context) (tools []Tool, _ error) {
		cursors, names := map[string]bool{}, map[string]bool{}
		// The last page has no cursor, as the first has none. Some servers repeat theirs instead.
		for cursor := ""; !cursors[cursor] && len(names)+len(cursors) < maxTools; {
			page, err := l.session.ListTools(ctx, &sdk.ListToolsParams{Cursor: cursor})
			if err != nil {
				return tools, err
			}
			for _, tool := range page.Tools {
				if !names[tool.Name] && server.Offers(tool.Name) {
					tools = append(tools, toolOf(server.Name, tool))
				}
				names[tool.Name] = true
			}
			cursors[cursor], cursor = true, page.NextCursor
		}
		return tools, nil
	})
}

func toolOf(server string, tool *sdk.Tool) Tool {
	return Tool{
		Server: server, Name: tool.Name, Description: strings.TrimSpace(tool.Description),
		Schema:   []byte(compact(tool.InputSchema)),
		readOnly: tool.Annotations != nil && tool.Annotations.ReadOnlyHint,
	}
}

// ID names the tool among those of all servers.
func (t Tool) ID() string { return t.Server + "/" + t.Name }

// Missing lists the required arguments that are not among those given.
func (t Tool) Missing(arguments json.RawMessage) (names []string) {
	given := gjson.ParseBytes(arguments).Map()
	for _, name := range gjson.GetBytes(t.Schema, "required").Array() {
		if !given[name.Str].Exists() {
			names = append(names, name.Str)
		}
	}
	return names
}

// Signature is enough to call most tools by, in a fraction of their schema's
// tokens: name(text, count?:integer). A parameter with no type is a string.
func (t Tool) Signature() string {
	properties := gjson.GetBytes(t.Schema, "properties")
	var parameters []string
	optional := properties.Map()
	for _, name := range t.Missing(nil) {
		parameters = append(parameters, name+typeSuffix(optional[name]))
		delete(optional, name)
	}
	properties.ForEach(func(name, schema gjson.Result) bool {
		if optional[name.Str].Exists() {
			parameters = append(parameters, name.Str+"?"+typeSuffix(schema))
		}
		return true
	})
	return t.Name + "(" + strings.Join(parameters, ", ") + ")"
}

func typeSuffix(schema gjson.Result) string {
	if name := typeName(schema); name != "string" {
		return ":" + name
	}
	return ""
}

func typeName(schema gjson.Result) string {
	const fewChoices = 6
	var names []string
	if choices := schema.Get("enum").Array(); len(choices) > 0 && len(choices) <= fewChoices {
		for _, choice := range choices {
			names = append(names, choice.Raw)
		}
		return strings.Join(names, "|")
	}
	for _, variant := range append(schema.Get("anyOf").Array(), schema) {
		for _, kind := range variant.Get("type").Array() {
			switch kind.Str {
			case "null":
			case "array":
				names = append(names, "["+typeName(variant.Get("items"))+"]")
			default:
				names = append(names, kind.Str)
			}
		}
	}
	if len(names) == 0 {
		return "any"
	}
	return strings.Join(names, "|")
}

// Result is a tool's answer, as text.
type Result struct {
	Text    string
	IsError bool
}

func resultOf(answer *sdk.CallToolResult) Result {
	var parts []string
	for _, content := range answer.Content {
		parts = append(parts, textOf(content))
	}
	// Structured content is by convention repeated in the text, where there is any.
	if len(parts) == 0 && answer.StructuredContent != nil {
		parts = append(parts, compact(answer.StructuredContent))
	}
	return Result{Text: strings.Join(parts, "\n"), IsError: answer.IsError}
}

func textOf(content sdk.Content) string {
	notShown := func(kind string, data []byte) string {
		return fmt.Sprintf("[%s, %d bytes, not shown]", kind, len(data))
	}
	switch c := content.(type) {
	case *sdk.TextContent:
		return c.Text
	case *sdk.ImageContent:
		return notShown(c.MIMEType, c.Data)
	case *sdk.AudioContent:
		return notShown(c.MIMEType, c.Data)
	case *sdk.ResourceLink:
		return fmt.Sprintf("[link: %s %s]", c.Name, c.URI)
	case *sdk.EmbeddedResource:
		if r := c.Resource; r != nil && len(r.Blob) > 0 {
			return notShown(r.URI, r.Blob)
		} else if r != nil {
			return r.URI + "\n" + r.Text
		}
	}
	return "[content that cannot be shown]"
}

// compact encodes a value that was decoded from JSON, and so cannot fail to encode.
func compact(value any) string {
	data, _ := rawjson.Marshal(value)
	return string(data)
}
