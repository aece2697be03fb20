package cli

import (
	"github.com/spf13/cobra"

	"twa/internal/cli/acp"
	"twa/internal/config"
	"twa/internal/run"
)

func acpCommand() *cobra.Command {
	var flags config.Flags
	cmd := &cobra.Command{
		Use:   "acp",
		Short: "Serve an editor, such as Zed or a JetBrains IDE",
		Long: "Speak the Agent Client Protocol on stdin and stdout. An editor starts this command, " +
			"and each of its conversations is a chat, with the settings that `twa` has in that folder.",
		Example: "  twa acp\n  twa acp --max-cost 2",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			outliveReader()
			return acp.Serve(cmd.Context(), func(dir string, past *run.Past) (config.Settings, error) {
				settings, err := loadSettings(config.Chat, flags, dir)
				if past != nil {
					past.Carry(&settings, flags)
					settings.Sandbox.NoNetwork = settings.Sandbox.NoNetwork || past.Start.NoNetwork
				}
				return settings, err
			}, cmd.InOrStdin(), cmd.OutOrStdout())
		},
	}
	addModelFlags(cmd.Flags(), &flags)
	addAgentFlags(cmd.Flags(), &flags)
	addVerifyFlags(cmd.Flags(), &flags)
	return cmd
}
