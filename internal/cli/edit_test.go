package cli

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"twa/internal/base/testenv"
	"twa/internal/cli/exit"
	"twa/internal/config"
)

// runSettingsCommand runs cmd and returns all that it printed.
func runSettingsCommand(t *testing.T, cmd *cobra.Command, args ...string) (string, error) {
	var out strings.Builder
	cmd.SetOut(&out)
	cmd.SetErr(&out)
	cmd.SetArgs(append([]string{}, args...))
	err := cmd.ExecuteContext(t.Context())
	return out.String(), err
}

func useScratchHome(t *testing.T) config.Folders {
	t.Setenv("HOME", filepath.Join(t.TempDir(), "my home"))
	for _, name := range []string{"XDG_CONFIG_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"} {
		t.Setenv(name, "")
	}
	return config.FindFolders(os.Getenv)
}

func TestEditOpensTheRightFile(t *testing.T) {
	folders := useScratchHome(t)
	spaced := filepath.Join(t.TempDir(), "my editor")
	if err := os.WriteFile(spaced, []byte("#!/bin/sh\necho spaced \"$1\"\nexit 1\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("VISUAL", "echo visual")
	for _, test := range []struct {
		editor string
		args   []string
		want   string
	}{
		{"echo 'two words' -w", nil, "two words -w " + folders.EnvFile()},
		{"", []string{"config"}, "visual " + folders.UserAgentFile()},
		{spaced, []string{"anything"}, "spaced " + folders.EnvFile()},
	} {
		t.Setenv("EDITOR", test.editor)
		if out, err := runSettingsCommand(t, editCommand(), test.args...); err != nil || out != test.want+"\n" {
			t.Errorf("EDITOR=%s: %q, %v", test.editor, out, err)
		}
	}
}

func TestEditReportsFaults(t *testing.T) {
	useScratchHome(t)
	t.Setenv("EDITOR", "no-such-editor")
	if _, err := runSettingsCommand(t, editCommand()); err == nil || !strings.Contains(err.Error(), "set EDITOR") {
		t.Errorf("with no editor: %v", err)
	}
	t.Setenv("EDITOR", "echo slip >")
	if out, err := runSettingsCommand(t, editCommand()); err != nil || !strings.Contains(out, ".env:1: expected NAME=value") {
		t.Errorf("after a slip: %q, %v", out, err)
	}
}

func TestTrustShowsWhatItTrusts(t *testing.T) {
	useScratchHome(t)
	dir := testenv.Dir(t, map[string]string{config.ProjectFileName: "verify: make # \x1b[2K\n"})
	applies := func() bool {
		s, err := config.Load(config.OneShot, config.Flags{}, dir, os.Getenv)
		return err == nil && len(s.Verify) == 1
	}
	if out, err := runSettingsCommand(t, trustCommand(), "--working-dir", dir); err != nil || !strings.Contains(out, `make # \x1b[2K`) || !applies() {
		t.Errorf("trust: %q, %v", out, err)
	}
	if _, err := runSettingsCommand(t, trustCommand(), "--working-dir", dir, "--revoke"); err != nil || applies() {
		t.Errorf("revoke: %v", err)
	}
	if _, err := runSettingsCommand(t, trustCommand(), "--working-dir", t.TempDir()); exitCode(t.Context(), err) != exit.Usage {
		t.Errorf("with no file: %v", err)
	}
}
