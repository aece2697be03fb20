package strategy

import (
	"context"
	"slices"

	"twa/internal/agent/brief"
	"twa/internal/model"

	"twa/internal/runlog"
)

// loop is the plain way, after SWE-agent: one conversation, with all the tools.
func (a *attempt) loop(ctx context.Context) (runlog.End, error) {
	main, hooks := a.turn.Main, a.turn.Hooks()
	main.Begin()
	main.SetModel(a.model)
	if a.provisional {
		hooks.Call = a.tracking(main)
	}
	if earlier := main.Conversation(); len(earlier.Messages) > 0 { // of a model that failed
		main.Open(earlier.Open.System)
	}
	first := a.briefed()
	canSubmit := slices.ContainsFunc(main.Toolbox.Specs(), func(tool model.Tool) bool { return tool.Name == "submit" })
	if a.opening.Checks.WantsTest && canSubmit { // it costs no more than a check that is thrown away
		first.text = brief.Paragraphs(first.text, prompt("keep-test"))
	}
	main.Show(first.shown)
	main.Say(first.text, a.turn.Issue)
	return main.Run(ctx, hooks), nil
}
