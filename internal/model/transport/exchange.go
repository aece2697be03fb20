package transport

import (
	"bufio"
	"bytes"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strings"
	"syscall"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

const maxWholeBody = 8 << 20

// Exchange is one request and its reply.
type Exchange struct {
	Body json.RawMessage

	server  *Server
	url     *url.URL
	request model.Request

	generated int // bytes of text, reasoning and arguments that have arrived
}

// URL returns where the request goes.
func (e *Exchange) URL() string { return e.url.String() }

// Do sends req to the exchange's URL, under the server's limits. It returns a
// response only if that is an event stream. This makes an Exchange the SDKs'
// HTTP client, so that all protocols wait and fail alike.
func (e *Exchange) Do(req *http.Request) (*http.Response, error) {
	res, err := e.send(req)
	if err != nil {
		return nil, err
	}
	stream, err := e.eventStream(res, bufio.NewReader(res.Body))
	if err != nil {
		_ = res.Body.Close()
		return nil, err
	}
	res.Body = struct {
		io.Reader
		io.Closer
	}{stream, res.Body}
	return res, nil
}

// send returns any response, with a body that is read under the server's limits.
func (e *Exchange) send(req *http.Request) (*http.Response, error) {
	watch := newWatchdog(req.Context(), e.server)
	req = req.Clone(watch.ctx)
	req.URL, req.Host = e.url, e.url.Host
	for name, value := range e.server.Headers {
		req.Header.Set(name, value)
	}
	res, err := e.server.httpClient().Do(req)
	if err != nil {
		defer watch.stop()
		return nil, watch.explain(err)
	}
	e.server.answered.Store(true)
	res.Body = watch.guard(res.Body)
	return res, nil
}

// eventStream goes by the body's first byte, since servers mislabel their content.
func (e *Exchange) eventStream(res *http.Response, body *bufio.Reader) (io.Reader, error) {
	if res.StatusCode >= http.StatusMultipleChoices {
		payload, _ := io.ReadAll(io.LimitReader(body, maxWholeBody)) // the status is enough to go on
		return nil, e.classify(res.StatusCode, res.Header, payload)
	}
	first, err := body.Peek(1)
	if err != nil {
		return nil, err
	}
	if !bytes.ContainsAny(first, "{[<") {
		// Decoders drop a last event that lacks its blank line.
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

// Reported turns an error inside a 200 response into the matching HTTP error.
func (e *Exchange) Reported(payload []byte) error { return e.classify(0, nil, payload) }

// ErrUnfinished is what a protocol reports of a stream that lacks its last event.
var ErrUnfinished = errors.New("the connection closed before the reply was complete")

// Conclude makes what a protocol has read into what a model.Client returns.
func (e *Exchange) Conclude(ctx context.Context, reply model.Reply, err error) (model.Reply, error) {
	if err != nil {
		return model.Reply{Usage: e.usageSoFar(reply.Usage)}, e.failure(ctx, err)
	}
	if reply.Finish == model.Refused {
		reply.Message = model.Message{Role: model.Assistant}
	}
	if reply.Usage.Input() == 0 {
		reply.Usage.Fresh, reply.Usage.Estimated = e.request.EstimateTokens(), true
	}
	if reply.Usage.Output == 0 && !reply.Message.Empty() {
		reply.Usage.Output, reply.Usage.Estimated = reply.Message.EstimateTokens(), true
	}
	return reply, nil
}

// usageSoFar is the bill for a reply that broke off. Providers charge for what
// they generated, but most report it only at the end.
func (e *Exchange) usageSoFar(reported model.Usage) model.Usage {
	if e.generated == 0 {
		return reported
	}
	usage := reported
	usage.Output = max(usage.Output, e.generated/model.BytesPerToken)
	if usage.Input() == 0 {
		usage.Fresh = e.request.EstimateTokens()
	}
	usage.Estimated = usage != reported
	return usage
}

func (e *Exchange) failure(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	if failure, ok := errors.AsType[*model.Error](err); ok {
		return failure
	}
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // its text repeats the URL, secrets and all
	}
	switch {
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF):
		err = ErrUnfinished
	case !e.server.answered.Load() && misaddressed(err):
		return e.fail(model.Permanent, 0, fmt.Sprintf("%v; is the server running, and the base URL right?", err))
	}
	return e.fail(model.Transient, 0, err.Error())
}

// misaddressed errors are not worth waiting out, unless the address has worked before.
func misaddressed(err error) bool {
	lookup, isLookup := errors.AsType[*net.DNSError](err)
	_, isCertificate := errors.AsType[*tls.CertificateVerificationError](err)
	return isLookup && lookup.IsNotFound || isCertificate ||
		errors.Is(err, syscall.ECONNREFUSED) || errors.Is(err, http.ErrSchemeMismatch)
}

// fail words an error in one bounded line. Some servers echo the key.
func (e *Exchange) fail(kind model.ErrorKind, status int, message string) *model.Error {
	const longest, shortestSecret = 600, 12
	if len(e.server.Key) >= shortestSecret {
		message = strings.ReplaceAll(message, e.server.Key, "[key]")
	}
	message = strings.Join(strings.Fields(message), " ")
	if len(message) > longest {
		message = strings.ToValidUTF8(message[:longest], "") + "..."
	}
	return &model.Error{Kind: kind, URL: Display(e.url), Status: status, Message: message}
}
