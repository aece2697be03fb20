package strategy

import (
	"context"
	"errors"
	"slices"

	"twa/internal/base/lazy"
	"twa/internal/text/edit/blocks"
	"twa/internal/verify"
)

// A reproducer prints one of these words. Its exit status could not tell the
// issue from a fault in the script itself.
var (
	reproduced = lazy.Regexp(`(?m)^\W*(?:\S+:\d+: )?REPRODUCED\b`)
	resolved   = lazy.Regexp(`(?m)^\W*(?:\S+:\d+: )?RESOLVED\b`)
)

// mustReproduce objects to a report unless its script shows the issue, and then keeps that script.
func (a *attempt) mustReproduce(ctx context.Context, report string) (string, error) {
	fences := slices.DeleteFunc(blocks.Parse(report).Fenced, func(fence blocks.Fence) bool { return !verify.CanRun(fence.Language) })
	if len(fences) == 0 {
		return "Give the whole script in one ```python or ```bash block.", nil
	}
	script := verify.Script(fences[len(fences)-1])
	output, err := a.runScript(ctx, script)
	if err != nil || !reproduced().MatchString(output) {
		return "It did not print REPRODUCED. Send it again, mended.\n" + tagged("output", output), err
	}
	a.reproducer = &script
	a.noticef("The script reproduces the issue.")
	return "", nil
}

// resolves runs the reproducer on the files as they are.
func (a *attempt) resolves(ctx context.Context) (ok bool, output string, err error) {
	output, err = a.runScript(ctx, *a.reproducer)
	return resolved().MatchString(output) && !reproduced().MatchString(output), output, err
}

func (a *attempt) runScript(ctx context.Context, script verify.Script) (output string, err error) {
	a.turn.Log.Waiting("running the reproducer")
	err = a.runAndRestore(ctx, func(ctx context.Context) { output = a.turn.Gate.RunScript(ctx, script) })
	return output, errors.Join(err, ctx.Err())
}

// testCommand tells a role how the project's code is started.
func (a *attempt) testCommand() message {
	if command := a.opening.Checks.TestCommand; command != "" {
		return say("The tests run by: " + command)
	}
	return message{}
}
