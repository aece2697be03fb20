package strategy

import (
	"context"

	"twa/internal/runlog"
)

// loop is the plain way, after SWE-agent: one conversation, with all the tools.
func (a *attempt) loop(ctx context.Context) (runlog.End, error) {
	main, err := a.Main()
	if err != nil {
		return runlog.End{}, err
	}
	main.Bind(a.Model)
	if a.provisional {
		main.Tools = claiming{main.Toolbox, a}
	}
	if begun := main.Conversation(); len(begun.Messages) > 0 { // by a model that failed
		main.Tools = main.Toolbox
		main.Open(begun.Open.System)
	}
	first := a.briefed()
	main.Show(first.shown)
	main.Say(a.Tools.Secrets.Mask(first.text), a.Issue)
	return main.Run(ctx), nil
}
