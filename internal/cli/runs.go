package cli

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/clipperhouse/displaywidth"
	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/plain"
	"twa/internal/run"
	"twa/internal/ui"
	"twa/internal/workspace"
)

func runsCommand() *cobra.Command {
	var dir string
	var all bool
	var limit int
	cmd := &cobra.Command{
		Use:   "runs",
		Short: "List the runs and chats that --resume can go on with",
		Args:  usageArgs(cobra.NoArgs),
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := workspace.Open(dir)
			if err != nil {
				return usageError(err)
			}
			if all {
				listRuns(cmd, "", limit)
			} else {
				listRuns(cmd, files.Root(), limit)
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&dir, "working-dir", ".", "the workspace `DIR`")
	cmd.Flags().BoolVar(&all, "all", false, "list those of every workspace")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "list the last `N` that were used; 0 lists all")
	return cmd
}

// listRuns prints the runs in root, or everywhere if root is empty.
func listRuns(cmd *cobra.Command, root string, limit int) {
	rows := [][]string{{"ID", "KIND", "STATE", "CALLS", "COST", "TASK"}}
	for past := range run.History(config.UsableFolders(os.Getenv), root) {
		if len(rows) == limit+1 && limit > 0 {
			defer fmt.Fprintln(cmd.ErrOrStderr(), "There are more: -n 0 lists all.")
			break
		}
		kind, task := "run", past.Subject
		if past.Start.Chat {
			kind = "chat"
		}
		if root == "" {
			task = past.Start.Workspace + ": " + task
		}
		state := cmp.Or(string(past.End.Stop), "unfinished")
		rows = append(rows, []string{past.ID, kind, plain.Visible(state), ui.Count(past.Calls), ui.Cost(past.Summary), plain.Visible(task)})
	}
	switch {
	case len(rows) > 1:
		printList(cmd.OutOrStdout(), rows)
	case root == "":
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no runs yet.")
	default:
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no runs in this workspace; --all lists those elsewhere.")
	}
}

// printList keeps each row on one line, and cuts it at a terminal's edge.
func printList(out io.Writer, rows [][]string) {
	width := ui.StyleFor(out, os.Getenv).Width
	for _, line := range (ui.Style{}).Columns(rows) {
		if width > 0 {
			line = displaywidth.TruncateString(line, width, "…")
		}
		fmt.Fprintln(out, line)
	}
}
