package cli

import "github.com/spf13/cobra"

func benchCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bench", Short: "Measure twa on graded tasks"}
	cmd.AddCommand(benchLocateCommand())
	return cmd
}
