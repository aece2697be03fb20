package mcp

import (
	"net/http"
	"net/url"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"twa/internal/config"
)

func httpTransport(server config.MCPServer) sdk.Transport {
	client := &http.Client{Transport: withHeaders(server)}
	if server.SSE {
		return &sdk.SSEClientTransport{Endpoint: server.URL, HTTPClient: client}
	}
	return &sdk.StreamableClientTransport{Endpoint: server.URL, HTTPClient: client, DisableStandaloneSSE: true}
}

// withHeaders sends a server's headers to its own origin, and not to where it redirects.
type withHeaders config.MCPServer

func (w withHeaders) RoundTrip(request *http.Request) (*http.Response, error) {
	if own, err := url.Parse(w.URL); err == nil && own.Scheme == request.URL.Scheme && own.Host == request.URL.Host {
		request = request.Clone(request.Context())
		for name, value := range w.Headers {
			request.Header.Set(name, value)
		}
	}
	return http.DefaultTransport.RoundTrip(request)
}
