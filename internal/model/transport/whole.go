package transport

import (
	"context"
	"encoding/json"
	"errors"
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

// Find sends the request, and returns the first of the JSON values in the answer that is wanted, if any is.
func (e *Exchange) Find(ctx context.Context, wanted func(gjson.Result) bool) (gjson.Result, error) {
	res, err := e.send(ctx)
	if err != nil {
		return gjson.Result{}, e.failure(ctx, err)
	}
	defer res.Body.Close()
	for values := json.NewDecoder(res.Body); ; {
		var raw json.RawMessage
		switch err := values.Decode(&raw); {
		case errors.Is(err, io.EOF):
			return gjson.Result{}, nil
		case err != nil:
			return gjson.Result{}, e.failure(ctx, err)
		case wanted(gjson.ParseBytes(raw)):
			return gjson.ParseBytes(raw), nil
		}
	}
}
