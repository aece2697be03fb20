package runlog

import (
	"slices"

	"twa/internal/model"
)

// Conversation is what the model knows of one conversation, derived from its
// events. Applying a stored log to it gives the same request as the live run
// would have sent, which keeps the provider's cache valid across a resume.
type Conversation struct {
	Name     string
	Open     *Open // nil until the conversation has begun
	Messages []model.Message

	Requests []string // all that the user has asked for, word for word
	Summary  string   // of the messages that compaction removed

	// The server counted the first counted messages as tokens.
	tokens, counted int
}

// Apply takes in an event, if it belongs to this conversation.
func (c *Conversation) Apply(event Event) {
	if event.Conversation != c.Name {
		return
	}
	switch event.Type {
	case TypeOpen:
		*c = Conversation{Name: c.Name, Open: event.Open}
	case TypeMessage:
		c.Messages = append(c.Messages, *event.Message)
		if event.Text != "" {
			c.Requests = append(c.Requests, event.Text)
		}
	case TypeReply, TypeResult:
		c.Messages = append(c.Messages, *event.Message)
	case TypeSpend:
		if !event.Spend.Failed && !IsUpkeep(event.Spend.Purpose) {
			c.tokens, c.counted = event.Spend.Usage.Input(), len(c.Messages)
		}
	case TypeCompaction:
		c.compact(*event.Compaction)
	}
}

func (c *Conversation) compact(compaction Compaction) {
	replaced := min(max(compaction.Replaces, 0), len(c.Messages))
	c.Messages = slices.Concat(compaction.Messages, c.Messages[replaced:])
	for i := range c.Messages {
		c.Messages[i].Native = nil
	}
	if replaced > 0 {
		c.Summary = compaction.Summary
	}
	c.tokens, c.counted = 0, 0
}

// Tokens is the size of the next request: the server's last count, and an
// estimate of what came since. It is never below the plain estimate, because a
// server that truncates a prompt counts only what it kept.
func (c *Conversation) Tokens() int {
	since := model.Request{Messages: c.Messages[c.counted:]}
	return max(c.tokens+since.EstimateTokens(), c.Request().EstimateTokens())
}

// Request is the conversation so far, ready to be answered.
func (c *Conversation) Request() model.Request {
	return model.Request{
		Conversation: c.Name,
		System:       c.Open.System,
		Tools:        c.Open.Tools,
		Messages:     slices.Clip(c.Messages),
	}
}

// Unanswered returns the calls of the last reply that have no result yet.
func (c *Conversation) Unanswered() []model.Call {
	for answered := range c.Messages {
		message := c.Messages[len(c.Messages)-1-answered]
		if message.Role != model.ToolResult {
			return message.Calls[min(answered, len(message.Calls)):]
		}
	}
	return nil
}
