package retry

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"twa/internal/model"
)

const (
	// With less room than this for the reply, the history has to shrink instead.
	leastUsefulOutput = 1024

	// The server's count of the prompt may leave out its tools or its template.
	promptMargin = 64
)

// mender changes a refused request as its error suggests, and remembers what
// holds for the model. No change is made twice, so the loop ends.
type mender struct {
	client model.Client
	notice func(string)

	mu        sync.Mutex
	omit      []string
	require   []string
	maxOutput int
}

func (m *mender) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	var dropped, lowered bool
	for {
		m.apply(&req)
		reply, err := m.client.Complete(ctx, req)
		failure, failed := errors.AsType[*model.Error](err)
		switch {
		case !failed:
			reply.DroppedReasoning = dropped && err == nil
			return reply, err
		case failure.Kind == model.BadParameter && !slices.Contains(req.Omit, failure.Parameter):
			m.dropParameter(failure)
		case failure.Kind == model.MissingField && !slices.Contains(req.Require, failure.Parameter):
			m.requireField(failure.Parameter)
		case failure.Kind == model.OutputLimit && (req.Params.MaxOutputTokens == 0 || failure.Output < req.Params.MaxOutputTokens):
			m.capOutput(failure.Output)
		case failure.Kind == model.BadReasoning && slices.ContainsFunc(req.Messages, hasNative):
			m.notice("The provider rejected earlier reasoning; going on without it.")
			dropped, req.Messages = true, withoutReasoning(req.Messages)
		case failure.Kind == model.Overflow && !lowered && roomForOutput(failure, req) > 0:
			lowered, req.Params.MaxOutputTokens = true, roomForOutput(failure, req)
			m.notice(fmt.Sprintf("Lowered the output limit to %d tokens to fit the window.", req.Params.MaxOutputTokens))
		default:
			return reply, err
		}
	}
}

func (m *mender) apply(req *model.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	req.Omit, req.Require = slices.Clone(m.omit), slices.Clone(m.require)
	if m.maxOutput > 0 {
		req.Params.MaxOutputTokens = min(cmp.Or(req.Params.MaxOutputTokens, m.maxOutput), m.maxOutput)
	}
}

func (m *mender) dropParameter(failure *model.Error) {
	m.mu.Lock()
	known := slices.Contains(m.omit, failure.Parameter) // a parallel call may have been first
	if !known {
		m.omit = append(m.omit, failure.Parameter)
	}
	m.mu.Unlock()
	if !known {
		m.notice(fmt.Sprintf("Going on without %s, which the server refuses: %s", failure.Parameter, failure.Message))
	}
}

func (m *mender) requireField(name string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.require = append(m.require, name)
}

func (m *mender) capOutput(tokens int) {
	m.mu.Lock()
	m.maxOutput = tokens
	m.mu.Unlock()
	m.notice(fmt.Sprintf("Lowered the output limit to %d tokens, the most that the server allows.", tokens))
}

// roomForOutput returns a lower output limit that ends the overflow, or 0 if none can.
func roomForOutput(overflow *model.Error, req model.Request) int {
	prompt := cmp.Or(overflow.Prompt, req.EstimateTokens()*5/4) // an estimate may fall short
	room := overflow.Window - prompt - promptMargin
	// A server that was sent no limit, and counts a prompt that fits, applies one of its own.
	ownLimit := overflow.Output == 0 && overflow.Prompt > 0
	if room < leastUsefulOutput || room >= overflow.Output && !ownLimit {
		return 0
	}
	return room
}

func hasNative(message model.Message) bool { return message.Native != nil }

func withoutReasoning(messages []model.Message) []model.Message {
	messages = slices.Clone(messages)
	for i := range messages {
		messages[i].Native = nil
	}
	return messages
}
