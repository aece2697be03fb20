package fleetcli

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"twa/internal/cli/exit"
	"twa/internal/cli/help"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/fleet"
	"twa/internal/view/term"
)

func (g *globals) statusCommand() *cobra.Command {
	var wait, asJSON bool
	cmd := &cobra.Command{
		Use: "status NAME", Short: "Show how each job of a batch stands", Args: takes(1, 1),
		Example: "  twa-fleet status lint\n  twa-fleet status lint --wait --json",
	}
	cmd.Flags().BoolVar(&wait, "wait", false, "show the jobs as they end, until all have")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print a line of JSON for each job")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return g.connected(cmd.Context(), func(f *fleet.Fleet) error {
			var ended func(fleet.Outcome)
			if wait {
				warn("waiting for the jobs of %s; a queued one needs a twa-fleet worker", args[0])
				ended = newTable(cmd.OutOrStdout(), asJSON, nil).row
			}
			outcomes, err := f.Outcomes(cmd.Context(), args[0], ended)
			if err != nil {
				return err
			}
			if table := newTable(cmd.OutOrStdout(), asJSON, outcomes); !wait {
				for _, o := range outcomes {
					table.row(o)
				}
			}
			if g.code = exitCode(outcomes); asJSON {
				return nil
			}
			spending, err := f.Spending(cmd.Context(), args[0])
			fmt.Fprintf(cmd.OutOrStdout(), "\n%s\n%s", summary(outcomes), budgetLine(spending))
			return err
		})
	}
	return cmd
}

func budgetLine(s *fleet.Spending) string {
	if s == nil || s.LimitUSD == 0 {
		return ""
	}
	line := fmt.Sprintf("Budget of %s: %s spent", term.Limit(s.LimitUSD), term.Dollars(s.SpentUSD))
	if s.ReservedUSD > 0 {
		line += fmt.Sprintf(", and up to %s more by running or lost workers", term.Dollars(s.ReservedUSD))
	}
	return line + "\n"
}

func (g *globals) cancelCommand() *cobra.Command {
	return &cobra.Command{
		Use: "cancel NAME [ID...]", Short: "Stop the unfinished jobs of a batch, or some of them", Args: takes(1, help.Any),
		Example: "  twa-fleet cancel lint\n  twa-fleet cancel lint rounding",
		RunE: func(cmd *cobra.Command, args []string) error {
			return g.connected(cmd.Context(), func(f *fleet.Fleet) error {
				stopped, err := f.Cancel(cmd.Context(), args[0], args[1:])
				if err == nil {
					fmt.Fprintf(cmd.OutOrStdout(), "Cancelled %s; submit again to go on\n", term.Plural(stopped, "job"))
				}
				return err
			})
		},
	}
}

func (g *globals) fetchCommand() *cobra.Command {
	var dir string
	cmd := &cobra.Command{
		Use: "fetch NAME", Short: "Download the patches, results and logs of finished jobs", Args: takes(1, 1),
		Example: "  twa-fleet fetch lint --output-dir patches",
	}
	cmd.Flags().StringVar(&dir, "output-dir", "", "write them to `DIR` (default: NAME)")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		return g.connected(cmd.Context(), func(f *fleet.Fleet) error {
			dir = cmp.Or(dir, args[0])
			fetched, err := f.Fetch(cmd.Context(), args[0], dir)
			if err == nil && len(fetched.Attempts) > 0 {
				err = bench.WriteTables(cmd.OutOrStdout(), fetched.Attempts)
				fmt.Fprintln(cmd.OutOrStdout())
			}
			if err == nil {
				fmt.Fprintf(cmd.OutOrStdout(), "%s\nPatches, results and logs: %s\n", summary(fetched.Outcomes), dir)
				g.code = exitCode(fetched.Outcomes)
			}
			return err
		})
	}
	return cmd
}

func exitCode(outcomes []fleet.Outcome) int {
	counts := map[fleet.Status]int{}
	for _, o := range outcomes {
		counts[o.Status]++
	}
	switch {
	case counts[fleet.Queued]+counts[fleet.Running]+counts[fleet.Cancelled]+counts[fleet.Unfinished] > 0:
		return exit.Stopped
	case counts[fleet.Errored]+counts[fleet.Missing] > 0:
		return exit.Error
	case counts[fleet.Failed] > 0:
		return exit.Unverified
	}
	return exit.Done
}
