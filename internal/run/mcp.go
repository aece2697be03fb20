package run

import (
	"context"
	"os"
	"slices"
	"strings"

	"twa/internal/agent/mcp"
	"twa/internal/config"
)

// openMCP prepares the configured MCP servers, and starts none of them.
func (e *Environment) openMCP(settings config.Settings, approval Approval) *mcp.Pool {
	approve := approval.Tool
	if approve != nil {
		approve = func(ctx context.Context, call mcp.Call) error {
			return e.Workspace.WaitForUser(ctx, func() error { return approval.Tool(ctx, call) })
		}
	}
	return mcp.New(mcp.Options{
		Servers: settings.MCPServers,
		Dir:     e.Workspace.Root(),
		Environ: e.environWithoutSecrets,
		Approve: approve,
	})
}

// environWithoutSecrets also leaves out a key that is copied under another name,
// and the token that the config gives to one server alone.
func (e *Environment) environWithoutSecrets() []string {
	return slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return slices.Contains(config.KeyVariables(), name) || e.Secrets.Mask(value) != value
	})
}

// noticeDeadServers is called at the end of a turn, and not as a server fails, so
// that no event arrives while the run's totals are read or the user is typing.
func (s *session) noticeDeadServers() {
	for _, failure := range s.env.MCP.Failures() {
		s.log.Notice(failure)
	}
}
