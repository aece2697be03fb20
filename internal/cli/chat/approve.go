package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/agent/mcp"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/model"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/script"
)

// mode says what the model may do unasked.
type mode string

const (
	auto    mode = "auto"
	confirm mode = "confirm"
	plan    mode = "plan"
)

// modeNamedBy returns the mode to which a command switches, or "".
func modeNamedBy(text string) mode {
	for _, m := range []mode{auto, confirm, plan} {
		if strings.EqualFold(text, "/"+string(m)) {
			return m
		}
	}
	return ""
}

// What the model is told. The tools stay as they are, since changing them would cost the cache.
const (
	planNote     = "[Plan mode: look and propose. Edits, and commands other than lookups, are refused.]"
	planOverNote = "[Plan mode is over: you may make changes.]"
)

var (
	errPlanning = errors.New("plan mode allows only lookups; propose it instead")
	errStopped  = errors.New("the user rejected it")
)

// approver asks the user before a file changes, a command runs or an MCP tool is called.
type approver struct {
	chat *chat

	mode       mode
	beforePlan mode
	toldOfPlan bool

	// stopTurn is nil outside a turn, when whatever runs was asked for by the user.
	stopTurn func()

	granted    []string        // identities of the current reply's approved actions
	remembered map[string]bool // keys that are approved until twa exits
}

func newApprover(c *chat) *approver {
	return &approver{chat: c, mode: auto, beforePlan: auto, remembered: map[string]bool{}}
}

func (a *approver) setMode(to mode) {
	if a.mode = to; to != plan {
		a.beforePlan = to
	}
}

func (a *approver) recall(event runlog.Event) {
	if to := modeNamedBy("/" + event.Text); event.Type == runlog.TypeMode && to != "" {
		a.setMode(to)
	}
	if event.Type == runlog.TypeMessage {
		text := event.Message.Text
		a.toldOfPlan = strings.HasSuffix(text, planNote) || a.toldOfPlan && !strings.HasSuffix(text, planOverNote)
	}
}

// note is what the next message has to say of the mode.
func (a *approver) note() string {
	told := a.toldOfPlan
	if a.toldOfPlan = a.mode == plan; a.toldOfPlan {
		return planNote
	} else if told {
		return planOverNote
	}
	return ""
}

func (a *approver) hooks() run.Approval {
	return run.Approval{
		Change:  func(ctx context.Context, change disk.Change) error { return a.admit(ctx, changeAction(change)) },
		Command: a.admitCommand,
		Tool:    func(ctx context.Context, call mcp.Call) error { return a.admit(ctx, toolAction(call)) },
	}
}

// review asks once about all that a reply is going to do.
func (a *approver) review(ctx context.Context, calls []model.Call) error {
	a.granted = nil
	if a.chat.takeModeSwitches(); a.mode != confirm {
		return nil
	}
	var actions []action
	err := a.chat.Foresee(ctx, calls, run.Foresight{
		Change:  func(change disk.Change) { actions = append(actions, changeAction(change)) },
		Command: func(command shell.Command) { actions = append(actions, commandAction(command)) },
	})
	if actions = slices.DeleteFunc(actions, a.covers); err != nil || len(actions) == 0 {
		return err
	}
	if err := a.ask(ctx, actions...); err != nil {
		return err
	}
	for _, action := range actions {
		a.granted = append(a.granted, action.identity)
	}
	return nil
}

// admitCommand does without a language server where it would have to ask: a
// server may run the project's code, but is not worth a second question.
func (a *approver) admitCommand(ctx context.Context, command shell.Command) error {
	switch {
	case !command.Server:
		return a.admit(ctx, commandAction(command))
	case a.mode != auto:
		return fmt.Errorf("%s mode starts none", a.mode)
	}
	return nil
}

// admit decides on one action as it is about to happen.
func (a *approver) admit(ctx context.Context, action action) error {
	if a.stopTurn == nil || action.lookup {
		return nil
	}
	a.chat.takeModeSwitches()
	granted := slices.Index(a.granted, action.identity)
	switch {
	case a.mode == plan:
		a.toldOfPlan = true
		return errPlanning
	case granted >= 0:
		a.granted = slices.Delete(a.granted, granted, granted+1)
		return nil
	case a.mode == auto || a.covers(action):
		return nil
	}
	return a.ask(ctx, action)
}

func (a *approver) covers(action action) bool {
	return action.lookup || len(action.keys) > 0 && script.Analysis{Keys: action.keys}.CoveredBy(a.remembered)
}

func (a *approver) ask(ctx context.Context, actions ...action) error {
	c := a.chat
	c.print("")
	var keys []string
	for _, action := range actions {
		c.print(append(action.show(c.console.style(), c.Secrets), "")...)
		c.display.omitDiff(action.diff)
		keys = append(keys, action.keys...)
	}
	answer, err := a.read(ctx)
	switch to := modeNamedBy(answer); {
	case err != nil || isExit(answer):
		a.stopTurn()
		return errStopped
	case isYes(answer):
	case strings.EqualFold(answer, "/always"):
		a.remember(keys)
	case to != "":
		if c.setMode(to); to == plan {
			a.toldOfPlan = true
			return errPlanning
		}
	default:
		return fmt.Errorf("%w: %s", errStopped, answer)
	}
	return nil
}

// read returns the user's decision. Before it they may look around.
func (a *approver) read(ctx context.Context) (string, error) {
	c := a.chat
	for {
		answer, err := c.console.read(ctx, prompt{
			question: "Approve?", fallback: "yes", hint: "Enter approves · /always remembers · other text rejects and says why",
		})
		command, argument, isCommand := findCommand(answer)
		switch {
		case err != nil:
			return "", err
		case modeNamedBy(answer) == confirm:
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

func (a *approver) remember(keys []string) {
	var added []string
	for _, key := range keys {
		if !a.remembered[key] {
			a.remembered[key] = true
			added = append(added, label(key))
		}
	}
	if len(added) > 0 {
		a.chat.remark(a.chat.Secrets.Mask("Approved until twa exits: " + strings.Join(added, ", ")))
	}
}
