package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/base/version"
	"twa/internal/cli/doctor"
	"twa/internal/cli/exit"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

func doctorCommand() *cobra.Command {
	var options doctor.Options
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the config, the model, the sandbox and the programs",
		Long: "Check what a run here would need, and say how to mend what is wrong. It asks the server for its list " +
			"of models, which is free, and calls the model only with --call. It exits with 1 if it finds a fault.",
		Example: "  twa doctor\n  twa doctor --call --model anthropic/claude-haiku-5-5\n  twa doctor --no-network",
		Args:    takes(0, 0),
		RunE:    func(cmd *cobra.Command, _ []string) error { return runDoctor(cmd, options) },
	}
	cmd.Flags().BoolVar(&options.Call, "call", false, "pay for one short model call, and show its cost")
	addWorkingDir(cmd.Flags(), &options.Dir)
	addModelFlags(cmd.Flags(), &options.Flags)
	addSandboxFlags(cmd.Flags(), &options.Flags)
	return cmd
}

func runDoctor(cmd *cobra.Command, options doctor.Options) error {
	out, found := cmd.OutOrStdout(), map[doctor.Level]int{}
	options.Waiting = func(text string) { fmt.Fprintln(cmd.ErrOrStderr(), plain.Visible(text)) }
	options.Report = func(f doctor.Finding) {
		found[f.Level]++
		text := strings.TrimSpace(f.Text)
		if f.Mend != "" {
			text += "\nTo mend: " + f.Mend
		}
		head := fmt.Sprintf("%-8s %-12s", f.Level, f.Topic)
		fmt.Fprintln(out, head+strings.ReplaceAll(plain.Visible(text), "\n", "\n"+strings.Repeat(" ", len(head))))
	}
	fmt.Fprintf(out, "twa %s\n\n", version.String())
	doctor.Examine(cmd.Context(), options)
	if err := cmd.Context().Err(); err != nil {
		return err
	}
	fmt.Fprintf(out, "\n%s, %s.\n", term.Plural(found[doctor.Fault], "fault"), term.Plural(found[doctor.Warning], "warning"))
	if found[doctor.Fault] > 0 {
		return exitError{code: exit.Error}
	}
	return nil
}
