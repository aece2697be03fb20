// Package help gives twa and twa-fleet one voice: their help pages, and their
// words for a command line that cannot be read.
package help

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/view/term"
)

// Width is the most columns that a line of help takes.
const Width = 80

// The columns at which the descriptions of commands and flags start.
const (
	commandColumn = 14
	flagColumn    = 28
)

const headingKey = "heading"

// Install makes root and all below it print their help as Page does.
func Install(root *cobra.Command) {
	root.SilenceErrors, root.SilenceUsage = true, true
	root.SetHelpFunc(func(cmd *cobra.Command, _ []string) { fmt.Fprint(cmd.OutOrStdout(), Page(cmd)) })
	if root.HasSubCommands() {
		addCompletion(root)
	}
}

// addCompletion adds cobra's command for shell completion, in the words of the others.
func addCompletion(root *cobra.Command) {
	root.InitDefaultCompletionCmd()
	completion, _, _ := root.Find([]string{"completion"})
	completion.Short, completion.Long = "Print a script that makes a shell complete commands and flags", ""
	loading := map[string]string{"fish": "  %s | source", "powershell": "  %s | Out-String | Invoke-Expression"}
	var shells, examples []string
	for _, shell := range completion.Commands() {
		shell.Short, shell.Long = "Print the script for "+shell.Name(), ""
		shell.Example = fmt.Sprintf(cmp.Or(loading[shell.Name()], "  source <(%s)"), shell.CommandPath())
		shells, examples = append(shells, shell.Name()), append(examples, shell.Example)
	}
	completion.Example = strings.Join(examples, "\n")
	completion.Use, completion.Args = "completion SHELL", cobra.ArbitraryArgs
	completion.RunE = func(cmd *cobra.Command, _ []string) error {
		return cmd.FlagErrorFunc()(cmd, errors.New("name a shell: "+strings.Join(shells, ", ")))
	}
}

// Group declares flags that help shows under one heading.
func Group(set *pflag.FlagSet, heading string, declare func(*pflag.FlagSet)) {
	group := pflag.NewFlagSet(heading, pflag.ContinueOnError)
	set.SortFlags, group.SortFlags = false, false
	declare(group)
	group.VisitAll(func(flag *pflag.Flag) {
		flag.Annotations = map[string][]string{headingKey: {heading}}
		set.AddFlag(flag)
	})
}

// Alias lets the flag called name be given as other too, which help leaves out.
func Alias(set *pflag.FlagSet, name, other string) {
	alias := *set.Lookup(name)
	alias.Name, alias.Shorthand, alias.Hidden = other, "", true
	set.AddFlag(&alias)
}

// Page is a command's help. In its Long, an indented line stays as it is, and any other is wrapped.
func Page(cmd *cobra.Command) string {
	var p page
	for line := range strings.SplitSeq(cmp.Or(cmd.Long, cmd.Short+"."), "\n") {
		if strings.HasPrefix(line, " ") {
			p = append(p, line)
		} else {
			p.wrap(line, "")
		}
	}
	p.heading("Usage")
	if cmd.Runnable() {
		p = append(p, "  "+cmd.UseLine())
	}
	if cmd.HasAvailableSubCommands() {
		p = append(p, "  "+cmd.CommandPath()+" COMMAND [--help]")
	}
	if cmd.HasExample() {
		p.heading("Examples")
		p = append(p, cmd.Example)
	}
	p.commands(cmd)
	p.flags(cmd.Flags())
	return strings.Join(p, "\n") + "\n"
}

type page []string

func (p *page) heading(text string) { *p = append(*p, "", text+":") }

func (p *page) wrap(text, lead string) {
	*p = append(*p, term.Style{Width: Width}.Wrap(text, lead, strings.Repeat(" ", len(lead)))...)
}

func (p *page) row(name string, column int, text string) {
	if len(name)+2 > column {
		*p, name = append(*p, name), ""
	}
	p.wrap(text, fmt.Sprintf("%-*s", column, name))
}

func (p *page) commands(parent *cobra.Command) {
	rest := &cobra.Group{Title: "Commands"}
	if len(parent.Groups()) > 0 {
		rest.Title = "Other commands"
	}
	for _, group := range append(slices.Clone(parent.Groups()), rest) {
		first := true
		for _, cmd := range parent.Commands() {
			if cmd.GroupID != group.ID || !cmd.IsAvailableCommand() {
				continue
			}
			if first {
				p.heading(group.Title)
			}
			first = false
			p.row("  "+cmd.Name(), commandColumn, cmd.Short)
		}
	}
}

func (p *page) flags(set *pflag.FlagSet) {
	headings, under := []string{"Flags"}, map[string][]*pflag.Flag{}
	set.SortFlags = false
	set.VisitAll(func(flag *pflag.Flag) {
		heading := cmp.Or(strings.Join(flag.Annotations[headingKey], ""), headings[0])
		if !slices.Contains(headings, heading) {
			headings = append(headings, heading)
		}
		if !flag.Hidden && flag.Name != "help" {
			under[heading] = append(under[heading], flag)
		}
	})
	for _, heading := range headings {
		for i, flag := range under[heading] {
			if i == 0 {
				p.heading(heading)
			}
			p.flag(flag)
		}
	}
}

func (p *page) flag(flag *pflag.Flag) {
	name := "      --" + flag.Name
	if flag.Shorthand != "" {
		name = "  -" + flag.Shorthand + ", --" + flag.Name
	}
	value, text := pflag.UnquoteUsage(flag)
	if flag.NoOptDefVal == "" {
		name += " " + value
	}
	if !slices.Contains([]string{"", "0", "false", "[]"}, flag.DefValue) {
		text += " (default: " + flag.DefValue + ")"
	}
	p.row(name, flagColumn, text)
}
