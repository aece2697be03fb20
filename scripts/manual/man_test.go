package main

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"twa/internal/base/testenv"
)

func mandoc(t *testing.T, page string, args ...string) string {
	t.Helper()
	cmd := exec.Command(testenv.Program(t, "mandoc"), args...)
	cmd.Stdin = strings.NewReader(page)
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("mandoc %s: %v\n%s", args, err, out)
	}
	return string(out)
}

func TestManPagesAreWellFormed(t *testing.T) {
	for _, root := range programs() {
		mandoc(t, manPage(root, "twa 0.1.0", "2026-01-01"), "-Tlint", "-Wwarning")
	}
}

func TestAManPageShowsHelpAsItIsWritten(t *testing.T) {
	const long, example = ".env holds a \\n and a `key`", `p sub --to 'a=~/b' "^c"`
	root := &cobra.Command{Use: "p", Short: "A program"}
	sub := &cobra.Command{Use: "sub", Long: long, Example: example, Run: func(*cobra.Command, []string) {}}
	sub.Flags().StringP("to", "t", "here", "write to `DIR`")
	root.AddCommand(sub)

	shown := mandoc(t, manPage(root, "p 1", "2026-01-01"), "-Tascii")
	for _, want := range []string{long, example, "write to DIR (default: here)", "-\b--\b-t\bto\bo _\bD_\bI_\bR"} {
		if !strings.Contains(shown, want) {
			t.Errorf("the page lacks %q:\n%s", want, shown)
		}
	}
}
