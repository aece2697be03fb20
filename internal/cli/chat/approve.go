package chat

import (
	"context"
	"fmt"
	"strings"

	"twa/internal/cli/approval"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/model"
	"twa/internal/run"
	"twa/internal/text/plain"
)

// modeNamedBy returns the mode to which a command switches, or "".
func modeNamedBy(text string) approval.Mode {
	if name, ok := strings.CutPrefix(text, "/"); ok {
		return approval.ModeNamed(name)
	}
	return ""
}

// review asks once about all that a reply is going to do.
func (c *chat) review(ctx context.Context, calls []model.Call) error {
	return c.approver.Review(ctx, func() (actions []approval.Action, _ error) {
		err := c.Foresee(ctx, calls, run.Foresight{
			Change:  func(change disk.Change) { actions = append(actions, approval.OfChange(change)) },
			Command: func(command shell.Command) { actions = append(actions, approval.OfCommand(command)) },
		})
		return actions, err
	})
}

func (c *chat) askApproval(ctx context.Context, actions []approval.Action) error {
	c.print("")
	for _, action := range actions {
		c.print(append(c.describe(action), "")...)
		c.display.omitDiff(action.Diff)
	}
	answer, err := c.readApproval(ctx)
	switch to := modeNamedBy(answer); {
	case err != nil || isExit(answer):
		stopWork(ctx)
		return approval.ErrRejected
	case isYes(answer):
	case strings.EqualFold(answer, "/always"):
		if added := c.approver.Remember(actions); len(added) > 0 {
			c.remark(c.Secrets.Mask("Approved until twa exits: " + strings.Join(added, ", ")))
		}
	case to != "":
		c.setMode(to)
	default:
		return fmt.Errorf("%w: %s", approval.ErrRejected, answer)
	}
	return nil
}

// describe leaves nothing out, and spells out what a terminal would hide.
func (c *chat) describe(action approval.Action) []string {
	style := c.console.style()
	lines := []string{style.Warn("? ") + style.Bold(strings.ReplaceAll(plain.Visible(action.Title), "\n", `\n`))}
	body := style.Code("bash", c.Secrets.Mask(action.Text))
	if action.Diff != "" {
		body = style.Diff(c.Secrets.Mask(action.Diff))
		if strings.HasPrefix(action.Diff, "--- ") && len(body) >= 2 { // the title has named the file
			body = body[2:]
		}
	}
	for _, line := range body {
		lines = append(lines, "  "+line)
	}
	return lines
}

// readApproval returns the user's decision. Before it they may look around.
func (c *chat) readApproval(ctx context.Context) (string, error) {
	for {
		answer, err := c.console.read(ctx, prompt{
			question: "Approve?", fallback: "yes", hint: "Enter approves · /always remembers · other text rejects and says why",
		})
		command, argument, isCommand := findCommand(answer)
		switch {
		case err != nil:
			return "", err
		case modeNamedBy(answer) == approval.Confirm:
		case isCommand && command.onlyShows():
			if err := command.run(c, ctx, argument); err != nil {
				c.warn(c.Secrets.Mask(err.Error()))
			}
			c.print("")
		default:
			return answer, nil
		}
	}
}
