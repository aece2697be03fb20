// Package cli is twa's command line: flags in, exit code out. Each command has
// a file of its own and registers itself in commands.
package cli

import (
	"context"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/spf13/cobra"

	"twa/internal/plain"
)

// commands lists the subcommands, in the order in which help shows them.
func commands() []*cobra.Command {
	return []*cobra.Command{
		demoCommand(),
		doctorCommand(),
		runsCommand(),
		undoCommand(),
		toolCommand(),
		editCommand(),
		trustCommand(),
		locateCommand(),
		outlineCommand(),
		summarizeCommand(),
		mcpCommand(),
		reportCommand(),
		exportCommand(),
		replayCommand(),
		busyCommand("busy"),
		benchCommand(),
		batchCommand(),
	}
}

// Tree returns the commands and flags of the program with this name.
func Tree(program string) *cobra.Command {
	if program == busyProgram {
		return busyCommand(busyProgram)
	}
	root := rootCommand()
	root.AddCommand(commands()...)
	return root
}

// Main runs the command line in args, program name first, and returns the exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), stopSignals()...)
	defer stop()

	root := Tree(filepath.Base(args[0]))
	root.SetFlagErrorFunc(flagError)
	args, err := likeArgparse(root, args[1:])
	if err == nil {
		root.SetArgs(args)
		err = root.ExecuteContext(ctx)
	}
	code := exitCode(ctx, err)
	if err != nil && err.Error() != "" && code != exitInterrupted {
		fmt.Fprintln(os.Stderr, root.Name()+":", plain.Text(err.Error()))
	}
	return code
}

// stopSignals leaves out SIGHUP under nohup: asking for it would undo that.
func stopSignals() []os.Signal {
	if signal.Ignored(syscall.SIGHUP) {
		return []os.Signal{os.Interrupt, syscall.SIGTERM}
	}
	return []os.Signal{os.Interrupt, syscall.SIGTERM, syscall.SIGHUP}
}
