package turn

import (
	"context"
	"slices"
	"strings"

	"twa/internal/agent/brief"
	"twa/internal/model"
	"twa/internal/verify"
)

// Opening is all that can be found out about a task with no model call.
type Opening struct {
	// Text is a first message: the task, then the brief.
	Text   string
	Shown  []brief.Excerpt
	Checks verify.Briefing
}

// Opening writes the first message. It may run the checks that the task is
// about, so it must come before the turn changes any file.
func (t *Turn) Opening(ctx context.Context) (Opening, error) {
	switch {
	case t.Settings.Savings.Tree:
		files, err := t.Tools.Workspace.Files(ctx)
		return Opening{Text: brief.Paragraphs(brief.Tree(files.Paths), t.Issue)}, err
	case t.Settings.Savings.Brief:
		return t.openingWithBrief(ctx)
	}
	return Opening{Text: t.Issue}, nil
}

func (t *Turn) openingWithBrief(ctx context.Context) (_ Opening, err error) {
	t.Log.Waiting("preparing the brief")
	var checks verify.Briefing
	if t.Checks != nil {
		checks = *t.Checks
	} else if t.Start == t.Tools.Workspace.Base() && !t.OnlyLook { // only then are the files those that the gate compares with
		if checks, err = t.Gate.Prepare(ctx); err != nil {
			return Opening{}, err
		}
	} else if !t.FollowUp || !t.Main.knowsTestCommand() {
		checks.TestCommand = t.Gate.TestCommand(ctx, !t.OnlyLook)
	}
	code, err := t.Tools.Index.SnapshotWithHistory(ctx)
	if err != nil {
		return Opening{}, err
	}
	ranking, err := t.Rank(ctx, code, t.Task+"\n\n"+checks.Failures)
	if err != nil {
		return Opening{}, err
	}
	in := brief.Input{
		Task: t.Task, Failures: checks.Failures, TestCommand: checks.TestCommand,
		Window: t.Model.Window, Summary: t.Summaries.Of, Secrets: t.Tools.Secrets,
	}
	if t.FollowUp {
		in.InView = t.Main.Toolbox.InView
	}
	b := brief.Compose(code, ranking, in)
	text := t.Issue
	for _, excerpt := range b.Shown {
		text = brief.Paragraphs(text, t.Main.InstructionsFor(excerpt.Path))
	}
	return Opening{Text: brief.Paragraphs(text, b.Text), Shown: b.Shown, Checks: checks}, nil
}

func (t *Thread) knowsTestCommand() bool {
	return slices.ContainsFunc(t.Conversation().Messages, func(m model.Message) bool {
		return m.Role == model.User && strings.Contains(m.Text, brief.TestsLabel)
	})
}
