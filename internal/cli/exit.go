package cli

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"twa/internal/exitcode"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/ui/help"
)

// exit is an error that decides the exit code. With no cause it prints nothing.
type exit struct {
	code  int
	cause error
}

func (e exit) Error() string {
	if e.cause == nil {
		return ""
	}
	return e.cause.Error()
}

func (e exit) Unwrap() error { return e.cause }

// usageError marks err as the fault of the command line or the configuration.
func usageError(err error) error {
	if err == nil {
		return nil
	}
	return exit{exitcode.Usage, err}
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
		return exitcode.Done
	}
	if ctx.Err() != nil {
		return exitcode.Interrupted
	}
	if decided, ok := errors.AsType[exit](err); ok {
		return decided.code
	}
	if _, ok := errors.AsType[run.SetupError](err); ok {
		return exitcode.Usage
	}
	return exitcode.Error
}

// resultCode is the exit code of a run that started.
func resultCode(result run.Result) int {
	switch result.End.Stop {
	case runlog.Submitted, runlog.Answered, runlog.VerifyFailed:
		if result.Accepted {
			return exitcode.Done
		}
		return exitcode.Unverified
	case runlog.StepLimit, runlog.CostLimit, runlog.TimeLimit, runlog.Stuck:
		return exitcode.Stopped
	case runlog.Interrupted:
		return exitcode.Interrupted
	default:
		return exitcode.Error
	}
}
