package transport

import (
	"regexp"
	"strconv"
	"strings"
)

// Servers agree on no codes, and gateways wrap one another's errors in strings,
// so these phrases are sought in the whole payload, in lower case.
var (
	overflowPhrases = []string{
		"context_length_exceeded", "context length exceeded", "context_window_exceeded", "context window exceed",
		"contextwindowexceeded", "exceed_context_size_error", "request_too_large", "context size has been exceeded",
		"prompt is too long", "prompt too long", "input is too long", "input too long", "prompt exceeds max length",
		"exceed context limit", "exceeds the context window", "exceeds the available context size",
		"input tokens exceed the configured limit", "exceeds the maximum number of tokens", "exceeded model token limit",
		"maximum context length", "maximum context limit", "maximum prompt length is", "maximum input length is",
		"maximum allowed input length", "greater than the context length", "longer than the model's context length",
		"longer than the maximum model length", "input length exceeds the context length", "configured context size is",
		"range of input length should be", "reduce the length of the messages", "prompt token count of",
		"tokens + `max_new_tokens` must be", "token limit exceeded", "too many tokens",
	}
	// A limit on tokens per minute may be worded like an overflow.
	throttlePhrases = []string{"rate limit", "rate_limit", "throttl", "too many requests"}
	quotaPhrases    = []string{
		"insufficient_quota", "exceeded your current quota", "credit balance", "insufficient credits", "insufficient balance",
		"billing_error", "billing_hard_limit", "billing_not_active", "spend limit", "spend cap", "spend_limit", "usage limit",
		"quota exhausted", "monthly limit", "monthly quota", "monthly spend", "budget has been exceeded", "out of budget",
	}
	reasoningPhrases = []string{
		"bound to a different conversation", "invalid `signature`", "invalid signature", "blocks cannot be modified",
		"message cannot be modified", "encrypted content", "invalid_encrypted_content", "of type 'reasoning'",
		"required 'reasoning' item", "items are not persisted", "item with id 'rs_", "corrupted thought signature",
		"thought signature is not valid",
	}
	missingPhrases   = []string{"missing", "must be passed back", "is required"}
	responsesPhrases = []string{"v1/responses", "/responses endpoint", "use the responses api", "not accessible via the /chat/completions"}

	// Local servers report these as 500, although they never pass.
	templatePhrases = []string{
		"jinja", "chat template", "chat_template", "raise_exception", "roles must alternate",
		"template error", "template: ", "system message must be", "system role not supported", "failed to parse tool call arguments",
	}
	// Groq reports a reply that it cannot parse as 400, although the next may do.
	badSamplePhrases = []string{"tool_use_failed", "output_parse_failed", "failed_generation"}
	refusalPhrases   = []string{
		"unsupported", "not support", "unknown", "unrecognized", "not permitted", "not allowed", "deprecated",
		"extra_forbidden", "cannot both", "only the default", "may only be", "is allowed", "must be one of",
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

// Patterns whose # is a number of tokens. They are compiled only after a failure.
var (
	windowPatterns = []string{
		`n_ctx\\*": ?#`, `> # maximum`, `context limit: \d+ \+ \d+ > #`, `(?:context|prompt|input|model) length (?:is |of |\()(?:only )?#`,
		`limit (?:of|is) #`, `tokens allowed \(?#`, `token limit: #`, `should be \[\d+, ?#`, `context size is #`,
		`with # maximum context`, `\(tpm\): limit #`,
	}
	promptPatterns = []string{
		`n_prompt_tokens\\*": ?#`, `too long: #`, `context limit: #`, `# in (?:the messages|your prompt)`,
		`# of text input`, `# input tokens`, `resulted in #`, `token count (?:of |\()?#`, `(?:request|prompt) (?:contains|has) #`,
		`input \(# tokens`, `current length is #`,
	}
	outputPatterns = []string{
		`max_tokens: \d+ > #`, `at most # (?:completion|output) tokens`, `range of max_tokens (?:is|should be) \[\d+, ?#`,
		"max_(?:completion_|output_)?tokens`? must be less than or equal to `?#", `exceeds the model limit of #`,
	}
	// OpenRouter holds back the price of the longest reply that a request allows.
	affordablePatterns = []string{`can only afford #`}
)

// number returns what the first pattern that matches finds, or 0.
func number(text string, patterns []string) int {
	for _, pattern := range patterns {
		digits := find(text, strings.Replace(pattern, "#", `(\d+(?:,\d{3})*)`, 1))
		if n, err := strconv.Atoi(strings.ReplaceAll(digits, ",", "")); err == nil {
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
