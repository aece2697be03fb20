package run

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/host/workspace"
	"twa/internal/run/review"
	"twa/internal/run/strategy"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/text/distill"
	"twa/internal/verify"
)

// fixTask is the task of a Job that only mends what fails. It has the user's uncommitted change, the likeliest cause.
func (s *session) fixTask(ctx context.Context) string {
	text := "Fix the lint errors and the failing tests."
	if len(s.settings.Verify) > 0 {
		text = "Make `" + strings.Join(s.settings.Verify, "` and `") + "` pass."
	}
	changes, _ := verify.SinceRevision(ctx, s.env.Workspace.Root(), "HEAD") // outside git there is none
	code, err := s.env.Index.Snapshot(ctx)
	if err != nil {
		return text
	}
	sent, _ := review.Sendable(s.env.Workspace.Root(), code, s.env.Secrets, changes)
	var diff strings.Builder
	for _, change := range sent {
		change, _ = review.Readable(change)
		diff.WriteString(workspace.Diff(change))
	}
	if diff.Len() == 0 {
		return text
	}
	short, _ := s.shorten(diff.String(), s.attachmentBudget()/2)
	return brief.Paragraphs(text, "My uncommitted change may be the cause. Keep its intent.\n"+short)
}

// fix ends the turn of such a Job, and reports whether the fault was in how twa is called or set up.
func (s *session) fix(ctx context.Context, t *turn.Turn, method strategy.Method) (setupFailed bool) {
	end, err := s.mend(ctx, t, method)
	if err != nil {
		end = agent.Ending(ctx, err)
	}
	s.endTurn(ctx, t, end)
	return errors.As(err, new(SetupError))
}

// mend runs the checks, then the project's own fixers, and only then the model.
func (s *session) mend(ctx context.Context, t *turn.Turn, method strategy.Method) (none runlog.End, _ error) {
	checks, err := t.Gate.Prepare(ctx)
	switch {
	case err != nil:
		return none, err
	case checks.Failures == "" && len(checks.Passed) == 0:
		return none, SetupError{errors.New("found no check that can run: name one, as in `twa fix -- make test`")}
	case checks.Failures == "":
		return s.nothingFails(checks.Passed), nil
	case strings.Contains(checks.Failures, "(exit 127):\n") && strings.Contains(checks.Failures, "bash: line 1: "):
		return none, SetupError{errors.New("the command cannot start, which no edit would mend:\n" + checks.Failures)}
	}
	s.log.Notice(glimpse(checks.Failures))

	var by []string
	switch by, checks.Failures, err = tryFixers(ctx, t, checks.Failures); {
	case err != nil:
		return none, err
	case checks.Failures == "":
		return runlog.End{Stop: runlog.Submitted, Answer: "Fixed by " + strings.Join(by, " and ") + "."}, nil
	case s.noModel != nil:
		return none, SetupError{fmt.Errorf("this failure needs a model: %w", s.noModel)}
	}
	t.Checks = &checks
	t.Gate.Allow(verify.DefaultMaxFailures)
	return method.Run(ctx, t), nil
}

// glimpse says in a few lines what fails.
func glimpse(failures string) string {
	const lines, tokens = 4, 120
	if gist := distill.GistOf(failures, ""); len(gist.Failures) > 0 {
		check, _, _ := strings.Cut(failures, "\n")
		return strings.Join(slices.Concat([]string{check}, gist.Failures[:min(len(gist.Failures), lines)], gist.Totals[max(len(gist.Totals)-1, 0):]), "\n")
	}
	ends, _ := distill.HeadTail(strings.NewReader(failures), tokens) // a string cannot fail to be read
	return ends.Text
}

func (s *session) nothingFails(passed []string) runlog.End {
	verification := &runlog.Verification{Verdict: runlog.NotVerified, Notes: []string{"nothing changed"}}
	if len(s.settings.Verify) > 0 { // the user's own commands decide
		verification = &runlog.Verification{Verdict: runlog.Passed}
	}
	for _, name := range passed {
		verification.Checks = append(verification.Checks, runlog.Check{Command: name, Verdict: runlog.Passed})
	}
	s.log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: verification})
	return runlog.End{Stop: runlog.Answered, Answer: "Nothing fails."}
}

// tryFixers lets the formatters and safe lint fixes at the files that the failures name, or at all
// if they name none. It takes back fixes that make no difference, and returns what still fails.
func tryFixers(ctx context.Context, t *turn.Turn, failures string) (by []string, left string, _ error) {
	files := t.Tools.Workspace
	listing, err := files.Files(ctx)
	if err != nil {
		return nil, failures, err
	}
	named := lists.Keep(listing.Paths, func(path string) bool { return strings.Contains(failures, path) })
	if len(named) == 0 {
		named = []string{"."}
	}
	fixes := t.Gate.Fix(ctx, named...)
	if len(fixes.Changes) == 0 {
		return nil, failures, ctx.Err()
	}
	var paths []string
	for _, change := range fixes.Changes {
		if err := files.Apply(ctx, change); err != nil {
			return nil, failures, err
		}
		paths = append(paths, change.Path)
	}
	checked, err := t.Gate.Check(ctx)
	if err == nil && letters(checked.Feedback) != letters(failures) {
		t.Log.Notice(fmt.Sprintf("%s changed %s.", strings.Join(fixes.By, " and "), lists.Some(paths, ", ", 10)))
		t.Log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &checked.Verification})
		return fixes.By, checked.Feedback, nil
	}
	for _, change := range slices.Backward(fixes.Changes) {
		err = errors.Join(err, files.Apply(context.WithoutCancel(ctx), disk.Change{Path: change.Path, Before: change.After, After: change.Before}))
	}
	return nil, failures, err
}

// letters leaves out what differs between two reports of one failure: times, line numbers and layout.
func letters(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), "")
}
