package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

// readLiteLLM reads model_prices_and_context_window.json.
func readLiteLLM(root gjson.Result) map[string]Info {
	providers := []string{
		"anthropic", "openai", "openrouter", "deepseek", "gemini", "xai", "groq", "cerebras", "mistral", "moonshot", "zai",
		"together_ai", "azure", "bedrock", "vertex_ai",
	}
	rows := map[string]Info{}
	for key, entry := range root.ForEach {
		fields := entry.Map()
		provider, _, _ := strings.Cut(strings.TrimSuffix(fields["litellm_provider"].Str, "_converse"), "-")
		name, prefixed := strings.CutPrefix(key.Str, provider+"/")
		_, seen := rows[provider+"/"+name]
		regional := (provider == "azure" || provider == "bedrock") && strings.Contains(name, "/")
		if !slices.Contains(providers, provider) || regional || seen && !prefixed || !billsByToken(fields) {
			continue
		}
		rows[provider+"/"+name] = Info{
			Price:  liteLLMPrice(fields),
			Window: int(fields["max_input_tokens"].Int()), MaxOutput: int(fields["max_output_tokens"].Int()),
			Retires: fields["deprecation_date"].Str, TextOnly: fields["supports_vision"].Type == gjson.False,
		}
	}
	return rows
}

func billsByToken(fields map[string]gjson.Result) bool {
	mode := fields["mode"].Str
	writes := (mode == "chat" || mode == "responses") && fields["output_cost_per_token"].Type == gjson.Number
	return fields["input_cost_per_token"].Type == gjson.Number && (writes || mode == "embedding")
}

func liteLLMPrice(fields map[string]gjson.Result) *Price {
	rates := func(fields map[string]gjson.Result, suffix string) Rates {
		rate := func(name string) float64 { return fields[name+suffix].Num * 1e6 }
		return newRates(rate("input_cost_per_token"), rate("cache_creation_input_token_cost"),
			rate("cache_read_input_token_cost"), rate("output_cost_per_token"))
	}
	price := &Price{Rates: rates(fields, ""), Tiers: map[model.Tier]Rates{}}
	for tier, suffix := range map[model.Tier]string{model.Flex: "_flex", model.Batch: "_batches", model.Priority: "_priority"} {
		listed := rates(fields, suffix)
		if !fields["cache_read_input_token_cost"+suffix].Exists() { // the discounts then multiply
			listed = price.times(factorsBetween(price.Rates, listed.Input, listed.Output))
		}
		if fields["input_cost_per_token"+suffix].Num > 0 {
			price.Tiers[tier] = newRates(listed.Input, listed.CacheWrite, listed.CacheRead, listed.Output)
		}
	}
	for _, thousands := range []int{512, 272, 256, 200, 128, 100, 32} {
		if long := rates(fields, fmt.Sprintf("_above_%dk_tokens", thousands)); long.Input > 0 {
			price.Long = LongPrompt{thousands * 1000, factorsBetween(price.Rates, long.Input, long.Output)}
			break
		}
	}
	if offPeak := fields["off_peak_pricing"]; offPeak.IsObject() {
		cheap := rates(offPeak.Map(), "")
		price.OffPeak = OffPeak{hoursOf(offPeak.Get("windows")), factorsBetween(price.Rates, cheap.Input, cheap.Output)}
	}
	return price
}

// hoursOf reads spans such as "10:00-00:00". One that is not in whole hours is left at the full price.
func hoursOf(windows gjson.Result) (hours [7]uint32) {
	for _, window := range windows.Array() {
		var bits uint32
		for _, span := range window.Get("hours_utc").Array() {
			var from, to uint
			if _, err := fmt.Sscanf(span.Str, "%d:00-%d:00", &from, &to); err == nil && from < 24 && (to == 0 || to > from && to <= 24) {
				bits |= 1<<((to+23)%24+1) - 1<<from
			}
		}
		for _, day := range window.Get("weekdays").Array() {
			hours[day.Uint()%7] |= bits
		}
	}
	return hours
}
