package main

import (
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"twa/internal/base/testenv"
)

// Scripts depend on every line of the list, so TWA_TEST_UPDATE can only add to it.
func TestNoCommandOrFlagIsEverTakenAway(t *testing.T) {
	var lines []string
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
					lines = append(lines, path+" "+spelling+"\n")
				}
			})
		}
	}
	for promised := range strings.Lines(testenv.Read(t, "testdata/commands.txt")) {
		if !slices.Contains(lines, promised) {
			t.Errorf("`%s` was promised, and is gone", strings.TrimSpace(promised))
		}
	}
	if !t.Failed() {
		slices.Sort(lines)
		testenv.Golden(t, "commands.txt", strings.Join(lines, ""))
	}
}
