package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

// manPage describes a whole program on one page. Cobra's own generator makes a
// page of each command, reads help as Markdown, and drops the names of flags' values.
func manPage(root *cobra.Command, source, date string) string {
	var page strings.Builder
	fmt.Fprintf(&page, ".TH %s 1 %s %q\n", strings.ToUpper(root.Name()), date, source)
	fmt.Fprintf(&page, ".SH NAME\n%s \\- %s\n", roff(root.Name()), roff(root.Short))
	fmt.Fprintf(&page, ".SH SYNOPSIS\n%s\n", roff(root.UseLine()))
	if root.HasSubCommands() {
		fmt.Fprintf(&page, ".br\n%s COMMAND [flags]\n", roff(root.Name()))
	}
	page.WriteString(".SH DESCRIPTION\n")
	describe(&page, root)
	if root.HasSubCommands() {
		page.WriteString(".SH COMMANDS\n")
	}
	for _, cmd := range walk(root)[1:] {
		if cmd.IsAvailableCommand() && !strings.Contains(cmd.CommandPath(), " completion ") {
			fmt.Fprintf(&page, ".SS %s\n", roff(cmd.UseLine()))
			describe(&page, cmd)
		}
	}
	page.WriteString(".SH SEE ALSO\nThe manual, with settings and exit codes, starts at share/doc/twa/README.md.\n")
	return page.String()
}

func describe(page *strings.Builder, cmd *cobra.Command) {
	about := strings.TrimSpace(cmp.Or(cmd.Long, cmd.Short))
	page.WriteString(strings.ReplaceAll(roff(about), "\n\n", "\n.PP\n") + "\n")
	if cmd.Example != "" {
		fmt.Fprintf(page, ".PP\n.nf\n%s\n.fi\n", roff(cmd.Example))
	}
	cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Hidden {
			return
		}
		value, usage := pflag.UnquoteUsage(flag)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default: " + flag.DefValue + ")"
		}
		fmt.Fprintf(page, ".TP\n\\fB%s\\fP", roff(strings.Join(spellings(flag), ", ")))
		if flag.NoOptDefVal == "" {
			fmt.Fprintf(page, " \\fI%s\\fP", roff(value))
		}
		fmt.Fprintf(page, "\n%s\n", roff(usage))
	})
}

func spellings(flag *pflag.Flag) []string {
	if flag.Shorthand == "" {
		return []string{"--" + flag.Name}
	}
	return []string{"-" + flag.Shorthand, "--" + flag.Name}
}

// roff escapes text so that it is shown as it is, and commands can be pasted.
func roff(text string) string {
	escaper := strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "`", `\(ga`, `"`, `\(dq`, "~", `\(ti`, "^", `\(ha`, "\n.", "\n\\&.")
	return escaper.Replace("\n" + text)[1:]
}
