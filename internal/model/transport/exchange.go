package transport

import (
	"bytes"
	"cmp"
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

	"twa/internal/model"
)

const maxWholeBody = 8 << 20

// Exchange is one request and its reply.
type Exchange struct {
	Header http.Header
	Body   json.RawMessage

	server  *Server
	url     *url.URL
	request model.Request

	generated int    // bytes of text, reasoning and arguments that have arrived
	tier      string // in which the server says that it serves the reply
}

// send posts the body, or with none gets the URL. It returns a response only if
// its status is good, and that is read under the server's limits.
func (e *Exchange) send(ctx context.Context) (*http.Response, error) {
	method := http.MethodPost
	if e.Body == nil {
		method = http.MethodGet
	}
	req, err := http.NewRequest(method, e.url.String(), bytes.NewReader(e.Body))
	if err != nil {
		return nil, err
	}
	req.Header = e.Header.Clone()
	for name, value := range e.server.Headers {
		req.Header.Set(name, value)
	}
	watch := newWatchdog(ctx, e.server)
	res, err := e.do(req.WithContext(watch.ctx))
	if err != nil {
		defer watch.stop()
		return nil, watch.explain(err)
	}
	e.server.answered.Store(true)

	res.Body = watch.guard(res.Body)
	if res.StatusCode >= http.StatusMultipleChoices {
		defer res.Body.Close()
		payload, _ := io.ReadAll(io.LimitReader(res.Body, maxWholeBody)) // the status is enough to go on
		return nil, e.classify(res.StatusCode, res.Header, payload)
	}
	return res, nil
}

func (e *Exchange) do(req *http.Request) (*http.Response, error) {
	if e.server.Sign != nil {
		if err := e.server.Sign(req, e.Body); err != nil {
			kind := model.Permanent
			if e.server.answered.Load() { // the credentials have worked, so renewing them may work too
				kind = model.Transient
			}
			return nil, e.fail(kind, 0, "there are no credentials"+e.server.AuthHint+": "+err.Error())
		}
	}
	return e.server.httpClient().Do(req)
}

// Reported turns an error inside a 200 response into the matching HTTP error.
func (e *Exchange) Reported(payload []byte) error { return e.classify(0, nil, payload) }

// Served notes the service tier that the server names, if it names one.
func (e *Exchange) Served(tier string) { e.tier = cmp.Or(tier, e.tier) }

func (e *Exchange) servedTier() model.Tier {
	switch tier := model.Tier(e.tier); tier {
	case model.Flex, model.Batch, model.Priority:
		return tier
	}
	return ""
}

// Conclude makes what a protocol has read into what a model.Client returns.
func (e *Exchange) Conclude(ctx context.Context, reply model.Reply, err error) (model.Reply, error) {
	reply.Usage.Tier, reply.TierKnown = e.servedTier(), e.tier != ""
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
