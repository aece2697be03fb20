// Package transport holds what the wire protocols share: URLs, time limits, the
// meaning of errors, and the rules that every history and every reply must meet.
package transport

import (
	"crypto/sha256"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/gjson"
	"github.com/tidwall/sjson"
	"golang.org/x/net/http/httpproxy"

	"twa/internal/base/rawjson"
	"twa/internal/model"
)

// Limits bound the waits of a request. Nothing bounds the whole of it, since a
// long reply is healthy. Zero means no limit.
type Limits struct {
	Connect   time.Duration
	FirstByte time.Duration
	Silence   time.Duration
}

// Dialect is where a provider departs from its protocol.
type Dialect struct {
	CacheKey    bool     // it routes to a cache by prompt_cache_key
	CacheHeader string   // or by this header
	Require     []string // as in model.Request
}

// Signer adds a cloud's credentials to a request that is otherwise complete.
type Signer func(req *http.Request, body []byte) error

// Server is one model at one address. It must not be changed or copied once in use.
type Server struct {
	BaseURL *url.URL
	Key     string // may be empty
	Model   string // as the server spells it

	KeyHeader string // if empty, the key is a bearer token
	Sign      Signer // if set, it takes the place of a key

	// Frames reads the replies of a server that does not send server-sent events.
	Frames func(io.Reader) Events

	// MaxOutput is the most tokens that the model writes in one reply; 0 if unknown.
	MaxOutput int

	// TextOnly says that the model takes no images.
	TextOnly bool

	Dialect Dialect

	// Tier is that of a reply for which the server names none.
	Tier model.Tier

	// Origin marks Native data, which goes back only to where it came from.
	Origin string

	Headers   map[string]string // added to every request
	Body      map[string]any    // likewise; these replace twa's own fields
	NoCaching bool
	Limits    Limits

	// AuthHint is added to the message of a 401 or 403.
	AuthHint string

	// Waiting, if set, is told when the server is slow. Any goroutine may call it.
	Waiting func(text string)

	once     sync.Once
	client   *http.Client
	answered atomic.Bool
}

// Begin prepares the exchange of one request, whose wire form is body.
func (s *Server) Begin(address *url.URL, req model.Request, body any) (*Exchange, error) {
	data, err := rawjson.Marshal(body)
	if err != nil {
		return nil, fmt.Errorf("encoding the request: %w", err)
	}
	for _, name := range slices.Sorted(maps.Keys(s.Body)) {
		if data, err = sjson.SetBytes(data, gjson.Escape(name), s.Body[name]); err != nil {
			return nil, fmt.Errorf("adding %q to the request: %w", name, err)
		}
	}
	for _, name := range req.Omit {
		if data, err = sjson.DeleteBytes(data, name); err != nil {
			return nil, fmt.Errorf("removing %q from the request: %w", name, err)
		}
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"twa"}}
	if s.Key != "" && s.KeyHeader != "" {
		header.Set(s.KeyHeader, s.Key)
	} else if s.Key != "" {
		header.Set("Authorization", "Bearer "+s.Key)
	}
	if name := s.Dialect.CacheHeader; name != "" && s.CacheKey(req) != "" {
		header.Set(name, s.CacheKey(req))
	}
	return &Exchange{Header: header, Body: data, server: s, url: address, request: req, tier: string(s.Tier)}, nil
}

// CacheKey routes the requests of one conversation to one cache.
func (s *Server) CacheKey(req model.Request) string {
	if s.NoCaching || len(req.Messages) == 0 {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256([]byte(req.System+req.Messages[0].Text)))
}

// CacheControl is the marker that asks Claude to cache a prompt up to a block.
type CacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

// CacheMarker returns the marker, or nil if the request is to carry none.
func (s *Server) CacheMarker(req model.Request) *CacheControl {
	if s.NoCaching || slices.Contains(req.Omit, cacheControl) {
		return nil
	}
	return &CacheControl{Type: "ephemeral"}
}

// Native wraps a reply's own form so that it can be stored.
func (s *Server) Native(data any) (*model.Native, error) {
	encoded, err := rawjson.Marshal(data)
	return &model.Native{Origin: s.Origin, Data: encoded}, err
}

func (s *Server) httpClient() *http.Client {
	s.once.Do(func() {
		s.client = &http.Client{
			Transport: NewTransport(s.Limits.Connect),
			// net/http would carry x-api-key to the new host.
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		}
	})
	return s.client
}

// NewTransport goes through the user's proxy, and gives up connecting after a limit, unless that is 0.
func NewTransport(connect time.Duration) *http.Transport {
	// http.ProxyFromEnvironment keeps its first answer, which a library asks for before .env is read.
	proxy := httpproxy.FromEnvironment().ProxyFunc()
	return &http.Transport{
		Proxy:               func(req *http.Request) (*url.URL, error) { return proxy(req.URL) },
		DialContext:         (&net.Dialer{Timeout: connect}).DialContext,
		TLSHandshakeTimeout: connect,
		IdleConnTimeout:     90 * time.Second,
		ForceAttemptHTTP2:   true,
	}
}
