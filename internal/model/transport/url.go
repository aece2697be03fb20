package transport

import (
	"net/url"
	"path"
	"strings"
	"unicode"
)

// AnthropicURL appends /v1/messages, less whatever part of it the base already
// ends in. Another version, such as /v2, takes the place of /v1.
func AnthropicURL(base *url.URL) *url.URL {
	root := trimEndpoint(base, "/messages")
	if last := path.Base(root.Path); len(last) < 2 || last[0] != 'v' || !unicode.IsDigit(rune(last[1])) {
		root.Path += "/v1"
	}
	root.Path += "/messages"
	return root
}

// OpenAIURL appends endpoint to the base, which gets /v1 only if it has no path
// at all: compatible servers live under every sort of prefix.
func OpenAIURL(base *url.URL, endpoint string) *url.URL {
	root := trimEndpoint(base, endpoint)
	if strings.Trim(base.Path, "/") == "" {
		root.Path = "/v1"
	}
	root.Path += endpoint
	return root
}

func trimEndpoint(base *url.URL, endpoint string) *url.URL {
	root := *base
	root.Path, root.RawPath = strings.TrimSuffix(strings.TrimRight(base.Path, "/"), endpoint), ""
	return &root
}

// Display returns the address without the parts that may hold a secret.
func Display(address *url.URL) string {
	return (&url.URL{Scheme: address.Scheme, Host: address.Host, Path: address.Path}).String()
}
