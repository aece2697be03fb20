package config

import (
	"maps"
	"path/filepath"
)

// UserConfigName is the file in the config folder that applies to every run.
const UserConfigName = "config.yaml"

func (s *Settings) readUserConfig() error { return s.readOptional(UserConfigName, s.applyOptions) }

// applyOptions applies config.yaml or .twa.yaml, which have the same keys.
func (s *Settings) applyOptions(document node) error {
	dir := filepath.Dir(document.file)
	options := s.sharedFields()
	maps.Copy(options, fields{
		"model":            parsed(&s.Model, checked(CheckModel)),
		"base_url":         parsed(&s.BaseURL, checked(CheckURL)),
		"effort":           parsed(&s.LLM.Effort, checked(oneOf(Efforts()))),
		"strategy":         parsed(&s.Strategy, checked(oneOf(Strategies()))),
		"escalate":         parsed(&s.Escalate, checked(CheckModel)),
		"cheap_summaries":  parsed(&s.CheapSummaries, boolean),
		"keep_cache_alive": parsed(&s.KeepCacheAlive, boolean),
		"plan":             parsed(&s.Plan, func(path string) (string, error) { return s.Folders.resolve(dir, path), nil }),
		"llm_params":       func(n node) error { return s.applyLLMParams(n, s.llmFields().strict) },
		"verify":           texts(&s.Verify, nonEmpty),
		"require_verified": parsed(&s.RequireVerified, boolean),
		"test_budget":      parsed(&s.TestBudget, ParseDuration),
		"request_timeouts": fields{
			"connect":    parsed(&s.Timeouts.Connect, ParseDuration),
			"first_byte": parsed(&s.Timeouts.FirstByte, ParseDuration),
			"silence":    parsed(&s.Timeouts.Silence, ParseDuration),
		}.strict,
		"sandbox": func(n node) error { return s.applySandbox(n, dir) },

		"embeddings":           s.applyEmbeddings,
		"language_servers":     s.applyLanguageServers,
		"language_server_wait": parsed(&s.LanguageServerWait, ParseDuration),
	})
	maps.Copy(options, s.mcpFields(dir))
	return options.strict(document)
}

func (s *Settings) applySandbox(n node, dir string) error {
	mode := parsed(&s.Sandbox.Mode, func(text string) (string, error) {
		if on, err := boolean(text); err == nil {
			return map[bool]string{true: "on", false: "off"}[on], nil
		}
		return text, oneOf(SandboxModes())(text)
	})
	if n.kind == scalar {
		return mode(n)
	}
	var paths, readable []string
	err := fields{
		"mode":        mode,
		"allow_write": texts(&paths, nonEmpty),
		"allow_read":  texts(&readable, nonEmpty),
		"no_network":  parsed(&s.Sandbox.NoNetwork, boolean),
	}.strict(n)
	for _, path := range paths {
		s.Sandbox.AllowWrite = append(s.Sandbox.AllowWrite, s.Folders.resolve(dir, path))
	}
	for _, path := range readable {
		s.Sandbox.AllowRead = append(s.Sandbox.AllowRead, s.Folders.resolve(dir, path))
	}
	return err
}
