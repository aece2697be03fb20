package run

import (
	"context"
	"errors"

	"twa/internal/agent/tools"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

// Foresight is what the calls of one reply are going to need approval for.
type Foresight struct {
	Change  func(disk.Change)
	Command func(shell.Command)
}

var errForeseen = errors.New("only foreseen")

// Foresee tries a reply's edits and commands against a workspace and a shell that
// refuse everything, so that the user can approve them together. It misses what
// depends on an earlier call, which is asked about when it runs.
func (c *Chat) Foresee(ctx context.Context, calls []model.Call, see Foresight) error {
	files, err := workspace.OpenWith(c.Workspace.Root(), workspace.Options{Approve: func(_ context.Context, change disk.Change) error {
		see.Change(change)
		return errForeseen
	}})
	if err != nil {
		return err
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
		Workspace: files, Shell: commands, Index: c.env.Index, Secrets: c.Secrets, Savings: c.env.savings, Blind: true,
	})
	if err != nil {
		return err
	}
	for _, call := range calls {
		trial.Batch()(ctx, c.main.Toolbox.Resolve(call))
	}
	return nil
}
