package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"twa/internal/base/testenv"
)

// Scripts depend on every line of the list, so TWA_TEST_UPDATE can only add to it.
// A hidden flag is no promise, unless it is listed already, as other spellings are.
func TestNoCommandOrFlagIsEverTakenAway(t *testing.T) {
	var lines []string
	promises := slices.Collect(strings.Lines(testenv.Read(t, "testdata/commands.txt")))
	for _, root := range programs() {
		for _, cmd := range walk(root) {
			path := cmd.CommandPath()
			lines = append(lines, path+"\n")
			for _, alias := range cmd.Aliases {
				lines = append(lines, cmd.Parent().CommandPath()+" "+alias+"\n")
			}
			cmd.LocalFlags().VisitAll(func(flag *pflag.Flag) {
				for _, spelling := range spellings(flag) {
					if flag.NoOptDefVal == "" {
						spelling += " VALUE"
					}
					if line := path + " " + spelling + "\n"; !flag.Hidden || slices.Contains(promises, line) {
						lines = append(lines, line)
					}
				}
			})
		}
	}
	for _, promised := range promises {
		if !slices.Contains(lines, promised) {
			t.Errorf("`%s` was promised, and is gone", strings.TrimSpace(promised))
		}
	}
	if !t.Failed() {
		slices.Sort(lines)
		testenv.Golden(t, "commands.txt", strings.Join(lines, ""))
	}
}
