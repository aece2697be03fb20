package connect

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"

	"twa/internal/model"
)

// chatOrResponses speaks Chat Completions, which every gateway has, until the
// server says that the model needs Responses. The refused request costs nothing.
type chatOrResponses struct {
	chat, responses model.Client
	switched        atomic.Bool
}

func (c *chatOrResponses) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	if c.switched.Load() {
		return c.responses.Complete(ctx, req)
	}
	reply, refusal := c.chat.Complete(ctx, req)
	if _, wrong := model.ErrorOfKind(refusal, model.WrongProtocol); !wrong {
		return reply, refusal
	}
	reply, err := c.responses.Complete(ctx, req)
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Status == http.StatusNotFound {
		return reply, fmt.Errorf("%w (but %s is not there)", refusal, failure.URL)
	}
	c.switched.Store(true)
	return reply, err
}
