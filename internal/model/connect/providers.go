package connect

import (
	"net/url"
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/model/transport"
)

type protocol int

const (
	viaCompletions protocol = iota
	viaAnthropic
	viaResponses
)

// provider is what the first segment of a model id stands for. All that is
// particular to one is here; what goes by a model's family is in catalog.Traits.
type provider struct {
	name     string
	protocol protocol
	dialect  transport.Dialect

	keyVariables   []string
	keyPrefix      string   // with which its keys, and no other's, start
	keyHeader      string   // if empty, the key is a bearer token
	tokenVariables []string // hold a bearer token, to be used in place of a key
	baseVariables  []string
	base           string   // empty if the user has to give one, or a region
	domains        []string // under which its other hosts lie

	halfPrice model.Tier // the tier in which it sells at half price, if any

	defaultModel string
	cheapModel   string
	bareNames    []string // prefixes of names that need no provider in front
	keyless      bool     // a key is optional
	free         bool     // it runs on the user's own machine
}

// The order decides between several keys when no model is named.
var providers = []provider{
	{
		name: "anthropic", protocol: viaAnthropic, base: "https://api.anthropic.com",
		keyVariables: []string{"ANTHROPIC_API_KEY"}, keyPrefix: "sk-ant-", keyHeader: "X-Api-Key",
		tokenVariables: []string{"ANTHROPIC_AUTH_TOKEN"},
		baseVariables:  []string{"ANTHROPIC_API_BASE", "ANTHROPIC_BASE_URL"},
		defaultModel:   "claude-sonnet-5-6", cheapModel: "claude-haiku-5-5", bareNames: []string{"claude-"},
		halfPrice: model.Batch,
	},
	{
		name: "openai", protocol: viaResponses, base: "https://api.openai.com/v1", domains: []string{".api.openai.com"},
		keyVariables: []string{"OPENAI_API_KEY"}, keyPrefix: "sk-proj-",
		baseVariables: []string{"OPENAI_BASE_URL", "OPENAI_API_BASE"},
		defaultModel:  "gpt-6.2-sol", cheapModel: "gpt-6-luna", bareNames: []string{"gpt-", "chatgpt-", "o1", "o3", "o4"},
		halfPrice: model.Flex,
	},
	{
		name: "openrouter", base: "https://openrouter.ai/api/v1",
		keyVariables: []string{"OPENROUTER_API_KEY"}, keyPrefix: "sk-or-", baseVariables: []string{"OPENROUTER_API_BASE"},
		defaultModel: "anthropic/claude-sonnet-5.6", cheapModel: "anthropic/claude-haiku-5.5",
		dialect: transport.Dialect{CacheHeader: "X-Session-Id"},
	},
	{
		name: "deepseek", base: "https://api.deepseek.com/v1",
		keyVariables: []string{"DEEPSEEK_API_KEY"}, baseVariables: []string{"DEEPSEEK_API_BASE"},
		defaultModel: "deepseek-v4-pro", cheapModel: "deepseek-flash", bareNames: []string{"deepseek-"},
		dialect: transport.Dialect{Require: []string{transport.ReasoningContent}},
	},
	{
		name: "gemini", base: "https://generativelanguage.googleapis.com/v1beta/openai",
		keyVariables: []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}, keyPrefix: "AIza", baseVariables: []string{"GEMINI_API_BASE"},
		defaultModel: "gemini-helium", cheapModel: "gemini-3.5-flash-lite", bareNames: []string{"gemini-"},
		halfPrice: model.Flex,
		dialect:   transport.Dialect{Require: []string{transport.ThoughtSignature}},
	},
	{
		name: "xai", base: "https://api.x.ai/v1",
		keyVariables: []string{"XAI_API_KEY"}, keyPrefix: "xai-", baseVariables: []string{"XAI_API_BASE"},
		defaultModel: "grok-4.7", bareNames: []string{"grok-"},
		dialect: transport.Dialect{CacheHeader: "X-Grok-Conv-Id"},
	},
	{
		name: "groq", base: "https://api.groq.com/openai/v1",
		keyVariables: []string{"GROQ_API_KEY"}, keyPrefix: "gsk_", baseVariables: []string{"GROQ_API_BASE"},
		defaultModel: "openai/gpt-oss-120b", cheapModel: "openai/gpt-oss-20b",
	},
	{
		name: "cerebras", base: "https://api.cerebras.ai/v1",
		keyVariables: []string{"CEREBRAS_API_KEY"}, keyPrefix: "csk-", baseVariables: []string{"CEREBRAS_API_BASE"},
		defaultModel: "gpt-oss-120b",
	},
	{
		name: "mistral", base: "https://api.mistral.ai/v1",
		keyVariables: []string{"MISTRAL_API_KEY"}, baseVariables: []string{"MISTRAL_API_BASE"},
		defaultModel: "mistral-large-latest", cheapModel: "mistral-small-latest",
		dialect: transport.Dialect{CacheKey: true},
	},
	{
		name: "moonshot", base: "https://api.moonshot.ai/v1",
		keyVariables: []string{"MOONSHOT_API_KEY"}, baseVariables: []string{"MOONSHOT_API_BASE"},
		defaultModel: "kimi-k3.1-pro",
		dialect:      transport.Dialect{CacheKey: true, Require: []string{transport.ReasoningContent}},
	},
	{
		name: "zai", base: "https://api.z.ai/api/paas/v4",
		keyVariables: []string{"ZAI_API_KEY"}, baseVariables: []string{"ZAI_API_BASE"},
		defaultModel: "glm-5.4", cheapModel: "glm-5.3-flash",
	},
	{
		name: "together_ai", base: "https://api.together.xyz/v1",
		keyVariables: []string{"TOGETHER_API_KEY"}, baseVariables: []string{"TOGETHER_AI_API_BASE"},
	},
	{
		name: azure, keyless: true, keyHeader: "Api-Key", halfPrice: model.Flex,
		keyVariables: []string{"AZURE_API_KEY", "AZURE_OPENAI_API_KEY"}, tokenVariables: []string{"AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN"},
		baseVariables: []string{"AZURE_API_BASE", "AZURE_OPENAI_ENDPOINT"},
		domains:       []string{".openai.azure.com", ".cognitiveservices.azure.com", ".services.ai.azure.com", ".openai.azure.us"},
	},
	{
		name: bedrock, keyless: true, keyVariables: []string{"AWS_BEARER_TOKEN_BEDROCK"},
		baseVariables: []string{"AWS_BEDROCK_RUNTIME_ENDPOINT", "AWS_ENDPOINT_URL_BEDROCK_RUNTIME"},
	},
	{
		name: vertex, keyless: true, keyVariables: []string{"CLOUDSDK_AUTH_ACCESS_TOKEN"}, baseVariables: []string{"VERTEXAI_API_BASE"},
	},
	{
		name: "ollama", base: "http://localhost:11434", keyless: true, free: true,
		keyVariables: []string{"OLLAMA_API_KEY"}, baseVariables: []string{"OLLAMA_API_BASE"},
	},
	{
		name: "lm_studio", base: "http://localhost:1234", keyless: true, free: true,
		keyVariables: []string{"LM_STUDIO_API_KEY"}, baseVariables: []string{"LM_STUDIO_API_BASE"},
	},
	{
		name: "hosted_vllm", keyless: true,
		keyVariables: []string{"HOSTED_VLLM_API_KEY"}, baseVariables: []string{"HOSTED_VLLM_API_BASE"},
	},
	{
		name: "litellm_proxy", keyless: true,
		keyVariables: []string{"LITELLM_PROXY_API_KEY"}, baseVariables: []string{"LITELLM_PROXY_API_BASE"},
	},
	{name: localProvider, keyless: true, free: true},
}

// These providers need more than a row.
const (
	localProvider = "local"
	azure         = "azure"
	bedrock       = "bedrock"
	vertex        = "vertex_ai"
)

// runs reports whether an address is one of the provider's own.
func (p provider) runs(address *url.URL) bool {
	under := func(domain string) bool { return strings.HasSuffix(strings.ToLower(address.Host), domain) }
	return sameServer(address, p.base) || address.Scheme == "https" && slices.ContainsFunc(p.domains, under)
}

func findProvider(match func(provider) bool) (provider, bool) {
	if i := slices.IndexFunc(providers, match); i >= 0 {
		return providers[i], true
	}
	return provider{}, false
}

func providerNamed(name string) (provider, bool) {
	if name == "ollama_chat" {
		name = "ollama"
	}
	return findProvider(func(p provider) bool { return p.name == name })
}

func providerOfBareName(name string) (provider, bool) {
	return findProvider(func(p provider) bool {
		return slices.ContainsFunc(p.bareNames, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
	})
}

// providerAt returns the hosted provider whose server an address names.
func providerAt(address *url.URL) (provider, bool) {
	return findProvider(func(p provider) bool { return !p.free && sameServer(address, p.base) })
}

func issuerOf(key string) (provider, bool) {
	return findProvider(func(p provider) bool { return p.keyPrefix != "" && strings.HasPrefix(key, p.keyPrefix) })
}
