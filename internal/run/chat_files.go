package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"twa/internal/host/shell"
	"twa/internal/host/snapshot"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/text/distill"
)

// Diff returns what twa has changed since the chat's first turn, and what that leaves out.
func (c *Chat) Diff(ctx context.Context) (string, []snapshot.Omission, error) {
	base := c.Workspace.Base()
	if base == nil {
		return "", nil, nil
	}
	patch, omitted, err := base.Patch(ctx)
	return c.Secrets.Mask(patch), omitted, err
}

// Verify sends those changes through the gate, and tells the model of failures.
func (c *Chat) Verify(ctx context.Context) error {
	c.log.Waiting("verifying")
	if c.Workspace.Base() == nil {
		base, err := c.Workspace.Snapshots().Take(ctx)
		if err != nil {
			return err
		}
		c.Workspace.SetBase(base)
	}
	gate := turn.NewGate(c.turnOptions())
	gate.Recall(c.allChecks)
	checked, err := gate.Check(byUser(ctx))
	if err != nil {
		return err
	}
	c.log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &checked.Verification})
	if checked.Feedback != "" {
		c.tell("The user ran the checks:\n" + checked.Feedback)
	}
	return nil
}

// ErrNoTurn means that the chat has no turn left to take back.
var ErrNoTurn = errors.New("this chat has nothing to undo; `twa undo` also takes back earlier runs")

// Undo takes back the chat's latest turn that still stands, and never another process's.
func (c *Chat) Undo(ctx context.Context, unclaimed bool) (snapshot.Report, error) {
	if len(c.turns) == 0 {
		return snapshot.Report{}, ErrNoTurn
	}
	report, err := c.Workspace.Snapshots().Undo(ctx, snapshot.UndoOptions{Among: c.turns, Unclaimed: unclaimed})
	if errors.Is(err, snapshot.ErrNoTurn) {
		return report, ErrNoTurn
	}
	c.announce(report.Turn, report.Restored)
	return report, err
}

// The user is there to stop a command of their own, and the model gets the gist of its output.
const (
	ownCommandTimeout = 24 * time.Hour
	ownCommandTokens  = 1500
)

// Command runs a command of the user's own and tells the model how it went.
// It belongs to no turn, so undo leaves its changes alone.
func (c *Chat) Command(ctx context.Context, text string, watch func(output string)) (shell.Result, error) {
	c.log.Waiting("running")
	ran, err := c.env.Shell.Run(byUser(ctx), shell.Command{Text: text, Timeout: ownCommandTimeout, Watch: watch})
	if err != nil {
		return ran, err
	}
	whole := ran.Open()
	defer whole.Close()
	gist, err := distill.Output(whole, distill.Options{Command: text, Root: c.Workspace.Root(), Budget: ownCommandTokens})
	if err != nil {
		return ran, err
	}
	notice := fmt.Sprintf("The user ran:\n$ %s\n%s", text, cmp.Or(strings.TrimRight(gist.Text, "\n"), "(no output)"))
	if ran.ExitCode != 0 {
		notice += fmt.Sprintf("\n[exit status %d]", ran.ExitCode)
	}
	c.tell(notice)
	return ran, nil
}
