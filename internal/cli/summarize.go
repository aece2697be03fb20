package cli

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/cli/help"
	"twa/internal/config"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

type summarizeFlags struct {
	config.Flags
	dir         string
	yes, dryRun bool
}

func summarizeCommand() *cobra.Command {
	var flags summarizeFlags
	cmd := &cobra.Command{
		Use:   "summarize [PATH...]",
		Short: "Have a model summarise the code, for later runs to search",
		Long: "Have a model write one line about each source file and folder. Later runs in this workspace use " +
			"the lines to rank and list code. It shows the cost and asks first, and redoes only what has changed.",
		Example: "  twa summarize --dry-run\n  twa summarize src --model anthropic/claude-haiku-5-5 --max-cost 1 --yes",
		RunE:    flags.summarize,
	}
	addModelFlags(cmd.Flags(), &flags.Flags)
	cmd.Flags().Var(optional[float64]{&flags.MaxCost, parseDollars}, "max-cost", "stop when the bill reaches `USD`")
	help.Alias(cmd.Flags(), "max-cost", "budget")
	cmd.Flags().BoolVar(&flags.CheapSummaries, "cheap", false, "use the provider's cheap model")
	addWorkingDir(cmd.Flags(), &flags.dir)
	cmd.Flags().BoolVarP(&flags.yes, "yes", "y", false, "do not ask before spending")
	cmd.Flags().BoolVar(&flags.dryRun, "dry-run", false, "show the estimate, and stop")
	return cmd
}

func (f *summarizeFlags) summarize(cmd *cobra.Command, paths []string) error {
	settings, err := loadSettings(config.OneShot, f.Flags, f.dir)
	if err != nil {
		return err
	}
	outliveReader()
	out, declined := cmd.OutOrStdout(), false
	notices := quietDisplay(out, cmd.ErrOrStderr()).listen
	options := run.Options{Settings: settings, Dir: f.dir, Listener: func(event runlog.Event) {
		if notices(event); event.Type == runlog.TypeReply {
			fmt.Fprintln(out, plain.Visible(fmt.Sprintf("%s: %.240s", event.Conversation, strings.Join(strings.Fields(event.Message.Text), " "))))
		}
	}}
	result, err := run.Summarize(cmd.Context(), options, paths, func(quote run.Quote) bool {
		fmt.Fprintln(out, wordQuote(quote))
		declined = !f.dryRun && !f.yes && len(quote.Calls) > 0 && !agrees(cmd)
		return !f.dryRun && !declined
	})
	switch {
	case declined:
		return errors.Join(errors.New("nothing was spent; answer y, or pass --yes"), err)
	case result.Log == "":
		return err
	}
	fmt.Fprintf(out, "%s. Log: %s\n", term.Spent(result.Summary), result.Log)
	if !result.Accepted {
		return exitError{resultCode(result), errors.Join(fmt.Errorf("%s; the summaries made so far are kept", result.End.Reason), err)}
	}
	return err
}

func wordQuote(q run.Quote) string {
	switch {
	case len(q.Calls) == 0 && q.Cached == 0:
		return "There are no source files to summarise."
	case len(q.Calls) == 0:
		return fmt.Sprintf("Nothing has changed (%s cached).", term.Count(q.Cached))
	}
	cost := "unknown, as the model has no price in pricing.yaml"
	if q.CostUSD != nil {
		cost = term.Dollars(*q.CostUSD) + ", plus any reasoning"
	}
	return plain.Visible(fmt.Sprintf("%s and %s to summarise with %s (%s cached).\nEstimate: %s tokens in and %s out. Cost: %s.",
		term.Plural(q.Files, "file"), term.Plural(q.Folders, "folder"), q.Model, term.Count(q.Cached), term.Count(q.Usage.Input()),
		term.Count(q.Usage.Output), cost))
}

// agrees asks whether to go on. No input, or an interrupt, is a no.
func agrees(cmd *cobra.Command) bool {
	_, _ = io.WriteString(cmd.ErrOrStderr(), "Go on? [y/N] ")
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(cmd.InOrStdin()).ReadString('\n')
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case line := <-answer:
		return line == "y" || line == "yes"
	case <-cmd.Context().Done():
		return false
	}
}
