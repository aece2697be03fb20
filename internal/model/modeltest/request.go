package modeltest

import (
	"net/http"
	"strings"

	"github.com/tidwall/gjson"
)

// Request is what a Server received.
type Request struct {
	N        int // counted from 0
	Protocol Protocol
	Path     string
	Header   http.Header
	Body     string

	System string
	Tools  []string // their names
	Inputs []string // every user text and tool result, in order
}

// Last returns the newest user text or tool result.
func (r Request) Last() string {
	if len(r.Inputs) == 0 {
		return ""
	}
	return r.Inputs[len(r.Inputs)-1]
}

// Text returns every user text and tool result, for searching.
func (r Request) Text() string { return strings.Join(r.Inputs, "\n") }

// Get looks up a gjson path in the body.
func (r Request) Get(path string) gjson.Result { return gjson.Get(r.Body, path) }

func parseRequest(r *http.Request, body []byte) (req Request, known bool) {
	req = Request{Path: r.URL.Path, Header: r.Header, Body: string(body)}
	system, tools, history := "system", "tools.#.name", "messages"
	switch {
	case strings.HasSuffix(req.Path, "/messages"):
		req.Protocol = Anthropic
	case strings.HasSuffix(req.Path, "/responses"):
		req.Protocol, system, history = Responses, "instructions", "input"
	case strings.HasSuffix(req.Path, "/chat/completions"):
		req.Protocol, system, tools = Completions, `messages.#(role=="system")`, "tools.#.function.name"
	default:
		return req, false
	}
	req.System = strings.Join(texts(req.Get(system)), "")
	req.Tools = texts(req.Get(tools))
	for _, item := range req.Get(history).Array() {
		if role := item.Get("role").Str; role == "user" || role == "tool" || item.Get("output").Exists() {
			req.Inputs = append(req.Inputs, texts(item)...)
		}
	}
	return req, true
}

// texts digs the strings out of any protocol's nesting of messages and blocks.
func texts(value gjson.Result) (found []string) {
	switch {
	case value.Type == gjson.String:
		return []string{value.Str}
	case value.IsArray():
		for _, element := range value.Array() {
			found = append(found, texts(element)...)
		}
	case value.IsObject():
		for _, key := range []string{"text", "content", "output"} {
			found = append(found, texts(value.Get(key))...)
		}
	}
	return found
}
