package cli

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"twa/internal/cli/help"
	"twa/internal/jobs/bench/compare"
)

type benchCompareFlags struct {
	baseline, html string
	markdown       bool
}

func benchCompareCommand() *cobra.Command {
	var f benchCompareFlags
	cmd := &cobra.Command{
		Use:   "compare [NAME=]RESULTS...",
		Short: "Compare the results of arms, with confidence intervals",
		Long: "Compare arms on the tasks that all of them have. RESULTS is a run's folder or a results file, " +
			"token-wise-agent's included. Several with one NAME are repeats of one arm.",
		Example: "  twa bench compare runs/ablation --html ablation.html\n  twa bench compare old=results.json new=runs/today --markdown",
		Args:    takes(1, help.Any),
		RunE:    f.run,
	}
	cmd.Flags().StringVar(&f.baseline, "baseline", "", "measure changes from `ARM` (default: the first)")
	cmd.Flags().BoolVar(&f.markdown, "markdown", false, "print Markdown")
	cmd.Flags().StringVar(&f.html, "html", "", "also write a page with charts to `FILE`")
	return cmd
}

func (f *benchCompareFlags) run(cmd *cobra.Command, sources []string) error {
	// With the name of the page forgotten, --html takes the first results file for it.
	if slices.Contains([]string{".json", ".jsonl"}, filepath.Ext(f.html)) {
		return usageErrorf("--html needs the name of the page to write, and would overwrite %s", f.html)
	}
	if err := checkOutput("--html", f.html, compare.IsPage); err != nil {
		return err
	}
	arms, err := compare.Load(sources)
	if err != nil {
		return usageError(err)
	}
	comparison, err := compare.New(arms, f.baseline)
	if err != nil {
		return usageError(err)
	}
	format := comparison.Text
	if f.markdown {
		format = comparison.Markdown
	}
	if _, err := fmt.Fprint(cmd.OutOrStdout(), format()); err != nil || f.html == "" {
		return err
	}
	page, err := comparison.HTML()
	if err != nil {
		return err
	}
	return os.WriteFile(f.html, []byte(page), 0o644)
}
