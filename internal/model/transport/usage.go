package transport

import (
	"cmp"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

// OpenAIUsage reads usage in OpenAI's form, in which the total of the input
// includes what was cached. Gateways add the names of the provider behind them.
func OpenAIUsage(usage gjson.Result) model.Usage {
	first := func(paths ...string) (n int) {
		for _, path := range paths {
			n = cmp.Or(n, max(0, int(usage.Get(path).Int())))
		}
		return n
	}
	input := first("prompt_tokens", "input_tokens")
	result := model.Usage{
		CacheRead: first("prompt_tokens_details.cached_tokens", "input_tokens_details.cached_tokens",
			"prompt_cache_hit_tokens", "cache_read_input_tokens", "cached_tokens", "num_cached_tokens"),
		CacheWrite: first("prompt_tokens_details.cache_write_tokens", "input_tokens_details.cache_write_tokens",
			"cache_creation_input_tokens"),
		Output: first("completion_tokens", "output_tokens"),
	}
	result.Fresh = input - result.CacheRead - result.CacheWrite
	if result.Fresh < 0 { // the gateway passed on Anthropic's count, which leaves the cache out
		result.Fresh = input
	}
	// Gemini and xAI bill reasoning as output, but count it only in the total.
	if input > 0 {
		result.Output = max(result.Output, first("total_tokens")-result.Input())
	}
	result.ChargedUSD = Charge(usage)
	return result
}

// Charge returns what a server says that it billed, or nil.
func Charge(usage gjson.Result) *float64 {
	const ticksPerUSD = 1e10 // xAI's unit
	if ticks := usage.Get("cost_in_usd_ticks"); ticks.Num > 0 {
		return new(ticks.Num / ticksPerUSD)
	}
	cost := usage.Get("cost")
	switch {
	case cost.Type != gjson.Number || cost.Num < 0:
		return nil
	case usage.Get("is_byok").Bool(): // then cost is only OpenRouter's fee
		return new(cost.Num + usage.Get("cost_details.upstream_inference_cost").Num)
	}
	return &cost.Num
}
