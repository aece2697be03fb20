package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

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
	var dir, versionsOf string
	var list bool
	var options snapshot.UndoOptions
	cmd := &cobra.Command{
		Use:   "undo [TURN]",
		Short: "Take back the last run or chat turn in this workspace",
		Long: "Take back what the last run or chat turn did to the files, shell commands included. " +
			"Your own changes are left alone. Repeat it to step further back.",
		Example: "  twa undo\n  twa undo --list    # and then twa undo TURN",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			files, err := workspace.Open(dir)
			if err != nil {
				return usageError(err)
			}
			folders := config.UsableFolders(os.Getenv)
			store := run.Snapshots(folders, files.Root())
			switch {
			case list && len(args) > 0:
				return usageErrorf("give --list or a TURN, not both")
			case versionsOf != "" && (list || len(args) > 0):
				return usageErrorf("--versions takes neither --list nor a TURN")
			case versionsOf != "":
				return listVersions(cmd, store, files.Name(versionsOf))
			case list:
				return listTurns(cmd, store)
			}
			options.ID = strings.Join(args, "")
			return undo(cmd, folders, files.Root(), options)
		},
	}
	addWorkingDir(cmd.Flags(), &dir)
	cmd.Flags().BoolVar(&list, "list", false, "list the turns, newest first, and undo nothing")
	cmd.Flags().BoolVar(&options.Unclaimed, "unclaimed", false, "also take back changes that may be yours")
	cmd.Flags().StringVar(&versionsOf, "versions", "", "write out the saved versions of `FILE`, and undo nothing")
	return cmd
}

func undo(cmd *cobra.Command, folders config.Folders, root string, options snapshot.UndoOptions) error {
	report, err := run.Snapshots(folders, root).Undo(cmd.Context(), options)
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
	if err := run.LogUndo(folders, root, report.Turn); err != nil {
		return fmt.Errorf("the run's log does not know of the undo: %w", err)
	}
	if !report.Complete() {
		return exitError{code: exit.Error}
	}
	return nil
}

func listVersions(cmd *cobra.Command, store *snapshot.Store, name string) error {
	versions, err := store.Versions(cmd.Context(), name)
	if err != nil {
		return err
	}
	if len(versions) == 0 {
		return fmt.Errorf("%s has not changed in any turn of this workspace", name)
	}
	rows := [][]string{{"SEEN", "WRITTEN BY", "COPY"}}
	for _, saved := range versions {
		rows = append(rows, []string{saved.Time.Local().Format(time.DateTime), saved.Author.String(), plain.Visible(saved.Path)})
	}
	printList(cmd.OutOrStdout(), rows)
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
		switch {
		case turn.Undone:
			state = "undone"
		case turn.PartlyUndone:
			state = "partly undone"
		case store.Running(turn):
			state = "running"
		case !turn.Ended:
			state = "unfinished"
		}
		rows = append(rows, []string{turn.ID, term.Count(len(turn.Changes)), state, plain.Visible(turn.Label)})
	}
	printList(cmd.OutOrStdout(), rows)
	return nil
}
