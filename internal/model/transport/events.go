package transport

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/openai/openai-go/v3/packages/ssestream"
	"github.com/tidwall/gjson"

	"twa/internal/model"
)

var (
	// ErrComplete is what a reader returns for its protocol's last event. It is no failure.
	ErrComplete = errors.New("the reply is complete")
	// ErrUnfinished says that a stream lacks its last event.
	ErrUnfinished = errors.New("the connection closed before the reply was complete")
)

// Receive sends the request and gives take each event of the reply, up to the
// first error. It returns nil only after ErrComplete or the [DONE] marker.
func (e *Exchange) Receive(ctx context.Context, take func(event gjson.Result) error) error {
	res, err := e.send(ctx)
	if err != nil {
		return err
	}
	defer res.Body.Close()
	next, err := e.events(res)
	longest := e.longestReply()
	for n := 0; err == nil; n++ {
		if max(n, e.generated/model.BytesPerToken) > longest {
			return e.fail(model.Permanent, 0, fmt.Sprintf("the reply went on past %d tokens, so the model is probably in a loop; "+
				"max_output_tokens in llm_params ends such a reply sooner", longest))
		}
		var data []byte
		if data, err = next(); err == nil {
			err = e.deliver(data, take)
		}
	}
	switch {
	case errors.Is(err, ErrComplete):
		return nil
	case errors.Is(err, io.EOF):
		return ErrUnfinished
	}
	return err
}

// Events returns the data of a stream's next event, or io.EOF after the last.
type Events func() ([]byte, error)

func (e *Exchange) events(res *http.Response) (Events, error) {
	if e.server.Frames != nil && !strings.HasPrefix(res.Header.Get("Content-Type"), "text/") {
		return e.server.Frames(res.Body), nil
	}
	stream, err := e.eventStream(res)
	if err != nil {
		return nil, err
	}
	events := ssestream.NewDecoder(&http.Response{Body: io.NopCloser(stream)})
	return func() ([]byte, error) {
		if !events.Next() {
			return nil, cmp.Or(events.Err(), io.EOF)
		}
		switch event := events.Event(); event.Type {
		case "ping":
			return nil, nil
		case "error":
			return nil, e.Reported(bytes.TrimSpace(event.Data))
		default:
			return event.Data, nil
		}
	}, nil
}

// longestReply is where twa hangs up, in tokens. It sends no limit of its own
// accord, since some servers count the limit against credit or a rate limit.
// The slack is for tokens that are longer than most, and events that hold none.
func (e *Exchange) longestReply() int {
	const usualLimit, slack, least = 65536, 3, 16384
	return max(least, slack*cmp.Or(e.outputLimit(), e.server.MaxOutput, usualLimit))
}

func (e *Exchange) deliver(data []byte, take func(gjson.Result) error) error {
	data = bytes.TrimSpace(data)
	switch {
	case len(data) == 0:
		return nil
	case string(data) == "[DONE]":
		return ErrComplete
	case !gjson.ValidBytes(data):
		return errors.New("the stream holds an event that is not JSON: " + string(data))
	}
	event := gjson.ParseBytes(data)
	err := take(event) // even an error may carry usage
	if Failed(event) || event.Get("type").Str == "error" {
		return e.Reported(data)
	}
	return err
}

// eventStream goes by the body's first byte, since servers mislabel their content.
func (e *Exchange) eventStream(res *http.Response) (io.Reader, error) {
	body := bufio.NewReader(res.Body)
	first, err := body.Peek(1)
	if err != nil {
		return nil, err
	}
	if !bytes.ContainsAny(first, "{[<") {
		// The decoder drops a last event that lacks its blank line.
		return io.MultiReader(body, strings.NewReader("\n\n")), nil
	}
	payload, err := io.ReadAll(io.LimitReader(body, maxWholeBody))
	switch {
	case err != nil:
		return nil, err
	case Failed(errorRoot(payload)):
		return nil, e.Reported(payload)
	case gjson.GetBytes(payload, "choices").IsArray(): // a chat server that cannot stream
		return strings.NewReader("data: " + gjson.GetBytes(payload, "@ugly").Raw + "\n\ndata: [DONE]\n\n"), nil
	}
	return nil, e.fail(model.Permanent, res.StatusCode, "the answer is not an event stream; is the base URL right? It begins: "+string(payload))
}
