package cli

import (
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/cli/help"
	"twa/internal/host/disk"
)

// originalFlags are token-wise-agent's. A prefix that was unambiguous there keeps
// its meaning, whatever flags have come since.
var originalFlags = []string{
	"interactive", "list-tools", "model", "base-url", "api-key", "max-steps", "working-dir", "quiet", "agent-config",
	"run-id", "task-id", "save-only-last-traj", "no-save-only-last-traj", "traj-output", "help",
}

// likeArgparse rewrites a command line so that it is read as Python's argparse
// would: a flag may be shortened, and text with a space in it is no flag even if
// it starts with a dash.
func likeArgparse(root *cobra.Command, args []string) ([]string, error) {
	if len(args) > 0 && strings.HasPrefix(args[0], cobra.ShellCompRequestCmd) {
		return args, nil // a shell wants the last word completed, not guessed at
	}
	cmd, _, _ := root.Find(args) // on failure it returns the root, and running that reports it
	cmd.InitDefaultHelpFlag()
	cmd.InitDefaultVersionFlag()

	var rewritten, dashedText []string
	for i := 0; i < len(args); i++ {
		name, value, hasValue := strings.Cut(args[i], "=")
		switch {
		case args[i] == "--":
			return slices.Concat(rewritten, args[i:], dashedText), nil
		case strings.HasPrefix(name, "-") && strings.ContainsAny(name, " \n"):
			dashedText = append(dashedText, args[i])
			continue
		case !strings.HasPrefix(name, "--"):
			rewritten = append(rewritten, args[i])
			continue
		}
		flag, err := findFlag(cmd.Flags(), name[2:])
		switch {
		case err != nil:
			return nil, err
		case flag == nil:
			rewritten = append(rewritten, args[i])
		case hasValue:
			rewritten = append(rewritten, "--"+flag.Name+"="+disk.ExpandHome(value)) // a shell expands only --flag ~/path
		case flag.Name == "resume" && flag.NoOptDefVal == "" && (i+1 == len(args) || strings.HasPrefix(args[i+1], "-")):
			rewritten = append(rewritten, "--resume=") // its value is optional, which pflag allows only after an =
		case flag.NoOptDefVal == "" && i+1 < len(args):
			i++
			rewritten = append(rewritten, "--"+flag.Name+"="+args[i])
		default:
			rewritten = append(rewritten, "--"+flag.Name)
		}
	}
	if dashedText != nil {
		rewritten = slices.Concat(rewritten, []string{"--"}, dashedText)
	}
	return rewritten, nil
}

// findFlag returns the flag that prefix stands for, or nil if there is none.
func findFlag(set *pflag.FlagSet, prefix string) (*pflag.Flag, error) {
	if flag := set.Lookup(prefix); flag != nil {
		return flag, nil
	}
	var names, originals []string
	set.VisitAll(func(flag *pflag.Flag) {
		if !flag.Hidden && strings.HasPrefix(flag.Name, prefix) {
			names = append(names, flag.Name)
			if slices.Contains(originalFlags, flag.Name) {
				originals = append(originals, flag.Name)
			}
		}
	})
	switch {
	case len(originals) == 1:
		return set.Lookup(originals[0]), nil
	case len(names) == 1:
		return set.Lookup(names[0]), nil
	case len(names) > 1:
		return nil, usageErrorf("--%s could be --%s", prefix, strings.Join(names, " or --"))
	}
	return nil, nil
}

// flagError words a flag that could not be read.
func flagError(cmd *cobra.Command, err error) error {
	// The flag may be right for the command that was meant.
	if !cmd.HasParent() && cmd.HasSubCommands() && errors.As(err, new(*pflag.NotExistError)) {
		if slip := checkNotACommand(cmd, cmd.Flags().Arg(0)); slip != nil {
			return slip
		}
	}
	return usageError(help.FlagError(cmd, err))
}
