package conformance

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/modeltest"
	"twa/internal/model/retry"
)

const schema = `{"type":"object","properties":{"path":{"type":"string"},"old":{"type":"string"}}}`

type reply = modeltest.Reply

// rig is a conversation with a scripted server.
type rig struct {
	t       *testing.T
	server  *modeltest.Server
	client  model.Client
	request model.Request

	mu   sync.Mutex
	told []string
}

func each(t *testing.T, test func(*testing.T, modeltest.Protocol)) {
	for _, protocol := range modeltest.Protocols() {
		t.Run(string(protocol), func(t *testing.T) {
			t.Parallel()
			test(t, protocol)
		})
	}
}

func newRig(t *testing.T, id modeltest.Protocol, replies ...reply) *rig {
	r := &rig{t: t, server: modeltest.Serve(t, replies...), request: model.Request{
		System:   "Be brief.",
		Tools:    []model.Tool{{Name: "edit", Description: "Edit a file.", Schema: json.RawMessage(schema)}},
		Messages: []model.Message{{Role: model.User, Text: "Fix a < b."}},
	}}
	return r.connect(connect.Options{Model: string(id)})
}

func noVariables(string) string { return "" }

func (r *rig) connect(options connect.Options) *rig {
	r.t.Helper()
	if options.BaseURL == "" {
		options.BaseURL = r.server.URL
	}
	options.Getenv, options.Notify = noVariables, r.tell
	endpoint, err := connect.Open(r.t.Context(), options)
	if err != nil {
		r.t.Fatal(err)
	}
	r.client = endpoint.Client
	return r
}

func (r *rig) retrying() *rig {
	r.client = retry.Wrap(r.client, retry.Options{Retries: new(2), MinWait: time.Millisecond, Notice: r.tell})
	return r
}

func (r *rig) tell(text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.told = append(r.told, text)
}

func (r *rig) timesTold(part string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	return strings.Count(strings.Join(r.told, "\n"), part)
}

// step asks for a reply, and adds it to the conversation with a result for each call.
func (r *rig) step() model.Reply {
	r.t.Helper()
	got, err := r.client.Complete(r.t.Context(), r.request)
	if err != nil {
		r.t.Fatal(err)
	}
	r.add(got.Message)
	for _, call := range got.Message.Calls {
		r.add(model.Message{Role: model.ToolResult, CallID: call.ID, Tool: call.Name, Text: "ok"})
	}
	return got
}

func (r *rig) add(messages ...model.Message) {
	r.request.Messages = append(r.request.Messages, messages...)
}

// fail asks for a reply that must fail in the given way.
func (r *rig) fail(kind model.ErrorKind, parts ...string) model.Error {
	r.t.Helper()
	got, err := r.client.Complete(r.t.Context(), r.request)
	failure, ok := model.ErrorOfKind(err, kind)
	if !ok || !got.Message.Empty() {
		r.t.Fatalf("got %+v and %#v, want only an error of kind %d", got, err, kind)
	}
	contains(r.t, err.Error(), parts...)
	return *failure
}

func (r *rig) last() modeltest.Request {
	requests := r.server.Requests()
	return requests[len(requests)-1]
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got  %+v\nwant %+v", got, want)
	}
}

func contains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s is missing from:\n%s", part, text)
		}
	}
}

func lacks(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%s should not be in:\n%s", part, text)
		}
	}
}

// calls shows a reply's calls as name(arguments).
func calls(got model.Reply) string {
	var shown []string
	for _, call := range got.Message.Calls {
		shown = append(shown, fmt.Sprintf("%s(%s)", call.Name, call.Args))
	}
	return strings.Join(shown, " ")
}

// events is a reply made of the given JSON events.
func events(data ...string) reply {
	var stream strings.Builder
	for _, event := range data {
		var named struct{ Type string }
		if json.Unmarshal([]byte(event), &named) == nil && named.Type != "" {
			fmt.Fprintf(&stream, "event: %s\n", named.Type)
		}
		fmt.Fprintf(&stream, "data: %s\n\n", event)
	}
	return reply{Raw: stream.String()}
}
