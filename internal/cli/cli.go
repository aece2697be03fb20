// Package cli is twa's command line: flags in, exit code out. Each command has
// a file of its own and is listed in addCommands.
package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"twa/internal/cli/exit"
	"twa/internal/cli/help"
	"twa/internal/text/plain"
)

// addCommands lists the subcommands, under the headings of the help.
func addCommands(root *cobra.Command) {
	add := func(heading string, commands ...*cobra.Command) {
		root.AddGroup(&cobra.Group{ID: heading, Title: heading})
		for _, cmd := range commands {
			cmd.GroupID = heading
			root.AddCommand(cmd)
		}
	}
	add("Set up", demoCommand(), doctorCommand(), modelsCommand(), editCommand(), trustCommand())
	add("Check a change", fixCommand(), verifyCommand(), reviewCommand())
	add("After a run", runsCommand(), undoCommand(), reportCommand(), exportCommand(), replayCommand(), busyCommand("busy"))
	add("Explore code", locateCommand(), outlineCommand(), summarizeCommand(), toolCommand(), mcpCommand())
	add("In an editor", acpCommand())
	add("Many tasks", batchCommand(), benchCommand(), fixersCommand())
}

// Tree returns the commands and flags of the program with this name.
func Tree(program string) *cobra.Command {
	root := busyCommand(busyProgram)
	if program != busyProgram {
		root = rootCommand()
		addCommands(root)
	}
	help.Install(root)
	root.SetFlagErrorFunc(flagError)
	return root
}

// Main runs the command line in args, program name first, and returns the exit code.
func Main(args []string) int {
	ctx, stop := exit.OnSignal()
	defer stop()

	root := Tree(filepath.Base(args[0]))
	args, err := likeArgparse(root, args[1:])
	if err == nil {
		root.SetArgs(args)
		err = root.ExecuteContext(ctx)
	}
	code := exitCode(ctx, err)
	if err != nil && err.Error() != "" && code != exit.Interrupted {
		fmt.Fprintln(os.Stderr, root.Name()+":", plain.Text(err.Error()))
	}
	return code
}
