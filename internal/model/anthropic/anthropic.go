// Package anthropic speaks Anthropic's Messages protocol. It does without the
// SDK, whose types reorder the properties of a schema, drop the fields of a block
// that they do not know, and turn half-received arguments into {}.
package anthropic

import (
	"context"
	"net/url"

	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/transport"
)

const apiVersion = "2023-06-01"

// Client is a model.Client that makes one attempt per request.
type Client struct {
	Server *transport.Server
	Info   catalog.Info
	Cloud  *Cloud // nil at Anthropic and at gateways
}

// Cloud is how Bedrock and Vertex AI take the protocol: with the model in the
// address, and a version of their own in the body.
type Cloud struct {
	URL           *url.URL
	Version       string
	AlwaysStreams bool // and refuses to be asked to
}

// Complete implements model.Client.
func (c Client) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	address, body := transport.AnthropicURL(c.Server.BaseURL), c.body(req, c.Server.CacheMarker(req))
	if c.Cloud != nil {
		address, body.Model, body.Version, body.Stream = c.Cloud.URL, "", c.Cloud.Version, !c.Cloud.AlwaysStreams
	}
	exchange, err := c.begin(address, req, body)
	if err != nil {
		return model.Reply{}, err
	}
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
	exchange, err := c.begin(address, model.Request{}, struct{}{})
	if err != nil {
		return nil, err
	}
	return exchange.Models(ctx, "/messages")
}

func (c Client) begin(address *url.URL, req model.Request, body any) (*transport.Exchange, error) {
	exchange, err := c.Server.Begin(address, req, body)
	if err == nil && c.Cloud == nil {
		exchange.Header.Set("Anthropic-Version", apiVersion)
	}
	return exchange, err
}
