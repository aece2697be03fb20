package transport

import (
	"context"
	"io"
	"net/url"

	"github.com/tidwall/gjson"
)

// Beside returns another exchange with the same server and headers. With no body, it is a GET.
func (e *Exchange) Beside(address *url.URL, body []byte) *Exchange {
	return &Exchange{Header: e.Header, Body: body, server: e.server, url: address}
}

// JSON sends the request, and reads an answer that is one JSON value.
func (e *Exchange) JSON(ctx context.Context) (answer gjson.Result, err error) {
	res, err := e.send(ctx)
	if err != nil {
		return answer, e.failure(ctx, err)
	}
	defer res.Body.Close()
	payload, err := io.ReadAll(io.LimitReader(res.Body, maxWholeBody))
	switch {
	case Failed(errorRoot(payload)):
		err = e.classify(res.StatusCode, res.Header, payload)
	case err != nil:
		err = e.failure(ctx, err)
	}
	return gjson.ParseBytes(payload), err
}
