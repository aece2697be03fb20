package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"twa/internal/base/lists"
	"twa/internal/base/rawjson"
	"twa/internal/cli/exit"
	"twa/internal/config"

	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/verify"
	"twa/internal/view/term"
)

type verifyFlags struct {
	config.Flags
	workingDir     string
	checks         []string
	refactor, json bool
}

func verifyCommand() *cobra.Command {
	var f verifyFlags
	cmd := &cobra.Command{
		Use:   "verify [REV]",
		Short: "Prove a change with the project's tests, with no model",
		Long: "Judge the uncommitted change, or all that differs from where this branch left REV. It passes if a test fails " +
			"before it and passes after it, every changed function runs, and no other test or linter breaks. " +
			"Tests run in copies of the workspace. A change that fails exits with 4.",
		Example: "  twa verify\n  twa verify main --require-verified\n  twa verify --check 'python repro.py'",
		Args:    takes(0, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return f.run(cmd, cmp.Or(strings.Join(args, ""), "HEAD"))
		},
	}
	addWorkingDir(cmd.Flags(), &f.workingDir)
	cmd.Flags().StringArrayVar(&f.checks, "check", nil, "`CMD` that must pass on the new code, and may be the witness (repeatable)")
	cmd.Flags().BoolVar(&f.refactor, "refactor", false, "the change is meant to keep behaviour, and needs no witness")
	cmd.Flags().BoolVar(&f.json, "json", false, "print the verdict as JSON")
	addVerifyFlags(cmd.Flags(), &f.Flags)
	addSandboxFlags(cmd.Flags(), &f.Flags)
	return cmd
}

func (f verifyFlags) run(cmd *cobra.Command, revision string) error {
	ctx, out := cmd.Context(), cmd.OutOrStdout()
	settings, err := loadSettings(config.OneShot, f.Flags, f.workingDir)
	if err != nil {
		return err
	}
	env, err := run.OpenEnvironment(settings, f.workingDir)
	if err != nil {
		return err
	}
	defer env.Close()
	for _, warning := range lists.Distinct(append(settings.Warnings, env.Warning)) {
		fmt.Fprintln(cmd.ErrOrStderr(), "twa:", warning)
	}
	changes, err := verify.SinceRevision(ctx, env.Workspace.Root(), revision)
	if err != nil {
		return usageError(err)
	}

	trace := term.NewTrace(cmd.ErrOrStderr(), term.StyleFor(cmd.ErrOrStderr(), os.Getenv))
	gate := verify.New(verify.Options{
		Shell: env.Shell, Index: env.Index, Cache: settings.Folders.Cache, Commands: settings.Verify, Budget: settings.TestBudget,
		Checks:  f.checks,
		Changes: func(context.Context) (verify.Changes, error) { return changes, nil },
		Waiting: func(text string) { trace.Apply(runlog.Event{Type: runlog.TypeWait, Text: text}) },
	})
	gate.Declare(f.refactor)

	result, err := gate.Check(ctx)
	trace.Close()
	if err != nil {
		return err
	}

	if f.json {
		err = rawjson.NewEncoder(out).Encode(result.Verification)
	} else {
		lines := term.StyleFor(out, os.Getenv).Verification(result.Verification)
		if result.Feedback != "" {
			lines = append(lines, "", plain.Text(result.Feedback))
		}
		_, err = fmt.Fprintln(out, strings.Join(lines, "\n"))
	}
	if verdict := result.Verification.Verdict; verdict == runlog.Failed || verdict != runlog.Passed && settings.RequireVerified {
		return exitError{exit.Unverified, err}
	}
	return err
}
