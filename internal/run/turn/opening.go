package turn

import (
	"context"

	"twa/internal/agent/brief"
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
	}
	code, err := t.Tools.Index.SnapshotWithHistory(ctx)
	if err != nil {
		return Opening{}, err
	}
	ranking, err := t.Rank(ctx, code, t.Task+"\n\n"+checks.Failures)
	if err != nil {
		return Opening{}, err
	}
	b := brief.Compose(code, ranking, brief.Input{
		Task: t.Task, Failures: checks.Failures, TestCommand: checks.TestCommand,
		Window: t.Model.Window, Summary: t.Summaries.Of, Secrets: t.Tools.Secrets,
	})
	text := t.Issue
	for _, excerpt := range b.Shown {
		text = brief.Paragraphs(text, t.Main.InstructionsFor(excerpt.Path))
	}
	return Opening{Text: brief.Paragraphs(text, b.Text), Shown: b.Shown, Checks: checks}, nil
}
