package config

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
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
		"plan":             parsed(&s.Plan, func(path string) (string, error) { return s.Folders.resolve(dir, path), nil }),
		"llm_params":       func(n node) error { return s.applyLLMParams(n, s.llmFields().strict) },
		"verify":           texts(&s.Verify, nonEmpty),
		"require_verified": parsed(&s.RequireVerified, boolean),
		"request_timeouts": fields{
			"connect":    parsed(&s.Timeouts.Connect, ParseDuration),
			"first_byte": parsed(&s.Timeouts.FirstByte, ParseDuration),
			"silence":    parsed(&s.Timeouts.Silence, ParseDuration),
		}.strict,
		"sandbox":    func(n node) error { return s.applySandbox(n, dir) },
		"mcpServers": eachEntry(func(n node) error { return s.applyMCPServer(n, dir) }),

		"embeddings":           s.applyEmbeddings,
		"language_servers":     s.applyLanguageServers,
		"language_server_wait": parsed(&s.LanguageServerWait, ParseDuration),
	})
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
	var paths []string
	err := fields{
		"mode":        mode,
		"allow_write": texts(&paths, nonEmpty),
		"no_network":  parsed(&s.Sandbox.NoNetwork, boolean),
	}.strict(n)
	for _, path := range paths {
		s.Sandbox.AllowWrite = append(s.Sandbox.AllowWrite, s.Folders.resolve(dir, path))
	}
	return err
}

// applyMCPServer replaces a server of the same name from an earlier file.
func (s *Settings) applyMCPServer(n node, dir string) error {
	server := MCPServer{Name: n.key}
	transport, disabled := "", false
	err := fields{
		"command":  parsed(&server.Command, s.expanded),
		"args":     texts(&server.Args, s.expanded),
		"env":      s.namedTexts(&server.Env),
		"cwd":      parsed(&server.Dir, s.expanded),
		"url":      parsed(&server.URL, s.expanded),
		"headers":  s.namedTexts(&server.Headers),
		"type":     parsed(&transport, checked(oneOf([]string{"stdio", "http", "streamable-http", "sse"}))),
		"disabled": parsed(&disabled, boolean),
	}.strict(n)
	if err != nil {
		return err
	}
	s.MCPServers = slices.DeleteFunc(s.MCPServers, func(earlier MCPServer) bool { return earlier.Name == n.key })
	switch {
	case disabled:
		return nil
	case (server.Command == "") == (server.URL == ""):
		return n.errorf(`a server needs either "command" or "url"`)
	case transport != "" && (transport == "stdio") != (server.Command != ""):
		return n.errorf(`type "stdio" goes with "command", and the other types with "url"`)
	case server.URL != "" && CheckURL(server.URL) != nil:
		return n.errorf("url %w", CheckURL(server.URL))
	}
	server.SSE = transport == "sse"
	if server.Dir != "" {
		server.Dir = s.Folders.resolve(dir, server.Dir)
	}
	s.MCPServers = append(s.MCPServers, server)
	slices.SortFunc(s.MCPServers, func(a, b MCPServer) int { return strings.Compare(a.Name, b.Name) })
	return nil
}

func (s *Settings) readPrices() error {
	return s.readOptional("pricing.yaml", eachEntry(func(n node) error {
		var price Price
		var input, output *float64
		err := fields{
			"input":       optional(&input, amount),
			"output":      optional(&output, amount),
			"cache_write": optional(&price.CacheWrite, amount),
			"cache_read":  optional(&price.CacheRead, amount),
		}.strict(n)
		if err != nil {
			return err
		}
		if input == nil || output == nil {
			return n.errorf(`a price needs both "input" and "output", in dollars per million tokens`)
		}
		price.Input, price.Output = *input, *output
		if s.Prices == nil {
			s.Prices = map[string]Price{}
		}
		s.Prices[n.key] = price
		return nil
	}))
}

func (v *Savings) switches() map[string]*bool {
	return map[string]*bool{
		"brief":          &v.Brief,
		"outlines":       &v.Outlines,
		"distill":        &v.Distill,
		"dedupe":         &v.Dedupe,
		"tolerant_edits": &v.TolerantEdits,
		"gate":           &v.Gate,
		"tree":           &v.Tree,
	}
}

// SavingNames lists the switches as files and flags spell them.
func SavingNames() []string { return new(Savings).fields().names() }

func (v *Savings) fields() fields {
	f := fields{}
	for name, target := range v.switches() {
		f[name] = parsed(target, boolean)
	}
	return f
}

func (v *Savings) turn(names []string, on bool) error {
	for _, name := range names {
		target, ok := v.switches()[strings.ReplaceAll(trim(name), "-", "_")]
		if !ok {
			return fmt.Errorf("unknown saving %q; %s", name, suggest(name, SavingNames()))
		}
		*target = on
	}
	return nil
}
