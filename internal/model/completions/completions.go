// Package completions speaks OpenAI's Chat Completions protocol, in the many
// dialects of the servers that imitate it. It does without the SDK, whose
// accumulator corrupts their streams.
package completions

import (
	"bytes"
	"context"
	"errors"
	"net/http"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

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
	reply, err := reader.reply(c.receive(ctx, exchange, &reader))
	return exchange.Conclude(ctx, reply, err)
}

func (c Client) receive(ctx context.Context, exchange *transport.Exchange, reader *reader) error {
	post, err := http.NewRequestWithContext(ctx, http.MethodPost, exchange.URL(), bytes.NewReader(exchange.Body))
	if err != nil {
		return err
	}
	post.Header.Set("Content-Type", "application/json")
	post.Header.Set("User-Agent", "twa")
	if c.Server.Key != "" {
		post.Header.Set("Authorization", "Bearer "+c.Server.Key)
	}
	res, err := exchange.Do(post)
	if err != nil {
		return err
	}
	defer res.Body.Close()

	events := ssestream.NewDecoder(res)
	for events.Next() {
		data := bytes.TrimSpace(events.Event().Data)
		switch {
		case len(data) == 0:
		case string(data) == "[DONE]":
			reader.done = true
			return nil
		case events.Event().Type == "error":
			return exchange.Reported(data)
		case !gjson.ValidBytes(data):
			return errors.New("the stream holds an event that is not JSON: " + string(data))
		default:
			if err := reader.take(gjson.ParseBytes(data)); err != nil {
				return err
			}
		}
	}
	return events.Err()
}
