package anthropic

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/rawjson"
	"twa/internal/model"
	"twa/internal/model/transport"
)

const (
	firstPoll, slowestPoll = 250 * time.Millisecond, 16 * time.Second

	// Creating and cancelling go on after an interrupt, so that no batch is left unknown or running.
	createLimit, cancelLimit = time.Minute, 3 * time.Second

	shortCacheLifetime = 5 * time.Minute
)

// errGone says that a batch holds no reply to the request, and has not charged for one.
var errGone = errors.New("the batch was cancelled or deleted")

// BatchClient is a model.Client that sends its requests through Message Batches, at half the price.
type BatchClient struct {
	Client

	// Folder is shared by the processes whose requests may go in one batch, and Gather is how long a request waits for theirs.
	Folder string
	Gather time.Duration

	mu       sync.Mutex
	lastSent time.Time
	slow     bool
	answered []ticket // kept until the caller has had time to log their replies
}

// Close forgets the replies that have been returned. Until then, or the next request, a resume can collect them again.
func (c *BatchClient) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, ticket := range c.answered {
		ticket.release(true)
	}
	c.answered = nil
}

// Complete implements model.Client.
func (c *BatchClient) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	c.Close()
	body := c.body(req, c.cacheMarker(req))
	body.Stream = false
	exchange, err := c.begin(transport.AnthropicURL(c.Server.BaseURL).JoinPath("batches"), req, body)
	if err != nil {
		return model.Reply{}, err
	}
	result, inherited, err := c.await(ctx, exchange, req)
	if inherited && errors.Is(err, errGone) { // as an interrupt or a kill leaves it
		result, _, err = c.await(ctx, exchange, req)
	}
	if err != nil {
		return model.Reply{}, err
	}
	reader := reader{server: c.Server, exchange: exchange}
	switch result.Get("type").Str {
	case "succeeded":
		reader.takeWhole(result.Get("message"))
	case "errored":
		err = exchange.Reported([]byte(result.Get("error").Raw))
	default:
		err = errors.New("the batch expired before it came to this request")
	}
	reply, err := reader.reply(err)
	return exchange.Conclude(ctx, reply, err)
}

// cacheMarker pays for a cache of an hour once batches have proved too slow for the usual one.
func (c *BatchClient) cacheMarker(req model.Request) *transport.CacheControl {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slow = c.slow || !c.lastSent.IsZero() && time.Since(c.lastSent) > shortCacheLifetime
	c.lastSent = time.Now()
	marker := c.Server.CacheMarker(req)
	if marker != nil && c.slow {
		marker.TTL = "1h"
	}
	return marker
}

// await returns the request's result. Inherited says that an attempt which was cut short had sent it.
func (c *BatchClient) await(ctx context.Context, e *transport.Exchange, req model.Request) (
	result gjson.Result, inherited bool, err error,
) {
	// The digest leaves out what a resume may change: the cache markers, and the output limit that a budget sets.
	req.Params.MaxOutputTokens = 0
	q := queue(filepath.Join(c.Folder, digest(c.Server.BaseURL.String(), c.Server.Key, c.Server.Headers)))
	ticket, err := q.take(ctx, digest(c.body(req, nil), c.Server.Body), e.Body)
	if err != nil {
		return result, false, fmt.Errorf("queueing the request for a batch: %w", err)
	}
	b := q.batchOf(ticket.name)
	if inherited = b != nil; !inherited {
		c.notify("Waiting to send a half-price batch")
		if err = sleep(ctx, c.Gather); err == nil {
			b, err = ticket.send(ctx, func(requests map[string][]byte) (string, error) { return c.create(ctx, e, requests) })
		}
	}
	if err == nil {
		inherited = inherited || b.ID == ""
		result, err = c.collect(ctx, e, *b, b.customID(ticket.name))
	}
	if result.Get("type").Str == "succeeded" {
		c.mu.Lock()
		defer c.mu.Unlock()
		c.answered = append(c.answered, ticket)
		return result, inherited, nil
	}
	if unwanted := ticket.release(err == nil || errors.Is(err, errGone)); unwanted != "" && ctx.Err() != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelLimit)
		defer cancel()
		_, _ = e.Beside(c.address(unwanted, "cancel"), []byte("{}")).JSON(ctx) // if this fails, a resume gets the reply
	}
	return result, inherited, err
}

func (c *BatchClient) create(ctx context.Context, e *transport.Exchange, requests map[string][]byte) (string, error) {
	var list []map[string]any
	for _, id := range slices.Sorted(maps.Keys(requests)) {
		list = append(list, map[string]any{"custom_id": id, "params": json.RawMessage(requests[id])})
	}
	body, err := rawjson.Marshal(map[string]any{"requests": list})
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), createLimit)
	defer cancel()
	created, err := e.Beside(c.address(), body).JSON(ctx)
	switch id := created.Get("id").Str; {
	case isNotFound(err), err == nil && id == "":
		return "", fmt.Errorf("%s has no Message Batches, which --half-price needs", transport.Display(c.Server.BaseURL))
	default:
		return id, err
	}
}

// collect waits out any failure that may pass, since the request is already paid for.
func (c *BatchClient) collect(ctx context.Context, e *transport.Exchange, b batch, customID string) (gjson.Result, error) {
	id, poll := b.ID, func() (gjson.Result, error) { return c.poll(ctx, e, b.ID, customID) }
	if id == "" {
		id, poll = "of "+b.Sent.Local().Format(time.TimeOnly), c.search(ctx, e, b, customID)
	}
	for pause := firstPoll; ; pause = min(2*pause, slowestPoll) {
		result, err := poll()
		_, transient := model.ErrorOfKind(err, model.Transient)
		switch {
		case isNotFound(err), result.Get("type").Str == "canceled":
			return result, fmt.Errorf("%s: %w", id, errGone)
		case result.Exists(), err != nil && !transient:
			return result, err
		case transient:
			c.notify(fmt.Sprintf("Waiting for the half-price batch %s, after: %v", id, err))
		case pause == firstPoll:
			c.notify(fmt.Sprintf("Waiting for the half-price batch %s, which may take up to a day", id))
		}
		// Polling by the clock wakes the jobs of one batch together, so that they share the next too.
		if err := sleep(ctx, time.Until(time.Now().Truncate(pause).Add(pause))); err != nil {
			return result, err
		}
	}
}

// poll returns no result while the batch is in progress. It does not follow
// results_url, which could lead the key to another host.
func (c *BatchClient) poll(ctx context.Context, e *transport.Exchange, id, customID string) (gjson.Result, error) {
	state, err := e.Beside(c.address(id), nil).JSON(ctx)
	if err != nil || state.Get("processing_status").Str != "ended" {
		return gjson.Result{}, err
	}
	wanted := func(line gjson.Result) bool { return line.Get("custom_id").Str == customID }
	line, err := e.Beside(c.address(id, "results"), nil).Find(ctx, wanted)
	if err == nil && !line.Get("result").Exists() {
		err = fmt.Errorf("%s has no result for the request: %w", id, errGone)
	}
	return line.Get("result"), err
}

func (c *BatchClient) address(parts ...string) *url.URL {
	return transport.AnthropicURL(c.Server.BaseURL).JoinPath("batches").JoinPath(parts...)
}

func (c *BatchClient) notify(text string) {
	if c.Server.Waiting != nil {
		c.Server.Waiting(text)
	}
}

func isNotFound(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && (failure.Status == http.StatusNotFound || failure.Status == http.StatusMethodNotAllowed)
}

func digest(values ...any) string {
	data, _ := json.Marshal(values) // the request has been encoded already
	return fmt.Sprintf("%.16x", sha256.Sum256(data))
}

func sleep(ctx context.Context, wait time.Duration) error {
	select {
	case <-time.After(wait):
	case <-ctx.Done():
	}
	return ctx.Err()
}
