package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/host/snapshot"
	"twa/internal/host/workspace"
	"twa/internal/run"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

func undoCommand() *cobra.Command {
	var dir string
	var list bool
	var options snapshot.UndoOptions
	cmd := &cobra.Command{
		Use:   "undo [TURN]",
		Short: "Take back the last run or chat turn in this workspace",
		Long: "Take back what the last run or chat turn did to the files, shell commands included. " +
			"A file that you have changed since is left alone. Repeat it to step further back.",
		Example: "  twa undo\n  twa undo --list    # and then twa undo TURN",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := workspace.Open(dir)
			if err != nil {
				return usageError(err)
			}
			store := run.Snapshots(config.UsableFolders(os.Getenv), files.Root())
			switch {
			case list && len(args) > 0:
				return usageErrorf("give --list or a TURN, not both")
			case list:
				return listTurns(cmd, store)
			}
			options.ID = strings.Join(args, "")
			return undo(cmd, store, options)
		},
	}
	addWorkingDir(cmd.Flags(), &dir)
	cmd.Flags().BoolVar(&list, "list", false, "list the turns, newest first, and undo nothing")
	cmd.Flags().BoolVar(&options.Unclaimed, "unclaimed", false, "after a kill, also take back changes that may be yours")
	return cmd
}

func undo(cmd *cobra.Command, store *snapshot.Store, options snapshot.UndoOptions) error {
	report, err := store.Undo(cmd.Context(), options)
	if errors.Is(err, snapshot.ErrUnknown) && options.ID != "" {
		return usageErrorf("this workspace has no turn %q, or no longer; `twa undo --list` lists them", options.ID)
	}
	if err != nil {
		return err
	}
	out := cmd.OutOrStdout()
	fmt.Fprintln(out, strings.Join(term.StyleFor(out, os.Getenv).Undo(report), "\n"))
	if len(report.Unclaimed) > 0 {
		fmt.Fprintln(out, "`twa undo --unclaimed` takes back the files marked ? too.")
	}
	if !report.Complete() {
		return exitError{code: exit.Error}
	}
	return nil
}

func listTurns(cmd *cobra.Command, store *snapshot.Store) error {
	turns, err := store.Turns()
	if err != nil {
		return err
	}
	if len(turns) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no turns in this workspace.")
		return nil
	}
	rows := [][]string{{"TURN", "FILES", "STATE", "REQUEST"}}
	for _, turn := range turns {
		state := "done"
		if turn.Undone {
			state = "undone"
		} else if !turn.Ended {
			state = "unfinished"
		}
		rows = append(rows, []string{turn.ID, term.Count(len(turn.Changes)), state, plain.Visible(turn.Label)})
	}
	printList(cmd.OutOrStdout(), rows)
	return nil
}
