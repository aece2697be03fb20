package doctor

import (
	"context"
	"fmt"
	"os/exec"
	"runtime"
	"strings"

	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/run"
	"twa/internal/view/term"
)

// checkEnvironment tries the shell and the MCP servers as a run would open them.
func (e *examination) checkEnvironment(ctx context.Context, settings config.Settings) {
	env, err := run.OpenEnvironment(settings, e.Dir)
	if err != nil {
		e.report(Fault, "sandbox", err.Error(), "check --working-dir, and create each folder that the sandbox is to allow")
		return
	}
	defer env.Close()
	e.checkSandbox(ctx, settings, env)

	if len(settings.MCPServers) > 0 {
		e.waiting("Starting " + term.Plural(len(settings.MCPServers), "MCP server"))
	}
	for _, listing := range env.MCP.ListAll(ctx, patience) {
		if listing.Err != nil {
			e.report(Fault, "mcp", fmt.Sprintf("%s: %v", listing.Server, listing.Err),
				"correct its entry under mcpServers, or give it disabled: true")
		} else {
			e.report(OK, "mcp", listing.Server+" has "+term.Plural(len(listing.Tools), "tool"), "")
		}
	}
}

func (e *examination) checkSandbox(ctx context.Context, settings config.Settings, env *run.Environment) {
	const exposed, hidden = "readable", "hidden"
	result, err := env.Shell.Run(ctx, shell.Command{
		Text: `if test -s "$KEYS" && (: <"$KEYS") 2>/dev/null; then echo ` + exposed + `; else echo ` + hidden + `; fi`,
		Env:  []string{"KEYS=" + settings.Folders.EnvFile()}, Timeout: patience,
	})
	const unconfine = "--sandbox off runs commands unconfined"
	switch {
	case err != nil:
		e.report(Fault, "sandbox", "commands cannot start: "+err.Error(), unconfine)
	case result.Failed():
		e.report(Fault, "sandbox", fmt.Sprintf("a trivial command ended with status %d: %s", result.ExitCode, result.Output),
			"check BASH_ENV; "+unconfine)
	case settings.Sandbox.Mode == "off":
		e.report(Warning, "sandbox", "it is off, so commands can write anywhere and read twa's keys",
			"leave out --sandbox off, and mode: off under sandbox in your YAML")
	case env.Warning != "":
		e.report(Warning, "sandbox", env.Warning, sandboxAdvice())
	case settings.Folders.Config != "" && strings.HasSuffix(result.Output, exposed+"\n"):
		e.report(Fault, "sandbox", "a command under "+env.Mechanism+" could open "+settings.Folders.EnvFile(),
			"keep keys in the environment, not in that file")
	default:
		e.report(OK, "sandbox", "commands run under "+env.Mechanism+", and cannot read twa's keys", "")
	}
}

func sandboxAdvice() string {
	if runtime.GOOS != "linux" {
		return "run twa in a Linux container or virtual machine"
	}
	return "the whole sandbox needs Linux 6.2 with Landlock, or bubblewrap with user namespaces, and no key in a writable folder or a flag"
}

// program is one that twa can do without.
type program struct {
	names  []string // any will do
	absent Level
	use    string
	mend   string
}

func (e *examination) checkPrograms(servers []config.LanguageServer) {
	programs := []program{
		{[]string{"git"}, Warning, "--commit, twa bench and twa batch need it", "install git"},
		{[]string{"bash"}, Warning, "commands run in sh, though models write them for bash", "install bash"},
		{[]string{"docker", "podman"}, Note, "--docker needs one", "install Docker or Podman"},
		{[]string{"llama-server"}, Note, "local/ models need it", "install llama.cpp"},
		{[]string{"python3", "python"}, Note, "most tasks of twa bench need it", "install Python and pytest"},
	}
	if runtime.GOOS == "linux" {
		programs = append(programs, program{[]string{"bwrap"}, Note, "--no-network needs it to block all traffic", "install bubblewrap"})
	}
	for _, server := range servers {
		programs = append(programs, languageServer(server))
	}
	for _, p := range programs {
		if path := p.find(); path != "" {
			e.report(OK, "program", path, "")
		} else {
			e.report(p.absent, "program", "no "+strings.Join(p.names, " or ")+" on PATH: "+p.use, p.mend)
		}
	}
}

func languageServer(server config.LanguageServer) program {
	p := program{server.Command[:1], Note, "references in " + strings.Join(server.Extensions, ", ") + " files are found by name alone",
		"install " + server.Name}
	if server.Configured {
		p.absent, p.mend = Warning, "install "+server.Command[0]+", or correct its entry under language_servers"
	}
	return p
}

func (p program) find() string {
	for _, name := range p.names {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}
