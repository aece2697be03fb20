// Package responses speaks OpenAI's Responses protocol, without stored state.
//
// The SDK sends the request and decodes the events. The body is built here,
// because the SDK's types reorder the properties of a schema. The SDK's root
// package must stay out: it would add 14 MB to the binary.
package responses

import (
	"context"

	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/packages/param"
	sdk "github.com/openai/openai-go/v3/responses"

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
	// A service built directly reads no keys or addresses from the environment.
	service := sdk.NewResponseService(option.WithBaseURL(exchange.URL()), option.WithHTTPClient(exchange), option.WithMaxRetries(0))
	stream := service.NewStreaming(ctx, param.Override[sdk.ResponseNewParams](exchange.Body), c.authorization()...)
	defer func() { _ = stream.Close() }()

	reader := reader{server: c.Server, exchange: exchange}
	reply, err := reader.read(stream.WithEventsMode())
	return exchange.Conclude(ctx, reply, err)
}

func (c Client) authorization() []option.RequestOption {
	if c.Server.Key == "" {
		return nil
	}
	return []option.RequestOption{option.WithAPIKey(c.Server.Key)}
}
