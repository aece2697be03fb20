// Package approval decides what the model may do unasked, and remembers what the
// user has allowed. How the user is asked is left to a chat or an editor.
package approval

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"twa/internal/agent/mcp"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/script"
)

// Mode says what the model may do unasked.
type Mode string

// The modes.
const (
	Auto    Mode = "auto"    // everything
	Confirm Mode = "confirm" // lookups; the user is asked about the rest
	Plan    Mode = "plan"    // lookups; the rest is refused
)

// ModeNamed returns the mode of that name, or "".
func ModeNamed(name string) Mode {
	if mode := Mode(strings.ToLower(name)); slices.Contains([]Mode{Auto, Confirm, Plan}, mode) {
		return mode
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
	// ErrRejected is what the model is told when the user says no.
	ErrRejected = errors.New("the user rejected it")
)

// Options say how the user is reached.
type Options struct {
	Mode Mode

	// Ask returns nil if the user approves all the actions. It may change the mode.
	Ask func(context.Context, []Action) error
	// Poll, if set, is called before each decision, to take in a change of mode.
	Poll func()
}

// Approver decides before a file changes, a command runs or an MCP tool is called. It is safe for concurrent use.
type Approver struct {
	options Options

	mu         sync.Mutex
	mode       Mode
	beforePlan Mode
	toldOfPlan bool
	granted    []string        // identities of the current reply's approved actions
	remembered map[string]bool // keys that are approved until twa exits
}

// New returns an Approver that remembers nothing yet.
func New(options Options) *Approver {
	if options.Poll == nil {
		options.Poll = func() {}
	}
	return &Approver{options: options, mode: options.Mode, beforePlan: options.Mode, remembered: map[string]bool{}}
}

func (a *Approver) locked(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

// Mode returns the current mode.
func (a *Approver) Mode() (mode Mode) {
	a.locked(func() { mode = a.mode })
	return mode
}

// BeforePlan returns the latest mode other than Plan.
func (a *Approver) BeforePlan() (mode Mode) {
	a.locked(func() { mode = a.beforePlan })
	return mode
}

// SetMode applies from the next decision on.
func (a *Approver) SetMode(to Mode) {
	a.locked(func() {
		if a.mode = to; to != Plan {
			a.beforePlan = to
		}
	})
}

// Recall takes in an event from before a resume.
func (a *Approver) Recall(event runlog.Event) {
	if event.Type == runlog.TypeMode && ModeNamed(event.Text) != "" {
		a.SetMode(ModeNamed(event.Text))
	}
	if event.Type == runlog.TypeMessage {
		text := event.Message.Text
		a.locked(func() {
			a.toldOfPlan = strings.HasSuffix(text, planNote) || a.toldOfPlan && !strings.HasSuffix(text, planOverNote)
		})
	}
}

// Forget says that the model has begun a new conversation.
func (a *Approver) Forget() { a.locked(func() { a.toldOfPlan = false }) }

// Note returns what the next message has to say of the mode.
func (a *Approver) Note() string {
	a.mu.Lock()
	defer a.mu.Unlock()
	told := a.toldOfPlan
	if a.toldOfPlan = a.mode == Plan; a.toldOfPlan {
		return planNote
	} else if told {
		return planOverNote
	}
	return ""
}

// Remember approves the like of actions until twa exits. It returns, for the user, what that newly covers.
func (a *Approver) Remember(actions []Action) (added []string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, action := range actions {
		for _, key := range action.keys {
			if !a.remembered[key] {
				a.remembered[key] = true
				added = append(added, label(key))
			}
		}
	}
	return added
}

// Hooks returns the questions for a run to ask.
func (a *Approver) Hooks() run.Approval {
	return run.Approval{
		Change:  func(ctx context.Context, change disk.Change) error { return a.admit(ctx, OfChange(change)) },
		Command: a.admitCommand,
		Tool:    func(ctx context.Context, call mcp.Call) error { return a.admit(ctx, ofTool(call)) },
	}
}

// Review asks once about all that a reply is going to do, which foresee returns.
func (a *Approver) Review(ctx context.Context, foresee func() ([]Action, error)) error {
	a.locked(func() { a.granted = nil })
	if a.options.Poll(); a.Mode() != Confirm {
		return nil
	}
	actions, err := foresee()
	a.locked(func() { actions = slices.DeleteFunc(actions, a.covers) })
	if err != nil || len(actions) == 0 {
		return err
	}
	if err := a.ask(ctx, actions...); err != nil {
		return err
	}
	for _, action := range actions {
		a.locked(func() { a.granted = append(a.granted, action.identity) })
	}
	return nil
}

// admitCommand does without a language server where it would have to ask: a
// server may run the project's code, but is not worth a second question.
func (a *Approver) admitCommand(ctx context.Context, command shell.Command) error {
	if !command.Server {
		return a.admit(ctx, OfCommand(command))
	}
	if mode := a.Mode(); mode != Auto {
		return fmt.Errorf("%s mode starts none", mode)
	}
	return nil
}

// admit decides on one action as it is about to happen.
func (a *Approver) admit(ctx context.Context, action Action) error {
	if action.lookup || run.ByUser(ctx) {
		return nil
	}
	a.options.Poll()
	if err := a.refuseInPlan(); err != nil || a.allows(action) {
		return err
	}
	return a.ask(ctx, action)
}

// allows uses up the grant of an action that was approved with its reply.
func (a *Approver) allows(action Action) bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	if i := slices.Index(a.granted, action.identity); i >= 0 {
		a.granted = slices.Delete(a.granted, i, i+1)
		return true
	}
	return a.mode == Auto || a.covers(action)
}

func (a *Approver) covers(action Action) bool {
	return action.lookup || len(action.keys) > 0 && script.Analysis{Keys: action.keys}.CoveredBy(a.remembered)
}

func (a *Approver) ask(ctx context.Context, actions ...Action) error {
	if err := a.options.Ask(ctx, actions); err != nil {
		return err
	}
	return a.refuseInPlan() // to which the user may have switched in place of an answer
}

func (a *Approver) refuseInPlan() error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.mode != Plan {
		return nil
	}
	a.toldOfPlan = true
	return errPlanning
}
