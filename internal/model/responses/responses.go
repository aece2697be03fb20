// Package responses speaks OpenAI's Responses protocol, without stored state.
// It does without the SDK's types, which reorder the properties of a schema.
package responses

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
	exchange, err := c.Server.Begin(transport.OpenAIURL(c.Server.BaseURL, "/responses"), req, c.body(req))
	if err != nil {
		return model.Reply{}, err
	}
	reader := reader{server: c.Server, exchange: exchange}
	reply, err := reader.reply(exchange.Receive(ctx, reader.take))
	return exchange.Conclude(ctx, reply, err)
}
