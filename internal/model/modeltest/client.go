package modeltest

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"twa/internal/model"
)

// Client is a scripted model.Client that needs no server. It fails once its
// replies run out, and ignores those of their fields that describe the wire.
type Client struct {
	mu       sync.Mutex
	replies  []Reply
	requests []model.Request
}

// Script returns a client that answers with the replies in order.
func Script(replies ...Reply) *Client { return &Client{replies: replies} }

// Requests returns what the client has been asked so far.
func (c *Client) Requests() []model.Request {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Clone(c.requests)
}

// Complete implements model.Client.
func (c *Client) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	n, scripted := c.next(req)
	select {
	case <-time.After(scripted.Delay):
	case <-ctx.Done():
	}
	if ctx.Err() != nil {
		return model.Reply{}, context.Cause(ctx)
	}
	if scripted.Status != 0 || scripted.Error != "" {
		failure := &model.Error{URL: "script", Status: scripted.Status, Message: scripted.Error}
		if scripted.Status == http.StatusTooManyRequests || scripted.Status >= http.StatusInternalServerError {
			failure.Kind = model.Transient
		}
		return model.Reply{}, failure
	}
	if req.OnText != nil && scripted.Text != "" {
		req.OnText(scripted.Text)
	}
	reply := model.Reply{Message: scripted.message(n), Finish: model.Finished, Usage: scripted.usage(req.EstimateTokens())}
	if scripted.CutOff {
		reply.Finish = model.CutOff
	}
	return reply, nil
}

func (c *Client) next(req model.Request) (int, Reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	n := len(c.requests)
	req.Messages = slices.Clone(req.Messages)
	c.requests = append(c.requests, req)
	if n >= len(c.replies) {
		return n, Reply{Error: scriptEnded}
	}
	return n, c.replies[n]
}
