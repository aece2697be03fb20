package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/text/script"
)

func editCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "edit [env|config]",
		Short: "Open your keys, or the chat's agent YAML, in an editor",
		Long: "Open .env, or with \"config\" agent_config_user.yaml, from ~/.config/token-wise-agent. " +
			"The editor is $EDITOR, else $VISUAL, else nano, else vi.",
		Example:   "  twa edit\n  EDITOR='code -w' twa edit config",
		ValidArgs: []string{"env", "config"},
		RunE: func(cmd *cobra.Command, args []string) error {
			folders := config.FindFolders(os.Getenv)
			path := folders.EnvFile()
			if len(args) > 0 && args[0] == "config" {
				path = folders.UserAgentFile()
			}
			if err := folders.CreateUserFiles(); err != nil {
				return err
			}
			if err := runEditor(cmd, path); err != nil {
				return err
			}
			// A slip is easiest to mend now, while the user remembers it.
			if _, err := config.Load(config.Chat, config.Flags{}, "", os.Getenv); err != nil {
				cmd.PrintErrln("twa: warning:", err)
			}
			return nil
		},
	}
}

// runEditor ignores the editor's own exit status, but not a failure to start it.
func runEditor(cmd *cobra.Command, path string) error {
	editor := cmp.Or(strings.TrimSpace(os.Getenv("EDITOR")), strings.TrimSpace(os.Getenv("VISUAL")))
	if editor == "" {
		editor = "nano"
		if _, err := exec.LookPath(editor); err != nil {
			editor = "vi"
		}
	}
	// As for git, the value is shell text such as "code -w", unless all of it names a program.
	text := editor
	if _, err := exec.LookPath(editor); err == nil {
		text = script.Quote(editor)
	}
	// Not bound to the context: Ctrl+C belongs to the editor.
	process := exec.Command("/bin/sh", "-c", text+` "$1"`, "twa", path)
	process.Stdin, process.Stdout, process.Stderr = cmd.InOrStdin(), cmd.OutOrStdout(), cmd.ErrOrStderr()
	err := process.Run()

	const notExecutable, notFound = 126, 127
	if status, ran := errors.AsType[*exec.ExitError](err); err == nil ||
		(ran && status.ExitCode() != notExecutable && status.ExitCode() != notFound) {
		return nil
	}
	return fmt.Errorf("cannot start the editor %q: set EDITOR, or open %s yourself", editor, path)
}
