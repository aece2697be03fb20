// Package mcpserver offers twa's locate, read, grep and edit to other agents over MCP.
package mcpserver

import (
	"context"
	"encoding/json"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/agent/tools"
	"twa/internal/base/version"
	"twa/internal/model"
)

// offer is one of twa's tools as other agents see it. They have no system prompt
// of twa's to explain it, so its description says more than the tool's own.
type offer struct {
	name, tool  string
	description string
	writes      bool
}

func offers() []offer {
	return []offer{
		{name: "locate", tool: locateName, description: "Find the code that a task or bug report is about. " +
			"Returns the likeliest definitions verbatim, further candidates and their tests. Start here."},
		{name: "read", tool: "smart_reader", description: "Read a path: file, file:10-80, file::Class.method, ::Name (anywhere) or a folder. " +
			"A long file gives its outline."},
		{name: "grep", tool: "grep", description: "Search by regex, honouring ignore rules. " +
			"Matches are grouped by enclosing definition, definitions first."},
		{name: "edit", tool: "smart_editor", writes: true, description: "Replace old (short, unique) by new; slips in whitespace are forgiven. " +
			"Without old, new replaces the definition at path file::Class.method, or is the whole file."},
	}
}

// newServer returns a server of the tools that work with options.
func newServer(options tools.Options) (*mcp.Server, error) {
	options.Blind = true
	options.Savings.Dedupe = false // the caller may have dropped what it was sent
	options.Extra = []tools.Tool{locateTool()}
	set, err := tools.New(tools.Names(), options)
	if err != nil {
		return nil, err
	}
	schemas := map[string]json.RawMessage{}
	for _, spec := range set.Specs() {
		schemas[spec.Name] = spec.Schema
	}

	server := mcp.NewServer(&mcp.Implementation{Name: "twa", Version: version.String()}, &mcp.ServerOptions{
		Instructions: "Paths are relative to " + options.Workspace.Root() + ".",
	})
	shared := &toolbox{set: set}
	for _, o := range offers() {
		server.AddTool(&mcp.Tool{
			Name:        o.name,
			Description: o.description,
			InputSchema: schemas[o.tool],
			Annotations: &mcp.ToolAnnotations{ReadOnlyHint: !o.writes, OpenWorldHint: new(false)},
		}, shared.handler(o.tool))
	}
	return server, nil
}

// toolbox lets concurrent requests take turns at a Set.
type toolbox struct {
	mu  sync.Mutex
	set *tools.Set
}

func (t *toolbox) handler(tool string) mcp.ToolHandler {
	return func(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		call := model.Call{Name: tool, Args: request.Params.Arguments}
		if len(call.Args) == 0 {
			call.Args = []byte("{}")
		}
		t.mu.Lock()
		defer t.mu.Unlock()
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		defer t.set.Forget()
		result := t.set.Batch()(ctx, call)
		if result.Outcome.NotRun { // such a text starts with the tool's name, and the caller knows another
			result.Text = request.Params.Name + strings.TrimPrefix(result.Text, tool)
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: result.Text}}, IsError: result.IsError}, nil
	}
}
