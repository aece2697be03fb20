// Package helptest holds the help of a program's commands to one standard.
package helptest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/cli/help"
	"twa/internal/view/term"
)

// Check fails unless cmd and each command below it has an example of itself, has
// the flags that its examples use, names each flag's value, and fits the width.
func Check(t *testing.T, cmd *cobra.Command) {
	t.Helper()
	path := cmd.CommandPath()
	if !strings.Contains(cmd.Example, path) {
		t.Errorf("%s has no example of itself", path)
	}
	for line := range strings.Lines(cmd.Example) {
		CommandLine(t, cmd.Root(), line)
	}
	for line := range strings.SplitSeq(help.Page(cmd), "\n") {
		if term.Width(line) > help.Width {
			t.Errorf("%s: too wide: %s", path, line)
		}
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		if value, _ := pflag.UnquoteUsage(flag); flag.NoOptDefVal == "" && (value == "" || value != strings.ToUpper(value)) {
			t.Errorf("%s --%s: name its value in capitals, between backquotes", path, flag.Name)
		}
	})
	for _, sub := range cmd.Commands() {
		Check(t, sub)
	}
}

// CommandLine fails if line calls root with a flag that is unknown or hidden. Any other line passes.
func CommandLine(t *testing.T, root *cobra.Command, line string) {
	t.Helper()
	own, _, _ := strings.Cut(regexp.MustCompile(`'[^']*'|"[^"]*"`).ReplaceAllString(line, "QUOTED"), " -- ")
	words := strings.Fields(own)
	if len(words) == 0 || words[0] != root.Name() {
		return
	}
	cmd, _, _ := root.Find(words[1:])
	cmd.InitDefaultHelpFlag()
	for _, flag := range regexp.MustCompile(` --([a-z-]+)`).FindAllStringSubmatch(own, -1) {
		if found := cmd.Flag(flag[1]); found == nil || found.Hidden {
			t.Errorf("%s has no flag --%s: %s", cmd.CommandPath(), flag[1], line)
		}
	}
}
