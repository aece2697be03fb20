package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"twa/internal/cli/exit"
	"twa/internal/cli/help"
	"twa/internal/run"
	"twa/internal/runlog"
)

// exitError is an error that decides the exit code. With no cause it prints nothing.
type exitError struct {
	code  int
	cause error
}

func (e exitError) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e exitError) Unwrap() error { return e.cause }

// usageError marks err as the fault of the command line or the configuration.
func usageError(err error) error {
	if err == nil {
		return nil
	}
	return exitError{exit.Usage, err}
}

func usageErrorf(format string, args ...any) error { return usageError(fmt.Errorf(format, args...)) }

// takes makes a wrong number of arguments a usage error.
func takes(least, most int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		return usageError(help.CheckArgs(cmd, args, least, most))
	}
}

func exitCode(ctx context.Context, err error) int {
	if err == nil {
		return exit.Done
	}
	if ctx.Err() != nil {
		return exit.Interrupted
	}
	if decided, ok := errors.AsType[exitError](err); ok {
		return decided.code
	}
	if _, ok := errors.AsType[run.SetupError](err); ok {
		return exit.Usage
	}
	return exit.Error
}

// resultCode is the exit code of a run that started.
func resultCode(result run.Result) int {
	if result.SetupFailed {
		return exit.Usage
	}
	switch result.End.Stop {
	case runlog.Submitted, runlog.Answered, runlog.VerifyFailed:
		if result.Accepted {
			return exit.Done
		}
		return exit.Unverified
	case runlog.StepLimit, runlog.CostLimit, runlog.TimeLimit, runlog.Stuck:
		return exit.Stopped
	case runlog.Interrupted:
		return exit.Interrupted
	default:
		return exit.Error
	}
}
