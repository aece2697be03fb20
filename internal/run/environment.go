package run

import (
	"context"
	"crypto/rand"
	"path/filepath"
	"strings"
	"time"

	"twa/internal/agent/mcp"
	"twa/internal/agent/tools"
	"twa/internal/code/index"
	"twa/internal/code/lsp"
	"twa/internal/code/summary"
	"twa/internal/config"
	"twa/internal/host/disk"
	"twa/internal/host/sandbox"
	"twa/internal/host/shell"
	"twa/internal/host/snapshot"
	"twa/internal/host/workspace"
	"twa/internal/text/secret"
	"twa/internal/verify/runner"
)

// Environment is what tools act on: one workspace, its shell, its index and its
// servers. It has no model and no log.
type Environment struct {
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
	Change  func(context.Context, disk.Change) error
	Command func(context.Context, shell.Command) error
	Tool    func(context.Context, mcp.Call) error
}

type byUserKey struct{}

// byUser marks work that the user asked for in so many words, such as a command of their own.
func byUser(ctx context.Context) context.Context { return context.WithValue(ctx, byUserKey{}, true) }

// ByUser tells an Approval that what it is asked about is the user's own doing, not the model's.
func ByUser(ctx context.Context) bool { return ctx.Value(byUserKey{}) != nil }

// OpenEnvironment opens the workspace at dir for a command that calls no model
// and asks no approval. Its errors are SetupErrors.
func OpenEnvironment(settings config.Settings, dir string) (*Environment, error) {
	return openEnvironment(Options{Settings: settings, Dir: dir}, Secrets(settings, dir), nil, nil)
}

// openEnvironment tells notice, if set, of a language server that fails. ownPaths are the files that the caller will write.
func openEnvironment(options Options, secrets *secret.Masker, notice func(string), ownPaths []string) (*Environment, error) {
	settings, approval := options.Settings, options.Approval
	files, err := workspace.OpenWith(options.Dir, workspace.Options{
		Approve:     approval.Change,
		SnapshotDir: settings.Folders.Snapshots(),
		OwnPaths:    append(ownFolders(settings.Folders), ownPaths...),
		Secrets:     secrets,
	})
	if err != nil {
		return nil, SetupError{err}
	}
	policy := sandboxPolicy(settings, files.Root(), secrets)
	if files.Hide(policy.Hide...); settings.Sandbox.Mode != "off" {
		files.Hide(policy.Credentials()...)
	}
	e := &Environment{
		Workspace: files,
		Index:     index.Open(files.Root(), settings.Folders.Cache),
		Summaries: summary.Open(settings.Folders.Cache, files.Root(), files.Read),
		Secrets:   secrets,
		savings:   settings.Savings,
		outputDir: newOutputDir(filepath.Join(settings.Folders.State, "output")),
	}
	e.MCP = e.openMCP(settings, approval)
	box, err := e.openSandbox(settings, policy)
	if err != nil {
		return nil, SetupError{err}
	}
	e.Shell, err = shell.New(shell.Options{
		Dir:       files.Root(),
		Env:       settings.ShellEnv,
		DropEnv:   config.KeyVariables(),
		Secrets:   e.Secrets,
		OutputDir: e.outputDir,
		Approve:   approval.Command,
		Track:     files.Track,
		Sandbox:   box,
	})
	if err != nil {
		return nil, SetupError{err}
	}
	e.Code = lsp.New(lsp.Options{
		Root: files.Root(), Index: e.Index, Servers: settings.LanguageServers, Wait: settings.LanguageServerWait,
		Start: e.Shell.Serve, Notice: notice,
	})
	return e, nil
}

// Snapshots returns the store that undoes what runs did in the workspace at root.
func Snapshots(folders config.Folders, root string) *snapshot.Store {
	return snapshot.NewStore(folders.Snapshots(), root, ownFolders(folders)...)
}

// ownFolders may lie inside a workspace, but are never part of a change.
func ownFolders(folders config.Folders) []string { return []string{folders.State, folders.Cache} }

// outputLifetime is how long the whole output of commands is kept.
const outputLifetime = 3 * 24 * time.Hour

// newOutputDir names a folder for one run's command output, and removes those of old runs.
func newOutputDir(parent string) string {
	disk.RemoveOlder(parent, outputLifetime)
	return filepath.Join(parent, shortID())
}

func shortID() string { return strings.ToLower(rand.Text()[:6]) }

func sandboxPolicy(settings config.Settings, root string, secrets *secret.Masker) sandbox.Policy {
	policy := sandbox.Policy{
		Workspace:  root,
		AllowWrite: settings.Sandbox.AllowWrite,
		AllowRead:  settings.Sandbox.AllowRead,
		Secrets:    secrets,
		NoNetwork:  settings.Sandbox.NoNetwork,
	}
	if settings.Folders.Config != "" {
		policy.Hide = []string{settings.Folders.Config}
	}
	return policy
}

func (e *Environment) openSandbox(settings config.Settings, policy sandbox.Policy) (*sandbox.Sandbox, error) {
	if settings.Sandbox.Mode == "off" {
		return nil, nil
	}
	box, err := sandbox.New(policy)
	if err == nil {
		e.Warning, e.Mechanism = box.Status().Warning(), box.Status().Mechanism
	}
	return box, err
}

// ToolOptions are those of tools that work in this environment.
func (e *Environment) ToolOptions() tools.Options {
	return tools.Options{
		Workspace: e.Workspace, Shell: e.Shell, Index: e.Index, Secrets: e.Secrets, Savings: e.savings,
		Code: e.Code, Summary: e.Summaries.Of, Extra: tools.MCP(e.MCP, e.outputDir), Activation: e.activation,
	}
}

// activation looks each time, since the model may make the virtualenv.
func (e *Environment) activation() []string {
	variables := map[string]string{}
	for _, entry := range e.Shell.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		variables[name] = value
	}
	return runner.Project{Root: e.Workspace.Root(), Getenv: func(name string) string { return variables[name] }}.Activation()
}

// Close ends the MCP and language servers, and whatever commands have left running.
func (e *Environment) Close() error {
	e.MCP.Close()
	e.Code.Close()
	return e.Shell.Close()
}
