package run

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/runlog"
)

// Chat is a run of many turns in one conversation. One goroutine drives it.
type Chat struct {
	*Session

	options    Options
	firstModel string // the one that the settings in options are for
	briefed    bool   // a brief has shown code in this conversation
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
	return &Chat{Session: s, options: options, firstModel: s.endpoint.ID, briefed: len(s.turns) > 0}, nil
}

// Request is what the user asks for in one turn, and how they are reached while it runs.
type Request struct {
	Text   string
	Note   string   // twa's own words, to follow Text
	Attach []string // paths whose text the model gets too

	// OnlyLook keeps twa from running checks to prepare the brief.
	OnlyLook bool

	Inbox  func() []string
	Review func(context.Context, []model.Call) error

	// OverBudget is asked at the cost limit. It returns a higher one, or 0 to stop.
	OverBudget func(context.Context) float64
}

// Send works on a request until the model is done or something stops it.
func (c *Chat) Send(ctx context.Context, request Request) {
	ctx, release := withinTimeLimit(ctx, c.settings.TimeLimit)
	defer release()
	c.waiting("saving the files for undo")
	t, err := c.beginTurn(ctx, request.Text)
	if err != nil {
		c.end(agent.Ending(ctx, err))
		return
	}
	t.onlyLook = request.OnlyLook
	t.finish(ctx, c.converse(ctx, t, request))
}

func (c *Chat) converse(ctx context.Context, t *turn, request Request) runlog.End {
	main, err := t.enter()
	if err != nil {
		return agent.Ending(ctx, err)
	}
	idle := &idleness{start: t.start}
	defer idle.end(ctx)
	t.involveUser(ctx, request, idle)
	c.announceUndone()
	text := c.withBrief(ctx, t)
	main.Say(brief.Paragraphs(text, c.attach(ctx, request.Attach), request.Note), t.task)

	for {
		c.meter.Renew(c.budget())
		end := main.Run(ctx)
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

// involveUser gives the user their say before each model call and before each
// reply's calls. Between the two, twa is idle.
func (t *turn) involveUser(ctx context.Context, request Request, idle *idleness) {
	t.main.Inbox = func() (texts []string) {
		idle.begin(ctx)
		for _, text := range request.Inbox() {
			texts = append(texts, t.Secrets.Mask(text))
		}
		return texts
	}
	t.main.Review = func(ctx context.Context, calls []model.Call) error {
		defer idle.end(ctx)
		return request.Review(ctx, calls)
	}
	t.main.Conclude = func(ctx context.Context, answer string) agent.Result {
		idle.end(ctx)
		return t.concludeChat(ctx, answer)
	}
	t.main.Toolbox.Ran = func(ctx context.Context, command string, ran shell.Result) {
		idle.observe(ran)
		t.gate.Observe(ctx, command, ran)
	}
}

// withBrief returns the turn's request with a brief, until one has shown code.
// So a greeting does not use up the brief that the first task should get.
func (c *Chat) withBrief(ctx context.Context, t *turn) string {
	if c.briefed {
		return t.task
	}
	first := len(c.main.Conversation().Requests) == 0
	opening, err := t.opening(ctx)
	if err != nil && ctx.Err() == nil {
		c.notice("There is no brief: " + err.Error())
	}
	if err != nil || !first && len(opening.Shown) == 0 {
		return t.task
	}
	c.main.Show(opening.Shown)
	c.briefed = len(opening.Shown) > 0
	return opening.Text
}

// attach reads files as the model would have, which saves it a call.
func (c *Chat) attach(ctx context.Context, paths []string) (text string) {
	read := c.main.Toolbox.Batch()
	for _, path := range paths {
		args, _ := json.Marshal(map[string]string{"path": path}) // strings always encode
		if result := read(ctx, model.Call{Name: "smart_reader", Args: args}); result.IsError {
			c.notice("@" + path + " was not sent: " + result.Text)
		} else {
			text = brief.Paragraphs(text, result.Text)
		}
	}
	return text
}

// concludeChat lets an answer stand, unless files changed and the user has named checks that must pass.
func (t *turn) concludeChat(ctx context.Context, answer string) agent.Result {
	if len(t.settings.Verify) > 0 {
		if recorded, err := t.start.Checkpoint(ctx); err != nil || len(recorded.Changes) > 0 {
			return t.judge(ctx, runlog.Answered, answer)
		}
	}
	return agent.Result{End: &runlog.End{Stop: runlog.Answered, Answer: answer}}
}

// Conversation is what the next request will start with.
func (c *Chat) Conversation() (*runlog.Conversation, error) {
	main, err := c.thread()
	if err != nil {
		return nil, err
	}
	return main.Conversation(), nil
}

// Compact replaces the older messages by a summary.
func (c *Chat) Compact(ctx context.Context) error {
	main, err := c.thread()
	if err != nil {
		return err
	}
	c.meter.Renew(c.budget())
	return main.Compact(ctx)
}

// Clear begins a new conversation. The bill and the turns that can be undone stay.
func (c *Chat) Clear() error {
	main, err := c.thread()
	if err != nil {
		return err
	}
	c.guidance = c.newInstructions()
	main.Open(c.systemPrompt())
	c.briefed = false
	return nil
}

// SetModel hands the conversation to another model. After an error the old one stays.
func (c *Chat) SetModel(ctx context.Context, id, baseURL string) error {
	settings := c.settingsFor(id, baseURL)
	endpoint, err := Connect(ctx, settings, c.waiting)
	if err != nil {
		return err
	}
	system, err := settings.System.Render(endpoint.ID)
	if err != nil {
		endpoint.Close()
		return fmt.Errorf("the system prompt for %s: %w", endpoint.ID, err)
	}
	c.closeEndpoint()
	c.settings, c.system, c.endpoint, c.closeEndpoint = settings, system, endpoint, endpoint.Close
	if c.main != nil {
		c.main.Bind(c.model(endpoint))
	}
	c.log.Append(runlog.Event{Type: runlog.TypeModel, Model: &runlog.Model{ID: endpoint.ID, BaseURL: c.Secrets.Mask(endpoint.BaseURL)}})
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

// Close ends the chat. One in which nothing was asked leaves no log.
func (c *Chat) Close() error {
	if !c.Resumable() {
		return c.discard(c.options)
	}
	return c.Session.Close()
}
