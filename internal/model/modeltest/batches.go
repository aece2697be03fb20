package modeltest

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

// Batches stands in for Anthropic's Message Batches, and serves nothing at full price.
type Batches struct {
	URL string

	answer  func(Request) Reply
	mu      sync.Mutex
	batches []*Batch
	held    bool
	outages int
	created func()
}

// Batch is one that was created.
type Batch struct {
	Requests  []Request
	Cancelled bool

	at      time.Time
	ids     []string
	results []object
}

// Expired is the result of a request that its batch did not come to.
var Expired = Reply{Raw: "expired"}

// ServeBatches ends each batch when it is first polled, with what answer returns for each request.
func ServeBatches(t testing.TB, answer func(Request) Reply) *Batches {
	b, mux := &Batches{answer: answer}, http.NewServeMux()
	mux.HandleFunc("POST /v1/messages/batches", b.create)
	mux.HandleFunc("GET /v1/messages/batches", b.list)
	mux.HandleFunc("GET /v1/messages/batches/{id}", b.about(b.status))
	mux.HandleFunc("GET /v1/messages/batches/{id}/results", b.about(results))
	mux.HandleFunc("POST /v1/messages/batches/{id}/cancel", b.about(func(w io.Writer, batch *Batch) {
		batch.Cancelled = true
		b.status(w, batch)
	}))
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	b.URL = server.URL
	return b
}

// Hold keeps batches in progress, or lets them end.
func (b *Batches) Hold(held bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.held = held
}

// FailNext makes so many requests about batches fail with status 503.
func (b *Batches) FailNext(requests int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.outages = requests
}

// LoseNextAnswer has the next batch created, calls meanwhile, and hangs up without an answer.
func (b *Batches) LoseNextAnswer(meanwhile func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.created = meanwhile
}

// Created returns the batches so far.
func (b *Batches) Created() (batches []Batch) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, batch := range b.batches {
		batches = append(batches, *batch)
	}
	return batches
}

func (b *Batches) create(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	body, _ := io.ReadAll(r.Body)
	batch, earlier := &Batch{at: time.Now()}, 0
	for _, other := range b.batches {
		earlier += len(other.Requests)
	}
	r.URL.Path = "/v1/messages"
	for i, entry := range gjson.GetBytes(body, "requests").Array() {
		id := entry.Get("custom_id").Str
		if id == "" || len(id) > 64 || slices.Contains(batch.ids, id) || entry.Get("params.stream").Bool() ||
			r.Header.Get("Anthropic-Version") == "" {
			http.Error(w, encode(errorEvent("invalid request "+id)), http.StatusBadRequest)
			return
		}
		req, _ := parseRequest(r, []byte(entry.Get("params").Raw))
		req.N = earlier + i
		batch.ids, batch.Requests = append(batch.ids, id), append(batch.Requests, req)
	}
	b.batches = append(b.batches, batch)
	if meanwhile := b.created; meanwhile != nil {
		b.created = nil
		meanwhile()
		panic(http.ErrAbortHandler)
	}
	_, _ = io.WriteString(w, encode(object{"id": fmt.Sprint("msgbatch_", len(b.batches)), "processing_status": "in_progress"}))
}

// list has the newest first, and one to a page.
func (b *Batches) list(w http.ResponseWriter, r *http.Request) {
	b.mu.Lock()
	defer b.mu.Unlock()
	after := len(b.batches) + 1
	_, _ = fmt.Sscanf(r.URL.Query().Get("after_id"), "msgbatch_%d", &after)
	page := object{"data": []object{}, "has_more": after > 2}
	if n := after - 1; n > 0 {
		id, batch := fmt.Sprint("msgbatch_", n), b.batches[n-1]
		counts := object{"processing": len(batch.ids) - len(batch.results), "succeeded": len(batch.results)}
		page["data"], page["last_id"] = []object{{"id": id, "created_at": batch.at, "request_counts": counts}}, id
	}
	_, _ = io.WriteString(w, encode(page))
}

func (b *Batches) about(handle func(io.Writer, *Batch)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		b.mu.Lock()
		defer b.mu.Unlock()
		var n int
		_, _ = fmt.Sscanf(r.PathValue("id"), "msgbatch_%d", &n)
		switch {
		case b.outages > 0:
			b.outages--
			http.Error(w, "down", http.StatusServiceUnavailable)
		case n < 1 || n > len(b.batches):
			http.NotFound(w, r)
		default:
			handle(w, b.batches[n-1])
		}
	}
}

func (b *Batches) status(w io.Writer, batch *Batch) {
	state := "ended"
	if b.held && !batch.Cancelled && batch.results == nil {
		state = "in_progress"
	}
	for i := len(batch.results); state == "ended" && i < len(batch.ids); i++ {
		result := object{"type": "canceled"}
		if !batch.Cancelled {
			result = batchResult(batch.Requests[i], b.answer(batch.Requests[i]))
		}
		batch.results = append(batch.results, object{"custom_id": batch.ids[i], "result": result})
	}
	_, _ = io.WriteString(w, encode(object{"processing_status": state, "results_url": "http://127.0.0.1:1/elsewhere"}))
}

// results come in any order.
func results(w io.Writer, batch *Batch) {
	for _, line := range slices.Backward(batch.results) {
		_, _ = io.WriteString(w, encode(line)+"\n")
	}
}

func batchResult(req Request, reply Reply) object {
	switch {
	case reply.Raw != "":
		return object{"type": reply.Raw}
	case reply.Error != "":
		kind := cmp.Or(map[int]string{http.StatusBadRequest: "invalid_request_error"}[reply.Status], "api_error")
		return object{"type": "errored", "error": object{"type": "error", "error": object{"type": kind, "message": reply.Error}}}
	}
	content := []object{}
	if reply.Reasoning != "" {
		content = append(content, object{"type": "thinking", "thinking": "", "signature": reply.Reasoning})
	}
	if reply.Text != "" {
		content = append(content, object{"type": "text", "text": reply.Text})
	}
	for _, call := range reply.message(req.N).Calls {
		content = append(content, object{"type": "tool_use", "id": call.ID, "name": call.Name, "input": call.Args})
	}
	usage := reply.usage(len(req.Body) / model.BytesPerToken)
	return object{"type": "succeeded", "message": object{
		"content": content, "stop_reason": reply.reason("end_turn", "tool_use", "max_tokens"),
		"usage": object{
			"input_tokens": usage.Fresh, "output_tokens": usage.Output, "service_tier": "batch",
			"cache_read_input_tokens": usage.CacheRead, "cache_creation_input_tokens": usage.CacheWrite,
		},
	}}
}
