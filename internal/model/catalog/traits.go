package catalog

import (
	"cmp"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/model"
)

// Traits say how to address a model. Unlike prices they go by family, because a
// new model behaves like the last one, and a wrong guess costs one refused request.
type Traits struct {
	Claude          bool // caches only at markers
	ThinkingBudget  bool // a Claude from before adaptive thinking
	OpenAIReasoning bool // has encrypted reasoning, and refuses max_tokens
	CacheKey        bool // takes prompt_cache_key
	FixedSampling   bool // refuses temperature, top_p and top_k
	OwnTemperature  bool // loops or reasons worse below the temperature that its makers chose
	Mistral         bool // wants call ids of nine characters, and a reply after results
}

// TraitsOf goes by the name alone.
func TraitsOf(name string) Traits {
	name = strings.ReplaceAll(strings.ToLower(name[strings.LastIndex(name, "/")+1:]), ".", "-")
	if _, own, atBedrock := strings.Cut(name, "openai-"); atBedrock {
		name = own
	}
	has := func(parts ...string) bool { return lists.AnyIn(name, parts) }
	starts := func(prefixes ...string) bool {
		return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(name+"-", prefix) })
	}
	switch {
	case has("claude"):
		budget := has("claude-3", "-4@", "-4-0", "-4-1", "-4-5", "-4-2025") || strings.HasSuffix(name, "-4")
		return Traits{Claude: true, ThinkingBudget: budget, FixedSampling: !budget && !has("-4-6")}
	case starts("gpt-oss"), starts("gemini-") && !starts("gemini-1-", "gemini-2-"),
		has("qwq", "deepseek-r1", "-thinking", "minimax-m", "kimi"), has("qwen3", "qwen-3") && !has("coder", "instruct"):
		return Traits{OwnTemperature: true}
	case starts("gpt-3", "gpt-4", "chatgpt-"):
		return Traits{CacheKey: true}
	case starts("gpt-", "o1-", "o3-", "o4-", "codex-"):
		return Traits{CacheKey: true, OpenAIReasoning: true, FixedSampling: true}
	}
	return Traits{Mistral: has("mistral", "mixtral", "ministral", "codestral", "devstral", "magistral")}
}

// Accepted returns params without those that the model is known to refuse.
func (t Traits) Accepted(params model.Params) model.Params {
	if !t.OwnTemperature {
		params.Temperature = cmp.Or(params.Temperature, params.DefaultTemperature)
	}
	thinking := t.Claude && params.Effort != "" && params.Effort != "none"
	if t.FixedSampling || thinking {
		params.Temperature, params.TopP, params.TopK = nil, nil, nil
	}
	if t.Claude && params.Temperature != nil {
		params.TopP = nil // it takes one or the other
	}
	return params
}
