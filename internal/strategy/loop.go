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
	main.Show(a.opening.Shown)
	main.Say(a.opening.Text, a.Issue)
	return main.Run(ctx), nil
}
