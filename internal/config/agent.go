package config

import (
	"embed"
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/text/secret"
)

const (
	baselineName    = "baseline"
	defaultPrompt   = "system_prompt.j2"
	taskPlaceholder = "{{task}}"

	// chatTemperature is in the chat's agent file, as twa first writes it.
	chatTemperature = 0.5
)

//go:embed builtin
var builtin embed.FS

// builtinText returns "" for a name that is not built in.
func builtinText(name string) string {
	data, _ := builtin.ReadFile("builtin/" + name)
	return string(data)
}

// Instance puts the task into the instance template, which is not Jinja.
func (s Settings) Instance(task string) string {
	return strings.ReplaceAll(s.InstanceTemplate, taskPlaceholder, task)
}

// readAgent applies the one agent YAML of this run. Such files are not layered.
func (s *Settings) readAgent(mode Mode, named string) error {
	switch {
	case named == baselineName:
		return s.readBuiltinAgent("baseline.yaml")
	case named == "" && mode == OneShot:
		return s.readBuiltinAgent("agent_config.yaml")
	case named == "" && s.Folders.Config == "":
		return s.readBuiltinAgent(userAgentName)
	}
	path := s.Folders.UserAgentFile()
	if named != "" {
		path = s.Folders.resolve(".", named)
	}
	document, err := readYAML(path)
	if named == "" && disk.IsAbsent(err) {
		return s.readBuiltinAgent(userAgentName)
	}
	if err != nil {
		return err
	}
	err = s.applyAgent(document, filepath.Dir(path))
	if t := s.LLM.Temperature; named == "" && t != nil && *t == chatTemperature { // twa wrote that, not the user
		s.LLM.Temperature, s.LLM.DefaultTemperature = nil, t
	}
	return err
}

func (s *Settings) readBuiltinAgent(name string) error {
	document, err := parseYAML("built-in "+name, builtinText(name))
	if err != nil {
		return err
	}
	err = s.applyAgent(document, "")
	s.StepLimitGiven = false
	s.LLM.Temperature, s.LLM.DefaultTemperature = nil, s.LLM.Temperature
	return err
}

// applyAgent takes custom prompts from dir, unless that is empty.
func (s *Settings) applyAgent(document node, dir string) error {
	s.AgentFile = document.file
	s.System = Template{Text: builtinText(defaultPrompt)}
	agent := fields{
		"system_template":   parsed(&s.System, func(name string) (Template, error) { return s.findTemplate(dir, name) }),
		"instance_template": parsed(&s.InstanceTemplate, instanceTemplate),
		"tools":             texts(&s.Tools, nonEmpty),
	}
	maps.Copy(agent, s.sharedFields())
	top := fields{"agent": s.lenient(agent), "savings": s.Savings.fields().strict}
	err := top.apply(document, func(stray node) error {
		if agent[stray.key] != nil {
			s.warnf("%v", stray.errorf(`ignored: it belongs under "agent:", indented`))
			return nil
		}
		return s.warnIfMisspelt(top)(stray)
	})
	s.System.tools = s.Tools
	return err
}

// sharedFields may be set in the agent YAML, config.yaml and .twa.yaml alike.
func (s *Settings) sharedFields() fields {
	return fields{
		"step_limit": func(n node) error {
			var steps int
			err := parsed(&steps, count)(n)
			s.giveStepLimit(steps)
			return err
		},
		"cost_limit": parsed(&s.CostLimit, amount),
		"timeout": func(n node) error {
			s.TimeLimitGiven = true
			return parsed(&s.TimeLimit, ParseDuration)(n)
		},
		"llm_params": func(n node) error { return s.applyLLMParams(n, s.lenient(s.llmFields())) },
		"savings":    s.Savings.fields().strict,
	}
}

// lenient ignores unknown keys, since files written for token-wise-agent have many.
func (s *Settings) lenient(known fields) setter {
	return func(n node) error { return known.apply(n, s.warnIfMisspelt(known)) }
}

// otherNames are what flags, job files and other programs call a key.
var otherNames = map[string]string{"max_tokens": "max_output_tokens", "max_steps": "step_limit", "max_cost": "cost_limit",
	"effort": "reasoning_effort"}

func (s *Settings) warnIfMisspelt(known fields) setter {
	return func(n node) error {
		meant := nearest(n.key, known.names())
		if key := otherNames[strings.ReplaceAll(n.key, "-", "_")]; known[key] != nil {
			meant = key
		}
		if meant != "" {
			s.warnf("%v", n.errorf("unknown key, ignored; did you mean %q?", meant))
		}
		return nil
	}
}

func instanceTemplate(text string) (string, error) {
	if !strings.Contains(text, taskPlaceholder) {
		return "", fmt.Errorf("has no %s (written without spaces), so the model would never see the task", taskPlaceholder)
	}
	return text, nil
}

func (s *Settings) llmFields() fields {
	p := &s.LLM
	return fields{
		"model":    parsed(&s.Model, checked(CheckModel)),
		"api_key":  parsed(&s.APIKey, checked(CheckKey)),
		"base_url": parsed(&s.BaseURL, checked(CheckURL)),

		"temperature":       optional(&p.Temperature, amount),
		"top_p":             optional(&p.TopP, amount),
		"top_k":             optional(&p.TopK, integer),
		"seed":              optional(&p.Seed, integer),
		"max_output_tokens": parsed(&p.MaxOutputTokens, count),
		"max_input_tokens":  parsed(&p.MaxInputTokens, count),
		"reasoning_effort":  parsed(&p.Effort, checked(oneOf(Efforts()))),

		"timeout": func(n node) error {
			err := parsed(&s.Timeouts.FirstByte, ParseDuration)(n)
			s.Timeouts.Silence = s.Timeouts.FirstByte
			return err
		},
		"num_retries":    optional(&p.Retries, count),
		"retry_min_wait": parsed(&p.RetryMinWait, ParseDuration),
		"retry_max_wait": parsed(&p.RetryMaxWait, ParseDuration),
		"extra_headers":  s.namedTexts(&p.ExtraHeaders),
		"litellm_extra_body": func(n node) error {
			p.ExtraBody, _ = n.plain().(map[string]any)
			return noRepeats(n)
		},

		"caching_prompt":        parsed(&p.Caching, boolean),
		"native_tool_calling":   parsed(&p.NativeToolCalling, boolean),
		"input_cost_per_token":  optional(&p.InputCostPerToken, amount),
		"output_cost_per_token": optional(&p.OutputCostPerToken, amount),
	}
}

// applyLLMParams also adds the parameters to those recorded from earlier files.
func (s *Settings) applyLLMParams(n node, apply setter) error {
	if err := apply(n); err != nil {
		return err
	}
	recorded := map[string]any{}
	if err := json.Unmarshal(s.LLM.Recorded, &recorded); err != nil {
		return err
	}
	for _, child := range s.withoutSecrets(n).children {
		// A header of any name may be a credential.
		if child.key != "extra_headers" {
			recorded[child.key] = child.plain()
		}
	}
	var err error
	s.LLM.Recorded, err = json.Marshal(recorded)
	return err
}

// withoutSecrets drops the secrets from a node, at any depth, and notes them.
func (s *Settings) withoutSecrets(n node) node {
	var kept []node
	for _, child := range n.children {
		child = s.withoutSecrets(child)
		s.noteSecrets(child.key, child.text)
		if !secret.IsName(child.key) && urlPassword(child.text) == "" {
			kept = append(kept, child)
		}
	}
	n.children = kept
	return n
}
