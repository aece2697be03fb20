package catalog

import (
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

// readGenAIPrices reads the providers of genai-prices' data.json.
func readGenAIPrices(providers gjson.Result, today string) map[string]Info {
	ours := map[string][]string{
		"anthropic": {"anthropic"}, "openai": {"openai"}, "openrouter": {"openrouter"}, "deepseek": {"deepseek"},
		"google": {"gemini", "vertex_ai"}, "x-ai": {"xai"}, "groq": {"groq"}, "cerebras": {"cerebras"}, "mistral": {"mistral"},
		"moonshotai": {"moonshot"}, "zai": {"zai"}, "together": {"together_ai"}, "aws": {"bedrock"},
	}
	rows := map[string]Info{}
	for _, provider := range providers.Array() {
		prefixes := ours[provider.Get("id").Str]
		for _, entry := range provider.Get("models").Array() {
			for _, id := range exactIDs(prefixes, entry) {
				if price := genAIPrice(entry, today); price != nil {
					rows[id] = Info{Price: price, Window: int(entry.Get("context_window").Int())}
				}
			}
		}
	}
	return rows
}

// exactIDs passes over the source's patterns, which would lend a model's price to its successors.
func exactIDs(providers []string, entry gjson.Result) (ids []string) {
	for _, name := range entry.Get("[id,match.equals,match.or.#.equals]|@flatten").Array() {
		for _, provider := range providers {
			if !strings.HasPrefix(name.Str, "regional.") && (provider != "gemini" || strings.HasPrefix(name.Str, "gem")) {
				ids = append(ids, provider+"/"+name.Str)
			}
		}
	}
	return ids
}

// genAIPrice takes the last price that has begun, which is the peak one where there are two.
func genAIPrice(entry gjson.Result, today string) *Price {
	current, next := entry.Get("prices"), gjson.Result{}
	if current.IsArray() {
		for _, dated := range current.Array() {
			if dated.Get("constraint.start_date").Str <= today {
				current = dated.Get("prices")
			} else if !next.Exists() {
				next = dated
			}
		}
	}
	free := current.IsObject() && len(current.Map()) == 0 && strings.HasSuffix(entry.Get("id").Str, ":free")
	if !free && (!current.Get("input_mtok").Exists() || !current.Get("output_mtok").Exists()) {
		return nil
	}
	price := &Price{Rates: genAIRates(current), Tiers: map[model.Tier]Rates{}}
	if tier := current.Get("input_mtok.tiers.0"); tier.Exists() {
		factors := factorsBetween(price.Rates, tier.Get("price").Num, current.Get("output_mtok.tiers.0.price").Num)
		price.Long = LongPrompt{int(tier.Get("start").Int()), factors}
	}
	if coming := genAIRates(next.Get("prices")); next.Exists() {
		price.Next = Change{next.Get("constraint.start_date").Str, factorsBetween(price.Rates, coming.Input, coming.Output)}
	}
	for _, variant := range entry.Get("price_variants").Array() {
		tier, rates := model.Tier(variant.Get("when.[service_tier,processing].0").Str), genAIRates(variant.Get("prices"))
		_, seen := price.Tiers[tier] // the first that has begun stands
		known := tier == model.Flex || tier == model.Batch || tier == model.Priority
		if known && !seen && rates.Input > 0 && variant.Get("constraint.start_date").Str <= today {
			price.Tiers[tier] = rates
		}
	}
	return price
}

func genAIRates(prices gjson.Result) Rates {
	rate := func(name string) float64 { return max(prices.Get(name).Num, prices.Get(name+".base").Num) }
	return newRates(rate("input_mtok"), rate("cache_write_mtok"), rate("cache_read_mtok"), rate("output_mtok"))
}
