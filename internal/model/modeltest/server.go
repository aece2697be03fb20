// Package modeltest stands in for a model in tests: a scripted server on
// loopback that speaks all three wire protocols, and a scripted model.Client.
package modeltest

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"twa/internal/model"
)

// Protocol is a wire protocol. Its value is a model id that selects it when
// given with a base URL.
type Protocol string

// The protocols.
const (
	Anthropic   Protocol = "anthropic/claude-sonnet-4-6"
	Responses   Protocol = "openai/responses/gpt-5.4"
	Completions Protocol = "openai/gpt-4.1"
)

// Protocols lists them all.
func Protocols() []Protocol { return []Protocol{Anthropic, Responses, Completions} }

// Server answers in the protocol that a request's path asks for.
type Server struct {
	URL string // the base URL for every protocol

	models   atomic.Pointer[func(*http.Request) Reply]
	mu       sync.Mutex
	requests []Request
}

// Serve answers with the replies in order. A request beyond them fails the test.
func Serve(t testing.TB, replies ...Reply) *Server {
	return ServeFunc(t, func(req Request) Reply {
		if req.N >= len(replies) {
			t.Errorf("request %d is beyond the script; it ends with: %s", req.N+1, req.Last())
			return Reply{Status: http.StatusBadRequest, Error: scriptEnded}
		}
		return replies[req.N]
	})
}

// ServeFunc answers with what answer returns, which may be called concurrently.
func ServeFunc(t testing.TB, answer func(Request) Reply) *Server {
	s := &Server{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if list := s.models.Load(); r.Method == http.MethodGet && r.URL.Path == "/v1/models" && list != nil {
			respond(r.Context(), w, Request{}, (*list)(r))
			return
		}
		body, err := io.ReadAll(r.Body)
		req, known := parseRequest(r, body)
		if err != nil || !known {
			http.NotFound(w, r)
			return
		}
		s.mu.Lock()
		req.N = len(s.requests)
		s.requests = append(s.requests, req)
		s.mu.Unlock()
		respond(r.Context(), w, req, answer(req))
	}))
	t.Cleanup(func() {
		server.CloseClientConnections() // ends delayed and stalled replies
		server.Close()
	})
	s.URL = server.URL + "/v1"
	return s
}

// ListModels sets the answer to a request for the list of models.
func (s *Server) ListModels(answer func(*http.Request) Reply) { s.models.Store(&answer) }

// Requests returns what the server has received so far.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Env returns the variables that point twa at the server.
func (s *Server) Env(protocol Protocol) []string {
	return []string{"AGENT_MODEL=" + string(protocol), "AGENT_BASE_URL=" + s.URL, "AGENT_API_KEY=test"}
}

func respond(ctx context.Context, w http.ResponseWriter, req Request, reply Reply) {
	select {
	case <-time.After(reply.Delay):
	case <-ctx.Done():
		return
	}
	for name, value := range reply.Headers {
		w.Header().Set(name, value)
	}
	if reply.Status != 0 {
		w.WriteHeader(reply.Status)
		_, _ = io.WriteString(w, cmp.Or(reply.Raw, encode(errorEvent(reply.Error))))
		return
	}
	w.Header().Set("Content-Type", cmp.Or(reply.Headers["Content-Type"], "text/event-stream"))
	_, _ = io.WriteString(w, cmp.Or(reply.Raw, render(req, reply)))
	if reply.Stall {
		_ = http.NewResponseController(w).Flush()
		<-ctx.Done()
	}
}

func render(req Request, reply Reply) string {
	usage := reply.usage(len(req.Body) / model.BytesPerToken)
	var content, ending []object
	switch req.Protocol {
	case Anthropic:
		content, ending = anthropicEvents(req.N, reply, usage)
	case Responses:
		content, ending = responsesEvents(req.N, reply, usage)
	case Completions:
		content, ending = completionsEvents(req.N, reply, usage)
	}
	switch {
	case reply.HangUp || reply.Stall:
		return eventStream(content)
	case reply.Error != "":
		ending = []object{errorEvent(reply.Error)}
	}
	stream := eventStream(append(content, ending...))
	if req.Protocol == Completions {
		stream += "data: [DONE]\n\n"
	}
	return stream
}

func eventStream(events []object) string {
	var stream []byte
	for _, event := range events {
		if name, ok := event["type"]; ok {
			stream = fmt.Appendf(stream, "event: %s\n", name)
		}
		stream = fmt.Appendf(stream, "data: %s\n\n", encode(event))
	}
	return string(stream)
}

func errorEvent(message string) object {
	return object{"type": "error", "error": object{"message": message}}
}
