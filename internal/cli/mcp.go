package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"twa/internal/cli/mcpserver"
	"twa/internal/config"
	"twa/internal/run"
)

func mcpCommand() *cobra.Command {
	var workingDir string
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Serve locate, read, grep and edit to another agent",
		Long:  "Serve locate, read, grep and edit to another agent, as an MCP server on stdin and stdout. It needs no key.",
		Example: `  twa mcp --working-dir ~/src/app

  # In the other agent's configuration:
  {"mcpServers": {"twa": {"command": "twa", "args": ["mcp"]}}}`,
		Args: takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error { return serveMCP(cmd, workingDir) },
	}
	addWorkingDir(cmd.Flags(), &workingDir)
	return cmd
}

func serveMCP(cmd *cobra.Command, workingDir string) error {
	// None of the tools runs a command, so there is nothing to sandbox.
	settings, err := loadSettings(config.OneShot, config.Flags{Sandbox: "off"}, workingDir)
	if err != nil {
		return err
	}
	for _, warning := range settings.Warnings {
		fmt.Fprintln(cmd.ErrOrStderr(), "twa:", warning)
	}
	env, err := run.OpenEnvironment(settings, workingDir)
	if err != nil {
		return err
	}
	defer env.Close()
	return mcpserver.Serve(cmd.Context(), env.ToolOptions(), cmd.InOrStdin(), cmd.OutOrStdout())
}
