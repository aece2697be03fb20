package cli

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"twa/internal/config"
	"twa/internal/model/catalog"
	"twa/internal/run"
	"twa/internal/runlog/formats"
	"twa/internal/text/plain"
	"twa/internal/view/report"
	"twa/internal/view/term"
)

func reportCommand() *cobra.Command {
	var asJSON bool
	var page string
	cmd := &cobra.Command{
		Use:     "report [RUN...]",
		Short:   "Show where a run's money went",
		Long:    "Show where a run's money went, or that of many.\n\n" + runsHelp,
		Example: "  twa report\n  twa report ~/.claude/projects --html costs.html\n  twa report runs/ --json",
		RunE: func(cmd *cobra.Command, names []string) error {
			settings, err := config.Load(config.OneShot, config.Flags{}, ".", os.Getenv)
			if err != nil { // a report can do without the user's prices
				fmt.Fprintln(cmd.ErrOrStderr(), "twa:", plain.Visible(err.Error()))
				settings.Folders = config.FindFolders(os.Getenv)
			}
			runs, err := findRuns(cmd, settings.Folders, names, page)
			if err != nil {
				return err
			}
			prices := report.Prices{User: run.UserPrices(settings), Catalog: catalog.Load(settings.Folders.Config)}
			analyzer := report.Analyzer{Transcripts: page != "", Prices: prices}
			analyzer.Secrets = run.Secrets(settings, ".").Strict()
			return writeReport(cmd, runs, &analyzer, asJSON, page)
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print every run and the total as JSON")
	cmd.Flags().StringVar(&page, "html", "", "write a page with charts and transcripts to `FILE`")
	return cmd
}

func writeReport(cmd *cobra.Command, runs *recordedRuns, analyzer *report.Analyzer, asJSON bool, page string) error {
	out := cmd.OutOrStdout()
	var total report.Total
	document := report.JSON{W: out}
	for source := range runs.all(cmd.Context()) {
		run := analyzer.Analyze(source)
		if !runs.usable(source) {
			continue
		}
		if total.Add(run); asJSON {
			if err := document.Add(run); err != nil {
				return err
			}
		}
	}
	if asJSON && cmd.Context().Err() == nil {
		if err := document.Close(&total, runs.skipped); err != nil {
			return err
		}
	}
	switch err := runs.err(cmd.Context()); {
	case err != nil:
		return err
	case page != "":
		if err := formats.Save(page, total.WriteHTML); err != nil {
			return err
		}
		fmt.Fprintln(cmd.ErrOrStderr(), "Wrote", plain.Visible(page))
		return nil
	case asJSON:
		return nil
	default:
		return total.WriteText(out, term.StyleFor(out, os.Getenv))
	}
}
