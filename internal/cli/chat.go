package cli

import (
	"context"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"twa/internal/cli/chat"
	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/run"
)

// chat is `twa` with no task, and `twa -i`.
func (f *rootFlags) chat(cmd *cobra.Command, first run.Input) error {
	for _, name := range []string{"json", "commit"} {
		if cmd.Flags().Changed(name) {
			return usageErrorf(`--%s is for a one-shot run, not a chat; give a task, as in: twa "fix the failing tests"`, name)
		}
	}
	in := cmd.InOrStdin()
	if f.takesPipe(cmd) { // what it held is in first, and a line that comes late is no message
		in = strings.NewReader("")
	}
	outliveReader()
	// In a chat SIGINT ends only the turn, however often it comes.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	ctx, stop := signal.NotifyContext(context.WithoutCancel(cmd.Context()), syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer stop()
	err := chat.Run(ctx, chat.Options{
		Load:    func() (config.Settings, error) { return f.settings(config.Chat) },
		Dir:     f.workingDir,
		In:      in,
		Out:     cmd.OutOrStdout(),
		First:   first,
		Resume:  f.past,
		Confirm: f.confirm,
	})
	if ctx.Err() != nil {
		return exitError{code: exit.Interrupted}
	}
	return err
}
