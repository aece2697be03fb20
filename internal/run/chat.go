package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/config"
	"twa/internal/host/snapshot"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/text/secret"
	"twa/internal/verify"
)

// Chat is a run of many turns in one conversation. One goroutine drives it.
type Chat struct {
	Workspace *workspace.Workspace
	// Secrets is for text that is shown or kept without passing the log.
	Secrets *secret.Masker

	*session

	options    Options
	firstModel string // the one that the settings in options are for

	// The gate of a turn judges it together with the turns before it that no gate has accepted:
	// with fewer it would miss a fault, and with more it would take an old proof for a new change.
	since      *snapshot.Snapshot // the start of the first of them; nil once they are accepted
	accepted   bool               // some have been
	openChecks verify.Checks      // the model's, in those turns
	allChecks  verify.Checks
}

// OpenChat starts or resumes a chat. It reads none of the workspace, so the prompt can appear at once.
func OpenChat(ctx context.Context, options Options) (*Chat, error) {
	start := runlog.Start{Chat: true}
	if options.Resume != nil {
		start.Task = options.Resume.Start.Task
	}
	s, err := open(ctx, options, start)
	if err != nil {
		return nil, err
	}
	return &Chat{
		Workspace: s.env.Workspace, Secrets: s.env.Secrets,
		session: s, options: options, firstModel: s.endpoint.ID,
	}, nil
}

// Request is what the user asks for in one turn, and how they are reached while it runs.
type Request struct {
	Input Input
	Note  string // twa's own words, to follow the user's

	// OnlyLook keeps twa from running checks to prepare the brief.
	OnlyLook bool

	Inbox  func() []string
	Review func(context.Context, []model.Call) error

	// OverBudget is asked at the cost limit. It returns a higher one, or 0 to stop.
	OverBudget func(context.Context) float64
}

// Send works on a request until the model is done or something stops it.
// An error means that its input could not be used, and nothing was sent.
func (c *Chat) Send(ctx context.Context, request Request) error {
	ctx, release := withinTimeLimit(ctx, c.settings.TimeLimit)
	defer release()
	c.keepAlive.SetWorking(true)
	defer c.keepAlive.SetWorking(false)
	given, err := c.compose(ctx, request.Input)
	if err != nil {
		return err
	}
	c.deliver(given)
	c.log.Waiting("saving the files for undo")
	if t := c.beginTurn(ctx, given.text, request.OnlyLook); t != nil {
		c.openGate(t)
		end := c.converse(ctx, t, request, given)
		c.endTurn(ctx, t, end)
		c.openChecks = t.Gate.Checks()
		if c.allChecks = append(c.allChecks, c.openChecks...); end.Stop == runlog.Submitted {
			c.since, c.accepted, c.openChecks = nil, true, nil
		}
	}
	return nil
}

func (c *Chat) openGate(t *turn.Turn) {
	if c.accepted {
		c.since = cmp.Or(c.since, t.Start)
		c.since.Include(t.Start.ID)
		t.Since = c.since
		t.Gate = turn.NewGate(t.Options)
	}
	t.Gate.Recall(c.openChecks)
}

func (c *Chat) converse(ctx context.Context, t *turn.Turn, request Request, given task) runlog.End {
	t.Main.Begin()
	hooks := chatHooks(t, request)
	c.announceUndone()
	text := c.withBrief(ctx, t)
	t.Main.Say(brief.Paragraphs(text, c.attach(ctx, given.mentions), request.Note), t.Task)

	for {
		c.meter.Renew(c.budget())
		end := t.Main.Run(ctx, hooks)
		if end.Stop != runlog.CostLimit {
			return end
		}
		limit := request.OverBudget(ctx)
		if limit == 0 {
			return end
		}
		c.settings.CostLimit = limit
	}
}

// chatHooks give the user their say before each model call and before each reply's calls.
func chatHooks(t *turn.Turn, request Request) agent.Hooks {
	return agent.Hooks{
		Inbox:  request.Inbox,
		Review: request.Review,
		Call:   t.Call,
		Judge: func(ctx context.Context, proposed runlog.End) agent.Result {
			if proposed.Stop == runlog.Answered && !mustVerify(ctx, t) {
				return agent.Result{End: &proposed}
			}
			return t.Judge(ctx, proposed)
		},
	}
}

// mustVerify reports whether a plain answer has to pass the gate: files changed, and the user has named checks.
func mustVerify(ctx context.Context, t *turn.Turn) bool {
	if len(t.Settings.Verify) == 0 {
		return false
	}
	changes, err := t.Start.Changes(ctx)
	return err != nil || len(changes) > 0
}

// withBrief returns the turn's request with a brief, less what the model has in view.
func (c *Chat) withBrief(ctx context.Context, t *turn.Turn) string {
	t.FollowUp = len(c.main.Conversation().Requests) > 0
	if t.FollowUp && (!t.Settings.Savings.Brief || t.Settings.Savings.Tree) {
		return t.Task
	} else if t.FollowUp {
		t.Issue = t.Task
	}
	opening, err := t.Opening(ctx)
	if err != nil && ctx.Err() == nil {
		c.log.Notice("There is no brief: " + err.Error())
	}
	if err != nil {
		return t.Task
	}
	c.main.Show(opening.Shown)
	return opening.Text
}

// attach reads files as the model would have, which saves it a call.
func (c *Chat) attach(ctx context.Context, paths []string) (text string) {
	read := c.main.Toolbox.Batch()
	for _, path := range paths {
		args, _ := json.Marshal(map[string]string{"path": path}) // strings always encode
		if result := read(ctx, model.Call{Name: "smart_reader", Args: args}); result.IsError {
			c.log.Notice("@" + path + " was not sent: " + result.Text)
		} else {
			text = brief.Paragraphs(text, result.Text)
		}
	}
	return text
}

// Conversation is what the next request will start with.
func (c *Chat) Conversation() *runlog.Conversation {
	c.main.Begin()
	return c.main.Conversation()
}

// Compact replaces the older messages by a summary.
func (c *Chat) Compact(ctx context.Context) error {
	c.main.Begin()
	c.meter.Renew(c.budget())
	return c.main.Compact(ctx)
}

// Clear begins a new conversation. The bill and the turns that can be undone stay.
func (c *Chat) Clear() {
	c.keepAlive.Stop()
	c.main.Clear(c.turnOptions().NewInstructions())
}

// SetModel hands the conversation to another model. After an error the old one stays.
func (c *Chat) SetModel(ctx context.Context, id, baseURL string) error {
	settings := c.settingsFor(id, baseURL)
	endpoint, err := Connect(ctx, settings, c.log.Waiting)
	if err != nil {
		return err
	}
	system, err := settings.System.Render(endpoint.ID)
	if err != nil {
		endpoint.Close()
		return fmt.Errorf("the system prompt for %s: %w", endpoint.ID, err)
	}
	c.keepAlive.Stop()
	c.closeEndpoint()
	c.settings, c.endpoint, c.closeEndpoint = settings, endpoint, endpoint.Close
	c.model, c.main.System = c.modelAt(endpoint), system
	c.main.SetModel(c.model)
	c.log.Append(runlog.Event{Type: runlog.TypeModel, Model: &c.model.Model})
	return nil
}

// settingsFor leaves behind the server and key that are not meant for the model id.
// A URL that was given to SetModel holds for its provider alone.
func (c *Chat) settingsFor(id, baseURL string) config.Settings {
	settings := settingsFor(id, c.firstModel, c.options.Settings)
	if baseURL == "" && connect.SameService(id, c.endpoint.ID, false) {
		baseURL = c.settings.BaseURL
	}
	settings.BaseURL, settings.CostLimit = cmp.Or(baseURL, settings.BaseURL), c.settings.CostLimit
	return settings
}

// RecordMode notes what the chat may do unasked, so that a resume is no laxer.
func (c *Chat) RecordMode(mode string) { c.log.Append(runlog.Event{Type: runlog.TypeMode, Text: mode}) }

// Window is the model's context in tokens, or 0 if that is unknown.
func (c *Chat) Window() int { return c.endpoint.Info.Window }

// CostLimit is in dollars; 0 is no limit.
func (c *Chat) CostLimit() float64 { return c.settings.CostLimit }

// Resumable reports whether the chat holds anything to come back to.
func (c *Chat) Resumable() bool { return len(c.turns) > 0 }

// Close ends the chat. One in which nothing was asked or spent leaves no log.
func (c *Chat) Close() error {
	if !c.Resumable() && c.summary.Calls == 0 {
		return c.discard(c.options)
	}
	c.announceUndone() // `twa undo` could not write to the open log
	return c.session.Close()
}
