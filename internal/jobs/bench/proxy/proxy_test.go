package proxy

import (
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"twa/internal/model"
	"twa/internal/model/modeltest"
	"twa/internal/runlog"
)

type exchange struct {
	status int
	body   string
	run    runlog.Summary
	calls  []model.Call
}

// send makes one request through a new proxy. An empty key stands for the right one.
func send(t *testing.T, server *modeltest.Server, path, body, key string, admit error) (e exchange) {
	t.Helper()
	base, _ := url.Parse(server.URL)
	upstream := Upstream{Model: "vendor/m", Name: "m", BaseURL: base, Key: "real-key", Cost: func(name string, u model.Usage) (float64, bool) {
		return float64(u.Output), name == "m"
	}}
	p, err := Start(upstream, func() error { return admit }, func(event runlog.Event) {
		if e.run.Apply(event); event.Call != nil {
			e.calls = append(e.calls, *event.Call)
		}
	})
	if err != nil {
		t.Fatal(err)
	}
	defer p.Close()
	if key == "" {
		key = p.Token
	}
	request, _ := http.NewRequestWithContext(t.Context(), http.MethodPost, p.URL+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bearer "+key)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body) // some tests break the stream
	e.status, e.body = response.StatusCode, string(data)
	return e
}

func TestMetersEveryProtocol(t *testing.T) {
	usage := model.Usage{Fresh: 11, CacheRead: 700, Output: 42}
	whole := map[string]string{
		"/v1/messages":         `{"type":"message","content":[{"type":"tool_use","id":"1","name":"bash","input":{"command":"ls"}}],"usage":{"input_tokens":11,"cache_read_input_tokens":700,"output_tokens":42}}`,
		"/v1/responses":        `{"object":"response","output":[{"type":"function_call","call_id":"1","name":"bash","arguments":"{\"command\":\"ls\"}"}],"usage":{"input_tokens":711,"input_tokens_details":{"cached_tokens":700},"output_tokens":42}}`,
		"/v1/chat/completions": `{"choices":[{"message":{"tool_calls":[{"id":"1","function":{"name":"bash","arguments":"{\"command\":\"ls\"}"}}]}}],"usage":{"prompt_tokens":711,"prompt_tokens_details":{"cached_tokens":700},"completion_tokens":42}}`,
	}
	for path, raw := range whole {
		streamed := modeltest.Use("bash", map[string]any{"command": "ls"})
		streamed.Usage = &usage
		for kind, reply := range map[string]modeltest.Reply{"streamed": streamed, "whole": {Raw: raw, Headers: map[string]string{"Content-Type": "application/json"}}} {
			t.Run(kind+path, func(t *testing.T) {
				server := modeltest.Serve(t, reply)
				e := send(t, server, path, `{"model":"m","stream":true}`, "", nil)
				if e.run.Calls != 1 || e.run.Usage != usage || e.run.CostUSD != 42 {
					t.Errorf("metered %+v", e.run)
				}
				if len(e.calls) != 1 || e.calls[0].Name != "bash" || string(e.calls[0].Args) != `{"command":"ls"}` {
					t.Errorf("calls = %s", e.calls)
				}
				if kind == "whole" && e.body != raw || !strings.Contains(e.body, "bash") {
					t.Errorf("the agent got %s", e.body)
				}
				if got := server.Requests()[0].Header.Get("Authorization"); got != "Bearer real-key" {
					t.Errorf("key = %q", got)
				}
			})
		}
	}
}

func TestAsksForUsageThatTheAgentDoesNotSee(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Say("hi"), modeltest.Say("hi"))
	e := send(t, server, "/chat/completions", `{"model":"m","stream":true}`, "", nil)
	if !server.Requests()[0].Get("stream_options.include_usage").Bool() || strings.Contains(e.body, "prompt_tokens") || e.run.Usage.Estimated {
		t.Errorf("%+v", e)
	}
	if e := send(t, server, "/chat/completions", `{"model":"m","stream":true,"stream_options":{"include_usage":true}}`, "", nil); !strings.Contains(e.body, "prompt_tokens") {
		t.Errorf("usage that was asked for is missing: %s", e.body)
	}
}

func TestABrokenStreamIsStillBilled(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Reply{Text: strings.Repeat("word ", 80), HangUp: true})
	e := send(t, server, "/v1/chat/completions", `{"model":"other","stream":true}`, "", nil)
	if e.run.Calls != 1 || !e.run.Usage.Estimated || e.run.Usage.Output != 100 || !e.run.Unpriced {
		t.Errorf("metered %+v", e.run)
	}
}

func TestWhatIsRefusedCostsNothing(t *testing.T) {
	server := modeltest.Serve(t, modeltest.Reply{Status: 429, Error: "slow down"})
	for _, c := range []struct {
		path, key string
		admit     error
		status    int
		text      string
	}{
		{"/v1/messages", "another-key", nil, 401, "use the key"},
		{"/v1/batches", "", nil, 404, "cannot be metered"},
		{"/v1/messages", "", errors.New("no steps left"), 400, "no steps left"},
		{"/v1/messages", "", nil, 429, "slow down"},
	} {
		if e := send(t, server, c.path, "{}", c.key, c.admit); e.status != c.status || !strings.Contains(e.body, c.text) || e.run.Calls != 0 {
			t.Errorf("%+v: %+v", c, e)
		}
	}
}
