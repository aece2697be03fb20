package transport

import (
	"bytes"
	"cmp"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/lists"
	"twa/internal/model"
)

// Fields that a server may refuse, or insist on.
const (
	cacheControl     = "cache_control"
	ReasoningContent = "reasoning_content"
	ThoughtSignature = "thought_signature"
)

// MessageField is the name under which Request.Omit lists a field of messages.
func MessageField(name string) string { return "message." + name }

// Failed reports whether an event holds an error. Some servers put "error": null in every chunk.
func Failed(event gjson.Result) bool {
	failure := event.Get("error")
	return failure.Str != "" || len(failure.Map()) > 0 && failure.IsObject() || event.Get("object").Str == "error"
}

// errorRoot unwraps the array in which Gemini sends an error.
func errorRoot(payload []byte) gjson.Result {
	root := gjson.ParseBytes(payload)
	if root.IsArray() {
		return root.Get("0")
	}
	return root
}

// classify decides what can be done about an error. Status is 0 inside a stream.
func (e *Exchange) classify(status int, header http.Header, payload []byte) *model.Error {
	root := errorRoot(payload)
	if code := int(root.Get("error.code").Int()); status == 0 && code >= 400 && code < 600 {
		status = code
	}
	failure := e.fail(model.Permanent, status, cmp.Or(errorMessage(root), string(payload), http.StatusText(status)))
	text := strings.ToLower(errorMessage(root) + "\n" + string(payload))
	failure.RetryAfter = retryAfter(header, text)
	rateLimited := status == http.StatusTooManyRequests || status == 0 && lists.AnyIn(text, throttlePhrases)

	switch {
	case status/100 == 3:
		failure.Message = "redirected to " + header.Get("Location") + "; twa follows no redirect, so correct the base URL"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Message += e.server.AuthHint
	case status == http.StatusPaymentRequired:
		e.blameCredit(failure, text)
	case failure.RetryAfter == 0 && lists.AnyIn(text, quotaPhrases):
		// No wait refills an account. Gemini words a limit per minute alike, but names a wait.
	case status == http.StatusRequestEntityTooLarge, !rateLimited && lists.AnyIn(text, overflowPhrases):
		failure.Kind = model.Overflow
		failure.Window, failure.Prompt, failure.Output = number(text, windowPatterns), number(text, promptPatterns), e.outputLimit()
	case lists.AnyIn(text, reasoningPhrases):
		failure.Kind = model.BadReasoning
	case lists.AnyIn(text, templatePhrases):
		// Permanent, whatever the status.
	case transient(status, header, text):
		failure.Kind = model.Transient
	case strings.HasSuffix(e.url.Path, "/chat/completions") && lists.AnyIn(text, responsesPhrases):
		failure.Kind = model.WrongProtocol
	default:
		e.blameParameter(failure, text)
	}
	return failure
}

func errorMessage(root gjson.Result) string {
	message := cmp.Or(root.Get("error.message").Str, root.Get("error").Str, root.Get("message").Str, root.Get("Message").Str,
		root.Get("detail").String())
	if upstream := root.Get("error.metadata.raw").String(); upstream != "" { // OpenRouter
		message += ": " + upstream
	}
	return message
}

func transient(status int, header http.Header, text string) bool {
	if lists.AnyIn(text, badSamplePhrases) {
		return true
	}
	if advice := header.Get("X-Should-Retry"); advice != "" {
		return advice == "true"
	}
	switch status {
	case 0:
		return !lists.AnyIn(text, permanentTypes)
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	}
	return status >= http.StatusInternalServerError && status != http.StatusNotImplemented
}

// blameCredit lowers the output limit to what the account can pay for, with
// some to spare, so that the next call fits too.
func (e *Exchange) blameCredit(failure *model.Error, text string) {
	const leastUseful = 1024
	affordable := number(text, affordablePatterns) * 3 / 4
	if sent := e.outputLimit(); affordable >= leastUseful && (sent == 0 || affordable < sent) {
		failure.Kind, failure.Output = model.OutputLimit, affordable
	}
}

// blameParameter looks for a parameter that the error names.
func (e *Exchange) blameParameter(failure *model.Error, text string) {
	if highest := number(text, outputPatterns); highest > 0 && highest < e.outputLimit() {
		failure.Kind, failure.Output = model.OutputLimit, highest
		return
	}
	text = strings.NewReplacer("reasoning model", "", " effort parameter", " output_config").Replace(text)
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
	for _, name := range []string{ReasoningContent, ThoughtSignature} {
		if slices.Contains(words, name) && lists.AnyIn(text, missingPhrases) {
			failure.Kind, failure.Parameter = model.MissingField, name
			return
		}
	}
	if name := e.dispensable(words); name != "" && lists.AnyIn(text, refusalPhrases) {
		failure.Kind, failure.Parameter = model.BadParameter, name
	}
}

// dispensable returns the first of the names that was sent, and that the request can do without.
func (e *Exchange) dispensable(names []string) string {
	for _, name := range optionalParameters {
		if slices.Contains(names, name) && gjson.GetBytes(e.Body, name).Exists() {
			return name
		}
	}
	if slices.Contains(names, cacheControl) && bytes.Contains(e.Body, []byte(`"`+cacheControl+`":`)) {
		return cacheControl
	}
	// A server may refuse a field that it attached to a reply itself.
	essential := []string{"role", "content", "tool_calls", "id", "type", "function"}
	for _, key := range gjson.GetBytes(e.Body, `messages.#(role=="assistant")#.[@keys,tool_calls.#.@keys]|@flatten:{"deep":true}`).Array() {
		if slices.Contains(names, key.Str) && !slices.Contains(essential, key.Str) {
			return MessageField(key.Str)
		}
	}
	return ""
}

func (e *Exchange) outputLimit() int {
	limits := gjson.GetManyBytes(e.Body, "max_tokens", "max_completion_tokens", "max_output_tokens")
	return int(cmp.Or(limits[0].Int(), limits[1].Int(), limits[2].Int()))
}

func retryAfter(header http.Header, text string) time.Duration {
	if wait, err := time.ParseDuration(header.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(0, wait)
	}
	if wait, err := time.ParseDuration(header.Get("Retry-After") + "s"); err == nil {
		return max(0, wait)
	}
	if date, err := http.ParseTime(header.Get("Retry-After")); err == nil {
		return max(0, time.Until(date))
	}
	wait, _ := time.ParseDuration(find(text, `(?:try again in |retry in |retrydelay": ?")((?:[\d.]+(?:ms|h|m|s))+)`))
	return wait
}
