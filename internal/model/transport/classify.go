package transport

import (
	"bytes"
	"cmp"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"twa/internal/base/lists"
	"twa/internal/model"
)

const cacheControl = "cache_control"

// Servers agree on no codes, and gateways wrap one another's errors in strings,
// so these phrases are sought in the whole payload, in lower case.
var (
	overflowPhrases = []string{
		"context_length_exceeded", "exceed_context_size_error", "request_too_large", "contextwindowexceeded",
		"prompt is too long", "input is too long", "exceed context limit", "exceeds the context window",
		"input tokens exceed the configured limit", "maximum context length", "exceeds the available context size",
		"exceeds the maximum number of tokens", "greater than the context length", "maximum prompt length is",
		"reduce the length of the messages", "context window exceeded", "context size has been exceeded",
	}
	quotaPhrases = []string{
		"insufficient_quota", "exceeded your current quota", "credit balance", "insufficient credits", "insufficient balance",
		"billing_error", "billing_hard_limit", "billing_not_active", "spend limit", "spend cap", "spend_limit", "usage limit",
		"quota exhausted", "monthly limit", "monthly quota", "monthly spend",
	}
	reasoningPhrases = []string{
		"bound to a different conversation", "invalid `signature`", "invalid signature", "blocks cannot be modified",
		"message cannot be modified", "encrypted content", "invalid_encrypted_content", "of type 'reasoning'",
		"required 'reasoning' item", "items are not persisted", "item with id 'rs_", "corrupted thought signature",
		"thought signature is not valid",
	}
	// Local servers report these as 500, although they never pass.
	templatePhrases = []string{
		"jinja", "chat template", "chat_template", "raise_exception", "roles must alternate",
		"template error", "template: ", "system message must be", "system role not supported", "failed to parse tool call arguments",
	}
	refusalPhrases = []string{
		"unsupported", "not support", "unknown", "unrecognized", "not permitted", "not allowed", "deprecated",
		"extra_forbidden", "cannot both", "only the default", "may only be",
	}
	permanentTypes = []string{
		"invalid_request", "invalid_prompt", "invalid_api_key", "authentication_error", "permission_error", "not_found",
	}

	// optionalParameters are those that a request can do without.
	optionalParameters = []string{
		"top_p", "top_k", "temperature", "seed", "stream_options", "prompt_cache_key", "max_tokens", "max_completion_tokens",
		"max_output_tokens", "reasoning_effort", "output_config", "thinking", "reasoning", "include",
	}
)

// Patterns whose group is a number of tokens. They are compiled only after a failure.
var (
	windowPatterns = []string{
		`n_ctx\\*": ?(\d+)`, `> (\d+) maximum`, `context limit: \d+ \+ \d+ > (\d+)`, `(?:context|prompt) length (?:is|of) (?:only )?(\d+)`,
		`configured limit of (\d+)`, `tokens allowed \(?(\d+)`,
	}
	promptPatterns = []string{
		`n_prompt_tokens\\*": ?(\d+)`, `too long: (\d+)`, `context limit: (\d+)`, `(\d+) in (?:the messages|your prompt)`,
		`(\d+) of text input`, `(\d+) input tokens`, `resulted in (\d+)`, `token count \(?(\d+)`, `request contains (\d+)`,
	}
	outputPatterns = []string{
		`max_tokens: \d+ > (\d+)`, `at most (\d+) (?:completion|output) tokens`, `range of max_tokens is \[\d+, ?(\d+)`,
		"max_(?:completion_|output_)?tokens`? must be less than or equal to `?(\\d+)",
	}
)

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
	rateLimited := status == http.StatusTooManyRequests

	switch {
	case status/100 == 3:
		failure.Message = "redirected to " + header.Get("Location") + "; twa follows no redirect, so correct the base URL"
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		failure.Message += e.server.AuthHint
	case status == http.StatusPaymentRequired, failure.RetryAfter == 0 && lists.AnyIn(text, quotaPhrases):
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
	default:
		e.blameParameter(failure, text)
	}
	return failure
}

func errorMessage(root gjson.Result) string {
	message := cmp.Or(root.Get("error.message").Str, root.Get("error").Str, root.Get("message").Str, root.Get("detail").String())
	if upstream := root.Get("error.metadata.raw").String(); upstream != "" { // OpenRouter
		message += ": " + upstream
	}
	return message
}

func transient(status int, header http.Header, text string) bool {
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

// blameParameter looks for a parameter that was sent, and that the error names.
func (e *Exchange) blameParameter(failure *model.Error, text string) {
	if highest := number(text, outputPatterns); highest > 0 && highest < e.outputLimit() {
		failure.Kind, failure.Output = model.OutputLimit, highest
		return
	}
	if !lists.AnyIn(text, refusalPhrases) {
		return
	}
	text = strings.NewReplacer("reasoning model", "", " effort parameter", " output_config").Replace(text)
	words := strings.FieldsFunc(text, func(r rune) bool { return r != '_' && (r < 'a' || r > 'z') })
	for _, name := range optionalParameters {
		if slices.Contains(words, name) && gjson.GetBytes(e.Body, name).Exists() {
			failure.Kind, failure.Parameter = model.BadParameter, name
			return
		}
	}
	if slices.Contains(words, cacheControl) && bytes.Contains(e.Body, []byte(`"`+cacheControl+`":`)) {
		failure.Kind, failure.Parameter = model.BadParameter, cacheControl
	}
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

func number(text string, patterns []string) int {
	for _, pattern := range patterns {
		if n, err := strconv.Atoi(find(text, pattern)); err == nil {
			return n
		}
	}
	return 0
}

func find(text, pattern string) string {
	if match := regexp.MustCompile(pattern).FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return ""
}
