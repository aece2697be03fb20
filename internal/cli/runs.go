package cli

import (
	"cmp"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/host/workspace"
	"twa/internal/run"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

func runsCommand() *cobra.Command {
	var dir string
	var all, asJSON bool
	var limit int
	cmd := &cobra.Command{
		Use:     "runs",
		Short:   "List the runs and chats that --resume can go on with",
		Example: "  twa runs\n  twa runs --all -n 50\n  twa runs --json",
		Args:    takes(0, 0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			files, err := workspace.Open(dir)
			if err != nil {
				return usageError(err)
			}
			if limit < 0 {
				return usageErrorf("--limit must be 0 or more")
			}
			root := files.Root()
			if all {
				root = ""
			}
			return listRuns(cmd, root, limit, asJSON)
		},
	}
	addWorkingDir(cmd.Flags(), &dir)
	cmd.Flags().BoolVar(&all, "all", false, "list those of every workspace")
	cmd.Flags().IntVarP(&limit, "limit", "n", 20, "list the last `N` that were used; 0 lists all")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each")
	return cmd
}

// listedRun is a line of `twa runs --json`. Scripts depend on the names.
type listedRun struct {
	ID        string `json:"id"`
	Kind      string `json:"kind"`
	State     string `json:"state"`
	Workspace string `json:"workspace"`
	Task      string `json:"task"`
	formats.Metrics
}

// listRuns prints the runs in root, or everywhere if root is empty.
func listRuns(cmd *cobra.Command, root string, limit int, asJSON bool) error {
	var listed []listedRun
	rows := [][]string{{"ID", "KIND", "STATE", "CALLS", "COST", "TASK"}}
	for past := range run.History(config.UsableFolders(os.Getenv), root) {
		if len(listed) == limit && limit > 0 {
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
		listed = append(listed, listedRun{past.ID, kind, state, past.Start.Workspace, past.Subject, formats.MetricsOf(past.Summary)})
		rows = append(rows, []string{past.ID, kind, plain.Visible(state), term.Count(past.Calls), term.Cost(past.Summary), plain.Visible(task)})
	}
	switch {
	case asJSON:
		return printJSONLines(cmd.OutOrStdout(), listed)
	case len(rows) > 1:
		printList(cmd.OutOrStdout(), rows)
	case root == "":
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no runs yet.")
	default:
		fmt.Fprintln(cmd.ErrOrStderr(), "There are no runs in this workspace; --all lists those elsewhere.")
	}
	return nil
}
