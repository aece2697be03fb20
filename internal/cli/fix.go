package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/run"
	"twa/internal/text/script"
)

func fixCommand() *cobra.Command {
	var flags config.Flags
	var output outputFlags
	job := run.Job{Options: run.Options{Fix: true}}
	cmd := &cobra.Command{
		Use:   "fix [-- COMMAND]",
		Short: "Mend whatever fails, with no prompt",
		Long: "Run COMMAND, or else the project's linters and tests. If something fails, try the project's formatters and safe lint " +
			"fixes, and only then the model. The same checks verify the result. If nothing fails, or a fixer is enough, no key is needed.",
		Example: "  twa fix\n  twa fix -- go test ./...\n  twa fix --commit -- 'make lint && make test'",
		Args:    cobra.ArbitraryArgs,
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			switch {
			case len(args) > 0 && cmd.ArgsLenAtDash() != 0:
				words := strings.Join(args, " ")
				return usageErrorf("a command goes after --, as in: twa fix -- %s\nA task goes in quotes: twa %q", words, "fix "+words)
			case len(args) == 1: // it may be a whole script
				flags.Verify = args
			case len(args) > 1 && strings.Contains(args[0], "="): // quoted, CI=1 would be a program's name
				flags.Verify = []string{"env " + script.Join(args...)}
			case len(args) > 1:
				flags.Verify = []string{script.Join(args...)}
			}
			if job.Settings, err = loadSettings(config.OneShot, flags, job.Dir); err != nil {
				return err
			}
			job.Settings.Savings.Gate, job.Settings.RequireVerified = true, false
			return output.solve(cmd, job)
		},
	}
	set := cmd.Flags()
	addWorkingDir(set, &job.Dir)
	set.BoolVar(&job.Commit, "commit", false, "commit twa's own change once it is done")
	output.add(set)
	addModelFlags(set, &flags)
	addLimitFlags(set, &flags)
	addSandboxFlags(set, &flags)
	return cmd
}
