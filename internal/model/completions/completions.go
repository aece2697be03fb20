// Package completions speaks OpenAI's Chat Completions protocol, in the many
// dialects of the servers that imitate it. It does without the SDK, whose
// accumulator corrupts their streams.
package completions

import (
	"context"

	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/transport"
)

// Client is a model.Client that makes one attempt per request.
type Client struct {
	Server *transport.Server
	Info   catalog.Info
}

// Complete implements model.Client.
func (c Client) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	exchange, err := c.Server.Begin(transport.OpenAIURL(c.Server.BaseURL, "/chat/completions"), req, c.body(req))
	if err != nil {
		return model.Reply{}, err
	}
	reader := reader{server: c.Server, exchange: exchange, extras: fields{}}
	reply, err := reader.reply(exchange.Receive(ctx, reader.take))
	return exchange.Conclude(ctx, reply, err)
}
