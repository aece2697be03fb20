package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/agent/tools"
	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/run"
)

func toolCommand() *cobra.Command {
	var flags config.Flags
	var workingDir string
	cmd := &cobra.Command{
		Use:   "tool NAME JSON",
		Short: "Run one tool, and print what the model would get",
		Long: "Run one tool with no model, and print what the model would get. JSON may be - for stdin.\n\nThe tools: " +
			strings.Join(tools.Names(), ", ") + ".",
		Example: `  twa tool smart_reader '{"path": "src/shapes.py::area"}'
  twa tool grep '{"pattern": "def area"}' --working-dir ../shapes`,
		Args: takes(2, 2),
		RunE: func(cmd *cobra.Command, args []string) error {
			call, err := readCall(cmd, args[0], args[1])
			if err != nil {
				return err
			}
			return runTool(cmd, flags, workingDir, call)
		},
	}
	addWorkingDir(cmd.Flags(), &workingDir)
	cmd.Flags().StringVar(&flags.AgentConfig, "agent-config", "", "the agent's YAML `FILE`, whose switches apply")
	addSavingFlags(cmd.Flags(), &flags)
	addSandboxFlags(cmd.Flags(), &flags)
	return cmd
}

func readCall(cmd *cobra.Command, name, args string) (call model.Call, err error) {
	if args == "-" {
		if args, err = readText(cmd, "-", maxToolArgs); err != nil {
			return call, err
		}
	}
	call = model.Call{Name: name, Args: []byte(args)}
	if err := json.Unmarshal(call.Args, new(map[string]json.RawMessage)); err != nil {
		call.Args, call.Broken = []byte("{}"), "the arguments are not a JSON object: "+err.Error()
	}
	return call, nil
}

const maxToolArgs = 64 << 20

func runTool(cmd *cobra.Command, flags config.Flags, workingDir string, call model.Call) error {
	settings, err := loadSettings(config.OneShot, flags, workingDir)
	if err != nil {
		return err
	}
	if call.Name == "mcp" && len(settings.MCPServers) == 0 {
		const none = "no MCP server is configured: name one under mcpServers in config.yaml, or in a trusted .twa.yaml"
		return usageErrorf("%s", strings.Join(append(settings.Warnings, none), "\n"))
	}
	env, err := run.OpenEnvironment(settings, workingDir)
	if err != nil {
		return err
	}
	defer env.Close()
	for _, warning := range append(settings.Warnings, env.Warning) {
		if warning != "" {
			fmt.Fprintln(cmd.ErrOrStderr(), "twa:", warning)
		}
	}

	options := env.ToolOptions()
	options.Blind = true
	set, err := tools.New(tools.Names(), options)
	if err != nil {
		return err
	}
	result := set.Batch()(cmd.Context(), set.Resolve(call))
	fmt.Fprintln(cmd.OutOrStdout(), result.Text)
	if result.IsError {
		return exitError{code: exit.Error}
	}
	return nil
}
