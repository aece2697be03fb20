package run

import (
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"

	"twa/internal/agent/mcp"
	"twa/internal/agent/tools"
	"twa/internal/code/index"
	"twa/internal/code/lsp"
	"twa/internal/code/summary"
	"twa/internal/config"
	"twa/internal/host/sandbox"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/text/secret"
)

// Doors is the access to one workspace, with no model and no log.
type Doors struct {
	Workspace *workspace.Workspace
	Shell     *shell.Shell
	Index     *index.Index
	Code      *lsp.Navigator
	Summaries *summary.Book
	Secrets   *secret.Masker
	MCP       *mcp.Pool

	// Warning says what the sandbox cannot enforce here, if anything.
	Warning string
	// Mechanism is what confines commands, if anything does.
	Mechanism string

	savings   config.Savings
	outputDir string
}

// Approval holds the questions to ask before a file changes, a command runs or
// an MCP server's tool is called. An error refuses. Nil asks nothing.
type Approval struct {
	Change  func(context.Context, workspace.Change) error
	Command func(context.Context, shell.Command) error
	Tool    func(context.Context, mcp.Call) error
}

// OpenDoors opens the workspace at dir. Its errors are SetupErrors.
func OpenDoors(settings config.Settings, dir string, approval Approval) (*Doors, error) {
	files, err := workspace.Open(dir)
	if err != nil {
		return nil, SetupError{err}
	}
	files.Approve = approval.Change
	files.Hide(settings.Folders.Config)
	d := &Doors{
		Workspace: files,
		Index:     index.Open(files.Root(), settings.Folders.Cache),
		Summaries: summary.Open(settings.Folders.Cache, files.Root(), files.Read),
		Secrets:   secret.New(settings.Secrets...),
		savings:   settings.Savings,
		outputDir: newOutputDir(filepath.Join(settings.Folders.State, "output")),
	}
	d.MCP = d.openMCP(settings, approval)
	box, err := d.openSandbox(settings)
	if err != nil {
		return nil, SetupError{err}
	}
	d.Shell, err = shell.New(shell.Options{
		Dir:       files.Root(),
		Env:       settings.ShellEnv,
		DropEnv:   config.KeyVariables(),
		Secrets:   d.Secrets,
		OutputDir: d.outputDir,
		Approve:   approval.Command,
		Sandbox:   box,
	})
	if err != nil {
		return nil, SetupError{err}
	}
	d.Code = lsp.New(lsp.Options{
		Root: files.Root(), Index: d.Index, Servers: settings.LanguageServers, Wait: settings.LanguageServerWait, Start: d.Shell.Serve,
	})
	return d, nil
}

// outputLifetime is how long the whole output of commands is kept.
const outputLifetime = 3 * 24 * time.Hour

// newOutputDir names a folder for one run's command output, and removes those of old runs.
func newOutputDir(parent string) string {
	entries, _ := os.ReadDir(parent) // there may be none yet
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > outputLifetime {
			_ = os.RemoveAll(filepath.Join(parent, entry.Name())) // the next run tries again
		}
	}
	return filepath.Join(parent, shortID())
}

func shortID() string { return strings.ToLower(rand.Text()[:6]) }

func (d *Doors) openSandbox(settings config.Settings) (*sandbox.Sandbox, error) {
	if settings.Sandbox.Mode == "off" {
		return nil, nil
	}
	policy := sandbox.Policy{
		Workspace:  d.Workspace.Root(),
		AllowWrite: settings.Sandbox.AllowWrite,
		Secrets:    d.Secrets,
		NoNetwork:  settings.Sandbox.NoNetwork,
	}
	if settings.Folders.Config != "" {
		policy.Hide = []string{settings.Folders.Config}
	}
	box, err := sandbox.New(policy)
	if err == nil {
		d.Warning, d.Mechanism = box.Status().Warning(), box.Status().Mechanism
	}
	return box, err
}

// ToolOptions are those of tools that work through these doors.
func (d *Doors) ToolOptions() tools.Options {
	return tools.Options{
		Workspace: d.Workspace, Shell: d.Shell, Index: d.Index, Secrets: d.Secrets, Savings: d.savings,
		Code: d.Code, Summary: d.Summaries.Of, Extra: tools.MCP(d.MCP, d.outputDir),
	}
}

// Close ends the MCP and language servers, and whatever commands have left running.
func (d *Doors) Close() error {
	d.MCP.Close()
	d.Code.Close()
	return d.Shell.Close()
}
