package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/base/rawjson"
	"twa/internal/cli/exit"
	"twa/internal/config"
	"twa/internal/host/workspace"
	"twa/internal/run"
	"twa/internal/run/review"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/verify"
	"twa/internal/view/term"
)

type reviewFlags struct {
	config.Flags
	workingDir   string
	staged, json bool
}

func reviewCommand() *cobra.Command {
	var f reviewFlags
	cmd := &cobra.Command{
		Use:   "review [REV]",
		Short: "Have the model look for faults in a change",
		Long: "Review the uncommitted change, all that differs from where this branch left REV, or the commits of a range A..B. " +
			"The model gets the diff, the definitions around it and their callers. Nothing is changed or run. A blocking finding exits with 4.",
		Example: "  twa review\n  twa review --staged\n  twa review origin/main --json",
		Args:    takes(0, 1),
		RunE:    f.run,
	}
	addWorkingDir(cmd.Flags(), &f.workingDir)
	cmd.Flags().BoolVar(&f.staged, "staged", false, "review what the next commit holds, as in a pre-commit hook")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the findings as JSON")
	addModelFlags(cmd.Flags(), &f.Flags)
	addLimitFlags(cmd.Flags(), &f.Flags)
	return cmd
}

func (f *reviewFlags) changes(cmd *cobra.Command, args []string) (verify.Changes, error) {
	files, err := workspace.Open(f.workingDir)
	switch {
	case err != nil:
		return verify.Changes{}, err
	case f.staged && len(args) > 0:
		return verify.Changes{}, errors.New("give --staged or a revision, not both")
	case f.staged:
		return verify.Staged(cmd.Context(), files.Root())
	}
	return review.Changes(cmd.Context(), files.Root(), strings.Join(args, ""))
}

func (f *reviewFlags) run(cmd *cobra.Command, args []string) error {
	changes, err := f.changes(cmd, args)
	if err != nil {
		return usageError(err)
	}
	report, result := review.Report{Findings: []review.Finding{}}, run.Result{Accepted: true}
	result.End.Stop = runlog.Answered
	if len(changes.Files)+len(changes.Unread) > 0 {
		if report, result, err = f.review(cmd, changes); result.Log == "" {
			return err
		}
	}
	if result.Accepted && result.Calls+len(report.Skipped) == 0 {
		fmt.Fprintln(cmd.ErrOrStderr(), "There is no change to review.")
	}

	code := resultCode(result)
	if report.Blocks() {
		code = exit.Unverified
	}
	if !result.End.Stop.Done() {
		err = errors.Join(errors.New("the review is not complete: "+result.End.Reason), err)
	}
	if err = errors.Join(err, f.print(cmd.OutOrStdout(), report, result, code)); code == exit.Done {
		return err
	}
	return exitError{code, err}
}

// review shows its progress on stderr, which leaves stdout to the findings.
func (f *reviewFlags) review(cmd *cobra.Command, changes verify.Changes) (review.Report, run.Result, error) {
	settings, err := loadSettings(config.OneShot, f.Flags, f.workingDir)
	if err != nil {
		return review.Report{}, run.Result{}, err
	}
	outliveReader()
	trace := term.NewTrace(cmd.ErrOrStderr(), term.StyleFor(cmd.ErrOrStderr(), os.Getenv))
	defer trace.Close()
	return run.Review(cmd.Context(), run.Options{Settings: settings, Dir: f.workingDir, Listener: func(event runlog.Event) {
		event.Conversation = runlog.Main // there is no other to tell it from
		trace.Apply(event)
	}}, changes)
}

func (f *reviewFlags) print(out io.Writer, report review.Report, result run.Result, code int) error {
	if f.json {
		return rawjson.NewEncoder(out).Encode(struct {
			review.Report
			Complete bool           `json:"complete"`
			ExitCode int            `json:"exit_code"`
			Calls    int            `json:"llm_calls"`
			Cost     *formats.Float `json:"total_cost_usd"`
		}{report, result.End.Stop.Done(), code, result.Calls, formats.MetricsOf(result.Summary).CostUSD})
	}
	for _, line := range term.StyleFor(out, os.Getenv).Review(report, result.End.Stop.Done() && result.Calls > 0) {
		if _, err := fmt.Fprintln(out, line); err != nil {
			return err
		}
	}
	return nil
}
