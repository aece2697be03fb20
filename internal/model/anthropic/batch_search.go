package anthropic

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/model/transport"
)

const (
	clockSkew = 5 * time.Minute  // that is allowed between this machine and the server
	listDelay = 10 * time.Second // that a server may take to list a batch that it has received
)

// mayHaveWorked reports whether a server may have created a batch in spite of the error.
func mayHaveWorked(err error) bool {
	unclear := []int{0, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout}
	failure, transient := model.ErrorOfKind(err, model.Transient)
	return transient && slices.Contains(unclear, failure.Status) || errors.Is(err, context.DeadlineExceeded)
}

// search returns what polls for a request whose batch has no known id, and may not exist. The API has no idempotency key,
// and shows what a batch holds only once it has ended, so every batch of the right time and size is a candidate.
func (c *BatchClient) search(ctx context.Context, e *transport.Exchange, b batch, customID string) func() (gjson.Result, error) {
	ruledOut := map[string]bool{}
	return func() (gjson.Result, error) {
		pending := time.Since(b.Sent).Abs() < listDelay
		candidates, err := c.candidates(ctx, e, b)
		if err != nil {
			return gjson.Result{}, err
		}
		for _, id := range candidates {
			if ruledOut[id] {
				continue
			}
			switch result, err := c.poll(ctx, e, id, customID); {
			case errors.Is(err, errGone), isNotFound(err):
				ruledOut[id] = true
			case err != nil, result.Exists():
				return result, err
			default:
				pending = true
			}
		}
		if pending {
			return gjson.Result{}, nil
		}
		return gjson.Result{}, errGone
	}
}

// candidates reads the account's batches, which are listed newest first, back to when b was sent.
func (c *BatchClient) candidates(ctx context.Context, e *transport.Exchange, b batch) (ids []string, err error) {
	address := c.address()
	query := address.Query()
	query.Set("limit", "100")
	for {
		address.RawQuery = query.Encode()
		page, err := e.Beside(address, nil).JSON(ctx)
		if err != nil {
			return nil, err
		}
		for _, listed := range page.Get("data").Array() {
			size := 0
			for _, count := range listed.Get("request_counts").Map() {
				size += int(count.Int())
			}
			switch later := listed.Get("created_at").Time().Sub(b.Sent); {
			case later < -clockSkew:
				return ids, nil
			case later < createLimit+clockSkew && size == b.Size:
				ids = append(ids, listed.Get("id").Str)
			}
		}
		last := page.Get("last_id").Str
		if !page.Get("has_more").Bool() || last == query.Get("after_id") {
			return ids, nil
		}
		query.Set("after_id", last)
	}
}
