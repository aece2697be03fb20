// Package proxy meters another agent: a server on loopback that passes its model
// calls on, in any of the three wire protocols, and records what they cost. The
// agent gets a token in place of the real key.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"

	"twa/internal/model"
	"twa/internal/model/transport"
	"twa/internal/runlog"
)

const maxRequestBytes = 256 << 20

// Upstream is the server that calls go to.
type Upstream struct {
	// Model is the id that the agent should use, and Name its spelling on the wire.
	Model, Name string
	BaseURL     *url.URL
	Key         string
	Headers     map[string]string
	// Cost prices a call to the model that a request names.
	Cost func(name string, usage model.Usage) (usd float64, ok bool)
}

// Proxy serves one run of one agent.
type Proxy struct {
	// URL has no path. Token is the only key that it accepts.
	URL, Token string

	upstream Upstream
	admit    func() error
	record   runlog.Listener
	server   *http.Server
	outage   atomic.Pointer[string]
	serving  sync.RWMutex // read-locked by each call under way
}

// Start listens on a free port. Each model call must pass admit. record gets a
// spend for it, and an event for each tool call in the reply.
func Start(upstream Upstream, admit func() error, record runlog.Listener) (*Proxy, error) {
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &Proxy{URL: "http://" + listener.Addr().String(), Token: "twa-" + rand.Text(), upstream: upstream, admit: admit, record: record}
	p.server = &http.Server{Handler: p, ReadHeaderTimeout: time.Minute}
	go p.server.Serve(listener) //nolint:errcheck // it returns only when closed
	return p, nil
}

// Close ends the calls under way, and returns once they are recorded.
func (p *Proxy) Close() {
	p.server.Close()
	p.serving.Lock()
	defer p.serving.Unlock()
}

// Outage says why the latest call failed through no fault of the agent's, or is empty.
func (p *Proxy) Outage() string { return *cmp.Or(p.outage.Load(), new("")) }

// Env returns the variables by which the common SDKs, litellm and twa find the proxy.
func (p *Proxy) Env() []string {
	provider, _, _ := strings.Cut(strings.ToUpper(p.upstream.Model), "/")
	env := []string{"AGENT_MODEL=" + p.upstream.Model, "AGENT_BASE_URL=" + p.URL, "AGENT_API_KEY=" + p.Token}
	for _, prefix := range []string{provider, "OPENAI", "ANTHROPIC"} {
		base := p.URL + "/v1"
		if prefix == "ANTHROPIC" {
			base = p.URL // its clients add the version themselves
		}
		if !strings.ContainsAny(prefix, "-.:") { // else the id names no provider
			env = append(env, prefix+"_BASE_URL="+base, prefix+"_API_BASE="+base, prefix+"_API_KEY="+p.Token)
		}
	}
	return env
}

func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.serving.RLock()
	defer p.serving.RUnlock()
	key := cmp.Or(r.Header.Get("X-Api-Key"), strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
	if subtle.ConstantTimeCompare([]byte(key), []byte(p.Token)) != 1 {
		refuse(w, http.StatusUnauthorized, "use the key that twa bench put in the environment")
		return
	}
	target, metered := p.route(r)
	if target == nil {
		refuse(w, http.StatusNotFound, r.Method+" "+r.URL.Path+" cannot be metered")
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if err == nil && metered {
		err = p.admit()
	}
	if err != nil {
		refuse(w, http.StatusBadRequest, err.Error()) // a status that no client retries
		return
	}
	call := &reply{}
	// Without this option a streamed chat completion states no usage.
	if strings.HasSuffix(target.Path, "/completions") && gjson.GetBytes(body, "stream").Bool() &&
		!gjson.GetBytes(body, "stream_options.include_usage").Bool() {
		body, _ = sjson.SetBytes(body, "stream_options.include_usage", true) // fails only on a malformed path
		call.hideUsage = true
	}
	if metered {
		defer p.bill(call, body, time.Now()) // deferred, because a broken stream ends in a panic
	}
	r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
	p.forwarder(target, call).ServeHTTP(w, r)
}

// route returns where a request goes, or nil if it could spend unseen.
func (p *Proxy) route(r *http.Request) (target *url.URL, metered bool) {
	base, path, post := p.upstream.BaseURL, strings.TrimRight(r.URL.Path, "/"), r.Method == http.MethodPost
	switch {
	case post && strings.HasSuffix(path, "/messages"):
		return transport.AnthropicURL(base), true
	case post && strings.HasSuffix(path, "/messages/count_tokens"):
		return transport.AnthropicURL(base).JoinPath("count_tokens"), false
	case r.Method == http.MethodGet && strings.HasSuffix(path, "/models"):
		return transport.OpenAIURL(base, "/models"), false
	}
	for _, endpoint := range []string{"/chat/completions", "/responses", "/responses/compact"} {
		if post && strings.HasSuffix(path, endpoint) {
			return transport.OpenAIURL(base, endpoint), true
		}
	}
	return nil, false
}

func (p *Proxy) forwarder(target *url.URL, call *reply) *httputil.ReverseProxy {
	return &httputil.ReverseProxy{
		FlushInterval: -1,
		ErrorLog:      log.New(io.Discard, "", 0),
		Rewrite: func(r *httputil.ProxyRequest) {
			target.RawQuery = strings.Trim(target.RawQuery+"&"+r.In.URL.RawQuery, "&")
			r.Out.URL, r.Out.Host = target, ""
			p.authorize(r.Out.Header)
			r.Out.Header.Del("Accept-Encoding") // net/http then decodes the reply
		},
		ModifyResponse: func(response *http.Response) error {
			switch status := response.StatusCode; {
			case status == http.StatusOK:
				p.outage.Store(nil)
				call.watch(response)
			case status >= 500 || status == http.StatusTooManyRequests || http.StatusUnauthorized <= status && status <= http.StatusForbidden:
				p.outage.Store(new("the model's server answered " + response.Status))
			}
			return nil
		},
		ErrorHandler: func(w http.ResponseWriter, r *http.Request, err error) {
			if r.Context().Err() == nil {
				p.outage.Store(new("the model's server cannot be reached: " + err.Error()))
			}
			refuse(w, http.StatusBadGateway, err.Error())
		},
	}
}

// authorize puts the real key where the agent put the token.
func (p *Proxy) authorize(header http.Header) {
	for name, prefix := range map[string]string{"X-Api-Key": "", "Authorization": "Bearer "} {
		given := header.Get(name) != ""
		if header.Del(name); given && p.upstream.Key != "" {
			header.Set(name, prefix+p.upstream.Key)
		}
	}
	for name, value := range p.upstream.Headers {
		header.Set(name, value)
	}
}

func (p *Proxy) bill(call *reply, request []byte, began time.Time) {
	if !call.accepted {
		return
	}
	name := cmp.Or(gjson.GetBytes(request, "model").Str, p.upstream.Name)
	spend := &runlog.Spend{Model: name, Purpose: runlog.PurposeStep, Usage: call.finish(len(request)), Seconds: time.Since(began).Seconds()}
	if name == p.upstream.Name {
		spend.Model = p.upstream.Model
	}
	if spend.CostUSD = spend.Usage.ChargedUSD; spend.CostUSD == nil {
		if usd, ok := p.upstream.Cost(name, spend.Usage); ok {
			spend.CostUSD = &usd
		}
	}
	p.record(runlog.Event{Type: runlog.TypeSpend, Time: time.Now(), Conversation: runlog.Main, Spend: spend})
	for _, use := range call.tools {
		p.record(runlog.Event{Type: runlog.TypeCall, Time: time.Now(), Conversation: runlog.Main, Call: new(model.NewCall(use.id, use.name, use.arguments))})
	}
}

// refuse answers in a form that both vendors' clients show.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	text, _ := json.Marshal("twa bench: " + message) // a string always encodes
	fmt.Fprintf(w, `{"type":"error","error":{"type":"invalid_request_error","message":%s}}`, text)
}
