package config

import (
	"net/url"
	"os"
	"slices"
	"strings"

	"twa/internal/text/secret"
)

// KeyVariables lists the variables that hold the keys of model providers.
// Commands must not inherit them.
func KeyVariables() []string {
	return []string{
		KeyVariable, "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CEREBRAS_API_KEY", "DEEPSEEK_API_KEY",
		"GEMINI_API_KEY", "GOOGLE_API_KEY", "GROQ_API_KEY", "HOSTED_VLLM_API_KEY", "LITELLM_PROXY_API_KEY",
		"LM_STUDIO_API_KEY", "MISTRAL_API_KEY", "OLLAMA_API_KEY", "OPENAI_API_KEY", "OPENROUTER_API_KEY",
		"TOGETHER_API_KEY", "XAI_API_KEY", "MOONSHOT_API_KEY", "ZAI_API_KEY",
		"AZURE_API_KEY", "AZURE_OPENAI_API_KEY", "AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN", "AWS_BEARER_TOKEN_BEDROCK",
		"CLOUDSDK_AUTH_ACCESS_TOKEN", "VERTEXAI_CREDENTIALS",
	}
}

func urlPassword(text string) string {
	address, err := url.Parse(text)
	if err != nil {
		return ""
	}
	password, _ := address.User.Password()
	return password
}

// noteSecrets remembers what is secret about a named value.
func (s *Settings) noteSecrets(name, value string) {
	if secret.IsName(name) {
		for _, scheme := range []string{"Bearer ", "Basic "} {
			value = strings.TrimPrefix(value, scheme)
		}
		s.Secrets = append(s.Secrets, trim(value))
	}
	s.Secrets = append(s.Secrets, urlPassword(value))
}

// collectSecrets includes keys that were overridden: they are no less secret.
func (s *Settings) collectSecrets(env dotenv) {
	s.noteSecrets(KeyVariable, s.APIKey)
	s.noteSecrets(BaseURLVariable, s.BaseURL)
	for _, name := range KeyVariables() {
		s.noteSecrets(name, env.getenv(name))
	}
	for _, entry := range os.Environ() {
		name, _, _ := strings.Cut(entry, "=")
		if value := env.getenv(name); secret.IsVariable(name, value) && secret.IsDistinctive(value) {
			s.noteSecrets(name, value)
		} else if password := urlPassword(value); secret.IsDistinctive(password) {
			s.Secrets = append(s.Secrets, password)
		}
	}
	for name, variable := range env.variables {
		s.noteSecrets(name, variable.value)
		s.noteSecrets(name, env.getenv(name))
	}
	s.Secrets = slices.DeleteFunc(s.Secrets, func(value string) bool { return value == "" })
	slices.Sort(s.Secrets)
	s.Secrets = slices.Compact(s.Secrets)
}
