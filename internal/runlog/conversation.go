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
}

// Apply takes in an event, if it belongs to this conversation.
func (c *Conversation) Apply(event Event) {
	if event.Conversation != c.Name {
		return
	}
	switch event.Type {
	case TypeOpen:
		c.Open, c.Messages = event.Open, nil
	case TypeMessage, TypeReply, TypeResult:
		c.Messages = append(c.Messages, *event.Message)
	case TypeCompaction:
		replaced := min(max(event.Compaction.Replaces, 0), len(c.Messages))
		c.Messages = slices.Concat(event.Compaction.Messages, c.Messages[replaced:])
		for i := range c.Messages {
			c.Messages[i].Native = nil
		}
	}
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
