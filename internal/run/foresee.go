package run

import (
	"context"
	"errors"

	"twa/internal/agent/tools"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

// Foresight is what the calls of one reply are going to ask the doors for.
type Foresight struct {
	Change  func(workspace.Change)
	Command func(shell.Command)
}

var errForeseen = errors.New("only foreseen")

// Foresee tries a reply's edits and commands against doors that refuse
// everything, so that the user can approve them together. It misses what depends
// on an earlier call, for which the real doors still ask.
func (c *Chat) Foresee(ctx context.Context, calls []model.Call, see Foresight) error {
	files, err := workspace.Open(c.Workspace.Root())
	if err != nil {
		return err
	}
	files.Approve = func(_ context.Context, change workspace.Change) error {
		see.Change(change)
		return errForeseen
	}
	commands, err := shell.New(shell.Options{Dir: files.Root(), Approve: func(_ context.Context, command shell.Command) error {
		see.Command(command)
		return errForeseen
	}})
	if err != nil {
		return err
	}
	defer commands.Close()

	trial, err := tools.New([]string{"bash", "smart_editor"}, tools.Options{
		Workspace: files, Shell: commands, Index: c.Index, Secrets: c.Secrets, Savings: c.savings, Blind: true,
	})
	if err != nil {
		return err
	}
	for _, call := range calls {
		trial.Batch()(ctx, c.main.Toolbox.Resolve(call))
	}
	return nil
}
