package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// flagGroup is a heading of a command's help, and what declares the flags under it.
type flagGroup struct {
	title   string
	declare func(*pflag.FlagSet)
}

// addFlagGroups is for a command with too many flags for one list.
func addFlagGroups(cmd *cobra.Command, groups []flagGroup) {
	sets := make([]*pflag.FlagSet, len(groups))
	for i, group := range groups {
		sets[i] = pflag.NewFlagSet(group.title, pflag.ContinueOnError)
		sets[i].SortFlags = false
		group.declare(sets[i])
		cmd.Flags().AddFlagSet(sets[i])
	}
	usual := cmd.UsageFunc()
	cmd.SetUsageFunc(func(asked *cobra.Command) error {
		if asked != cmd { // subcommands inherit this function
			return usual(asked)
		}
		var text strings.Builder
		fmt.Fprintf(&text, "Usage:\n  %s\n  %s COMMAND\n\nExamples:\n%s\n\nCommands:\n", cmd.UseLine(), cmd.CommandPath(), cmd.Example)
		for _, sub := range cmd.Commands() {
			fmt.Fprintf(&text, "  %-*s %s\n", sub.NamePadding(), sub.Name(), sub.Short)
		}
		for _, set := range sets {
			fmt.Fprintf(&text, "\n%s:\n%s", set.Name(), set.FlagUsages())
		}
		_, err := fmt.Fprint(cmd.OutOrStderr(), text.String())
		return err
	})
}
