// Package anthropic speaks Anthropic's Messages protocol.
//
// The SDK sends the request and decodes the events. The body is built here,
// because the SDK's types have no sampling parameters, reorder the properties of
// a schema, and drop the fields of a block that they do not know.
package anthropic

import (
	"context"
	"errors"

	sdk "github.com/anthropics/anthropic-sdk-go/v2"
	"github.com/anthropics/anthropic-sdk-go/v2/option"
	"github.com/anthropics/anthropic-sdk-go/v2/packages/param"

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
	exchange, err := c.Server.Begin(transport.AnthropicURL(c.Server.BaseURL), req, c.body(req))
	if err != nil {
		return model.Reply{}, err
	}
	reader := reader{server: c.Server, exchange: exchange}
	reply, err := reader.reply(c.receive(ctx, exchange, reader.take))
	return exchange.Conclude(ctx, reply, err)
}

func (c Client) receive(ctx context.Context, exchange *transport.Exchange, take func(sdk.MessageStreamEventUnion) bool) error {
	// sdk.NewClient would read keys and addresses from the environment.
	service := sdk.NewMessageService(option.WithBaseURL(exchange.URL()), option.WithHTTPClient(exchange), option.WithMaxRetries(0))
	if c.Server.Key != "" {
		service.Options = append(service.Options, option.WithAPIKey(c.Server.Key))
	}
	stream := service.NewStreaming(ctx, param.Override[sdk.MessageNewParams](exchange.Body))
	defer func() { _ = stream.Close() }()
	for stream.Next() {
		if more := take(stream.Current()); !more {
			return nil
		}
	}
	if reported, ok := errors.AsType[*sdk.Error](stream.Err()); ok {
		return exchange.Reported([]byte(reported.RawJSON()))
	}
	return stream.Err()
}
