package cli

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/agent/brief"
	"twa/internal/base/rawjson"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/summary"
	"twa/internal/config"
	"twa/internal/host/workspace"
	"twa/internal/text/plain"
)

type locateFlags struct {
	taskFile, dir string
	json, brief   bool
	limit         int
}

func locateCommand() *cobra.Command {
	var flags locateFlags
	cmd := &cobra.Command{
		Use:   "locate [TEXT...]",
		Short: "Rank the files and definitions that a task is about",
		Long:  "Rank the files and definitions that a task is about. It needs no key, calls no model and runs none of the project's code.",
		Example: "  twa locate 'Session.close leaks the connection pool'\n" +
			"  twa locate --task-file issue.md --working-dir ../project --json",
		RunE: func(cmd *cobra.Command, args []string) error { return runLocate(cmd, args, flags) },
	}
	cmd.Flags().StringVar(&flags.taskFile, "task-file", "", taskFileUsage)
	addWorkingDir(cmd.Flags(), &flags.dir)
	cmd.Flags().BoolVar(&flags.json, "json", false, "print JSON")
	cmd.Flags().BoolVar(&flags.brief, "brief", false, "print the brief, as the model would get it")
	cmd.Flags().IntVarP(&flags.limit, "limit", "n", 10, "print `N` files and N definitions")
	return cmd
}

func runLocate(cmd *cobra.Command, args []string, flags locateFlags) error {
	if flags.limit < 1 || flags.limit > locate.MaxExplained {
		return usageErrorf("--limit must be from 1 to %d", locate.MaxExplained)
	}
	if flags.json && flags.brief {
		return usageErrorf("give --json or --brief, not both")
	}
	task, err := readTask(cmd, strings.Join(args, " "), flags.taskFile)
	if err != nil {
		return err
	}
	if task == "" {
		return usageErrorf("the task is empty: give it as text or with --task-file")
	}
	ws, err := workspace.Open(flags.dir)
	if err != nil {
		return usageError(err)
	}
	cache := config.FindFolders(os.Getenv).Cache
	snapshot, err := index.Open(ws.Root(), cache).SnapshotWithHistory(cmd.Context())
	if err != nil {
		return err
	}
	summaries := summary.Open(cache, ws.Root(), ws.Read)
	ranking, err := locate.Ranker{Weights: locate.DefaultWeights(), Advisers: summaries.Advisers()}.Rank(cmd.Context(), snapshot, task)
	if err != nil {
		return err
	}
	for _, limit := range ranking.Limits {
		fmt.Fprintln(cmd.ErrOrStderr(), "twa: partial result:", plain.Visible(limit))
	}
	if flags.brief {
		_, err = io.WriteString(cmd.OutOrStdout(), plain.Visible(brief.Compose(snapshot, ranking, brief.Input{Task: task, Summary: summaries.Of}).Text))
		return err
	}
	found := locatedIn(ranking, flags.limit)
	if flags.json {
		return rawjson.NewEncoder(cmd.OutOrStdout()).Encode(found)
	}
	_, err = io.WriteString(cmd.OutOrStdout(), plain.Visible(found.String()))
	return err
}

// located is what `twa locate` prints. Scripts depend on the JSON names.
type located struct {
	Files   []locatedPlace `json:"files"`
	Symbols []locatedPlace `json:"symbols"`
	Signal  float64        `json:"signal"`
	Partial []string       `json:"partial,omitempty"`
}

type locatedPlace struct {
	Path    string   `json:"path"`
	Name    string   `json:"name,omitempty"`
	Start   int      `json:"start,omitempty"`
	End     int      `json:"end,omitempty"`
	Score   float64  `json:"score"`
	Reasons []string `json:"reasons"`
}

func locatedIn(ranking *locate.Ranking, limit int) located {
	found := located{Files: []locatedPlace{}, Symbols: []locatedPlace{}, Signal: ranking.Signal, Partial: ranking.Limits}
	for _, f := range ranking.Files[:min(limit, len(ranking.Files))] {
		found.Files = append(found.Files, locatedPlace{Path: f.Path, Score: f.Score, Reasons: f.Reasons})
	}
	for _, s := range ranking.Symbols[:min(limit, len(ranking.Symbols))] {
		found.Symbols = append(found.Symbols, locatedPlace{s.Path, s.Name, s.Start, s.End, s.Score, s.Reasons})
	}
	return found
}

func (l located) String() string {
	if len(l.Files) == 0 {
		return "There are no text files here.\n"
	}
	var text strings.Builder
	if l.Signal < locate.WeakSignal {
		text.WriteString("Little in the task matches this code, so the order is a guess.\n\n")
	}
	list := func(heading string, places []locatedPlace) {
		text.WriteString(heading)
		for _, p := range places {
			where := p.Path
			if p.Name != "" {
				where = fmt.Sprintf("%s:%d-%d %s", p.Path, p.Start, p.End, p.Name)
			}
			fmt.Fprintf(&text, "%4.0f%%  %s  (%s)\n", 100*p.Score, strings.ReplaceAll(where, "\n", `\n`), strings.Join(p.Reasons, "; "))
		}
	}
	list("Files\n", l.Files)
	if len(l.Symbols) > 0 {
		list("\nDefinitions\n", l.Symbols)
	}
	return text.String()
}
