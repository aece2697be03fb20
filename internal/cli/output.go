package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"twa/internal/base/rawjson"
	"twa/internal/cli/exit"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
	"twa/internal/view/term"
)

// outputFlags choose how a one-shot run is shown.
type outputFlags struct{ quiet, json bool }

func (o *outputFlags) add(set *pflag.FlagSet) {
	set.BoolVarP(&o.quiet, "quiet", "q", false, "show only the answer and the summary")
	set.BoolVar(&o.json, "json", false, "print events as JSON lines, and the result last")
}

// display shows a run's events, and then its result if it started.
type display struct {
	listen runlog.Listener
	finish func(result run.Result, trajectory string, code int)
}

// solve runs a job before the user's eyes, and returns the error that sets the exit code.
func (o outputFlags) solve(cmd *cobra.Command, job run.Job) error {
	outliveReader()
	var shown display
	switch {
	case o.json:
		shown = jsonDisplay(cmd.OutOrStdout())
	case o.quiet:
		shown = quietDisplay(cmd.OutOrStdout(), cmd.ErrOrStderr())
	default:
		shown = traceDisplay(cmd.OutOrStdout())
	}
	job.Listener = shown.listen
	result, err := run.Solve(cmd.Context(), job)

	code := resultCode(result)
	if err != nil && code == exit.Done {
		code = exit.Error
	}
	if job.Fix && !o.json && result.Calls == 0 && result.Commit == "" { // there is no bill to show
		if shown.finish(run.Result{}, "", code); result.End.Answer != "" {
			fmt.Fprintln(cmd.OutOrStdout(), result.End.Answer)
		}
	} else {
		shown.finish(result, job.Trajectory, code)
	}
	switch {
	case result.Log == "":
		return err
	case result.End.Stop == runlog.Errored:
		err = errors.Join(errors.New(result.End.Reason), err)
	case code == exit.Done:
		return nil
	}
	return exitError{code, err}
}

func traceDisplay(out io.Writer) display {
	style := term.StyleFor(out, os.Getenv)
	trace := term.NewTrace(out, style)
	return display{trace.Apply, func(result run.Result, trajectory string, _ int) {
		trace.Close()
		result.Summary = trace.Unshown(result.Summary)
		printSummary(out, style, result, trajectory)
	}}
}

func quietDisplay(out, errOut io.Writer) display {
	var plain term.Style
	return display{
		func(event runlog.Event) {
			if event.Type == runlog.TypeNotice {
				fmt.Fprintln(errOut, strings.Join(plain.Notice(event.Text), "\n"))
			}
		},
		func(result run.Result, trajectory string, _ int) { printSummary(out, plain, result, trajectory) },
	}
}

func printSummary(out io.Writer, style term.Style, result run.Result, trajectory string) {
	if result.Log == "" {
		return
	}
	var rows []term.Row
	for _, row := range []term.Row{{Label: "Commit", Value: result.Commit}, {Label: "Log", Value: result.Log}, {Label: "Trajectory", Value: trajectory}} {
		if row.Value != "" {
			rows = append(rows, row)
		}
	}
	fmt.Fprint(out, style.Summary(result.Summary, rows...))
}

// jsonResult is the last line of --json.
type jsonResult struct {
	Type     string `json:"type"`
	ID       string `json:"id"`
	ExitCode int    `json:"exit_code"`
	runlog.End
	formats.Metrics
	Verification *runlog.Verification `json:"verification,omitempty"`
	Commit       string               `json:"commit,omitempty"`
	Log          string               `json:"log"`
	Trajectory   string               `json:"trajectory,omitempty"`
}

func jsonDisplay(out io.Writer) display {
	encoder := rawjson.NewEncoder(out)
	// A failure to print is the reader's choice, and the log has it all.
	return display{
		func(event runlog.Event) { _ = encoder.Encode(event) },
		func(result run.Result, trajectory string, code int) {
			if result.Log != "" {
				_ = encoder.Encode(jsonResult{
					Type: "result", ID: result.Start.ID, ExitCode: code,
					End: result.End, Metrics: formats.MetricsOf(result.Summary), Verification: result.Verification,
					Commit: result.Commit, Log: result.Log, Trajectory: trajectory,
				})
			}
		},
	}
}
