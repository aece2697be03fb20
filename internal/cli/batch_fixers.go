package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/jobs/batch"
	"twa/internal/run"
	"twa/internal/verify"
)

func fixersCommand() *cobra.Command {
	var flags config.Flags
	var workingDir string
	cmd := &cobra.Command{
		Use:     batch.FixersCommand + " PATH",
		Short:   "Run the project's fixers on a path, for twa batch",
		Example: "  twa " + batch.FixersCommand + " src",
		Hidden:  true,
		Args:    takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			settings, err := loadSettings(config.OneShot, flags, workingDir)
			if err != nil {
				return err
			}
			env, err := run.OpenEnvironment(settings, workingDir)
			if err != nil {
				return err
			}
			defer env.Close()
			none := func(context.Context) (verify.Changes, error) { return verify.Changes{}, nil }
			by, err := batch.Fix(cmd.Context(), env, verify.Options{Changes: none}, args[0])
			fmt.Fprintln(cmd.OutOrStdout(), by)
			return err
		},
	}
	addWorkingDir(cmd.Flags(), &workingDir)
	cmd.Flags().StringVar(&flags.AgentConfig, "agent-config", "", "the agent's YAML `FILE`, whose switches apply")
	addSandboxFlags(cmd.Flags(), &flags)
	return cmd
}
