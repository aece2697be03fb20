// Package anthropic speaks Anthropic's Messages protocol. It does without the
// SDK, whose types reorder the properties of a schema, drop the fields of a block
// that they do not know, and turn half-received arguments into {}.
package anthropic

import (
	"context"

	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/transport"
)

const apiVersion = "2023-06-01"

// Client is a model.Client that makes one attempt per request.
type Client struct {
	Server *transport.Server
	Info   catalog.Info
}

// Complete implements model.Client.
func (c Client) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	exchange, err := c.Server.Begin(transport.AnthropicURL(c.Server.BaseURL), req, c.body(req))
	if err != nil {
		return model.Reply{}, err
	}
	c.sign(exchange)
	reader := reader{server: c.Server, exchange: exchange}
	reply, err := reader.reply(exchange.Receive(ctx, reader.take))
	return exchange.Conclude(ctx, reply, err)
}

// Models lists what the server offers, at no cost.
func (c Client) Models(ctx context.Context) ([]string, error) {
	address := transport.AnthropicURL(c.Server.BaseURL)
	query := address.Query()
	query.Set("limit", "1000") // the default page has 20
	address.RawQuery = query.Encode()
	return c.Server.Models(ctx, address, "/messages", c.sign)
}

func (c Client) sign(exchange *transport.Exchange) {
	exchange.Header.Set("Anthropic-Version", apiVersion)
	if c.Server.Key != "" && !c.Server.Dialect.Bearer {
		exchange.Header.Del("Authorization")
		exchange.Header.Set("X-Api-Key", c.Server.Key)
	}
}
