package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"twa/internal/host/disk"
)

// The variables that say which model to ask.
const (
	ModelVariable   = "AGENT_MODEL"
	KeyVariable     = "AGENT_API_KEY"
	BaseURLVariable = "AGENT_BASE_URL"
)

// Load resolves the settings of a run in workspace. On first use it creates the
// user's files. Every error is a fault in a file, a variable or a flag, and
// says which.
func Load(mode Mode, flags Flags, workspace string, getenv func(string) string) (Settings, error) {
	s := defaults(FindFolders(getenv))
	s.workspace = workspace
	// Without these files twa runs on its defaults, so a read-only home is no fault.
	_ = s.Folders.CreateUserFiles()
	s.Warnings = s.Folders.ensureWritable()
	// A container started as another user often inherits HOME=/root.
	if _, err := os.Lstat(s.Folders.Config); errors.Is(err, os.ErrPermission) {
		s.warnf("ignoring %v", disk.Named(s.Folders.Config, err))
		s.Folders.Config = ""
	}

	env, err := s.Folders.readDotenv(getenv)
	if err != nil {
		return Settings{}, err
	}
	s.Getenv, s.ShellEnv = env.get, env.forShell()
	s.warnOfMisnamedVariables(env)

	steps := []func() error{
		func() error { return s.readAgent(mode, flags.AgentConfig) },
		s.readUserConfig,
		s.readPrices,
		func() error { return s.readProject(MCPFileName) },
		func() error { return s.readProject(ProjectFileName) },
		func() error { return s.applyEnvironment(env) },
		func() error { return s.applyFlags(flags) },
	}
	for _, step := range steps {
		key, headers, service := s.APIKey, maps.Clone(s.LLM.ExtraHeaders), s.service()
		if err := step(); err != nil {
			return Settings{}, err
		}
		s.pairKey(key, service, env)
		s.pairHeaders(headers, service, env)
	}
	if flags.APIKey != "" || s.Model == s.KeyFor.Model {
		s.KeyFor = s.service()
	}
	if (s.LLM.InputCostPerToken == nil) != (s.LLM.OutputCostPerToken == nil) {
		s.warnf("llm_params: a price needs both input_cost_per_token and output_cost_per_token; the one given is ignored")
	}
	s.Savings.Brief = s.Savings.Brief && !s.Savings.Tree
	s.collectSecrets(env)
	return s, nil
}

func defaults(folders Folders) Settings {
	return Settings{
		Folders:          folders,
		Getenv:           func(string) string { return "" },
		InstanceTemplate: taskPlaceholder,
		Tools:            []string{"bash", "bash_session", "grep", "smart_reader", "smart_editor", "submit", "think"},
		StepLimit:        30,
		KeepCacheAlive:   true,
		LLM:              LLMParams{Caching: true, NativeToolCalling: true, Recorded: []byte("{}")},
		// A local server may load its model and read the prompt before it sends a byte.
		Timeouts: Timeouts{Connect: 30 * time.Second, FirstByte: 15 * time.Minute, Silence: 5 * time.Minute},
		Savings:  Savings{Brief: true, Outlines: true, Distill: true, Dedupe: true, TolerantEdits: true, Gate: true},

		LanguageServers:    BuiltinLanguageServers(),
		LanguageServerWait: 5 * time.Second,
	}
}

func (s *Settings) warnf(format string, args ...any) {
	s.Warnings = append(s.Warnings, fmt.Sprintf(format, args...))
}

// readOptional applies a YAML file of the config folder, if there is one.
func (s *Settings) readOptional(name string, apply setter) error {
	if s.Folders.Config == "" {
		return nil
	}
	document, err := readYAML(filepath.Join(s.Folders.Config, name))
	if disk.IsAbsent(err) {
		s.warnOfMisnamedFile(filepath.Join(s.Folders.Config, name))
		return nil
	}
	if err != nil {
		return err
	}
	return apply(document)
}

func (s *Settings) applyEnvironment(env dotenv) error {
	for _, variable := range []struct {
		name   string
		target *string
		check  func(string) error
	}{
		{ModelVariable, &s.Model, CheckModel},
		{KeyVariable, &s.APIKey, CheckKey},
		{BaseURLVariable, &s.BaseURL, CheckURL},
	} {
		text := trim(env.get(variable.name))
		if text == "" {
			continue
		}
		if err := variable.check(text); err != nil {
			return fmt.Errorf("%s: %w", env.source(variable.name), err)
		}
		// token-wise-agent let llm_params win, so its users would not expect this.
		if earlier := *variable.target; earlier != "" && earlier != text {
			s.warnf("%s overrides the value in your YAML", env.source(variable.name))
		}
		*variable.target = text
	}
	return nil
}

func (s *Settings) applyFlags(flags Flags) error {
	for _, flag := range []struct {
		name, text string
		target     *string
		check      func(string) error
	}{
		{"--model", flags.Model, &s.Model, CheckModel},
		{"--api-key", flags.APIKey, &s.APIKey, CheckKey},
		{"--base-url", flags.BaseURL, &s.BaseURL, CheckURL},
		{"--effort", flags.Effort, &s.LLM.Effort, oneOf(Efforts())},
		{"--strategy", flags.Strategy, &s.Strategy, oneOf(Strategies())},
		{"--escalate", flags.Escalate, &s.Escalate, CheckModel},
		{"--sandbox", flags.Sandbox, &s.Sandbox.Mode, oneOf(SandboxModes())},
	} {
		text := trim(flag.text)
		if text == "" {
			continue
		}
		if err := flag.check(text); err != nil {
			return fmt.Errorf("%s: %w", flag.name, err)
		}
		*flag.target = text
	}
	if len(flags.Verify) > 0 {
		s.Verify = flags.Verify
	}
	if slices.ContainsFunc(flags.Verify, func(command string) bool { return trim(command) == "" }) {
		return errors.New("--verify: the command is empty")
	}
	if flags.CheapFirst && flags.Escalate != "" {
		return errors.New("--cheap-first hands the task to --model: leave out --escalate")
	} else if flags.CheapFirst {
		s.CheapFirst, s.Escalate = true, ""
	}
	s.CheapSummaries = s.CheapSummaries || flags.CheapSummaries || flags.CheapFirst
	s.HalfPrice = flags.HalfPrice != nil && *flags.HalfPrice
	s.RequireVerified = s.RequireVerified || flags.RequireVerified
	if flags.TestBudget != nil {
		s.TestBudget = *flags.TestBudget
	}
	s.Sandbox.NoNetwork = s.Sandbox.NoNetwork || flags.NoNetwork
	for _, path := range flags.AllowRead {
		s.Sandbox.AllowRead = append(s.Sandbox.AllowRead, s.Folders.resolve(".", path))
	}
	for _, path := range flags.AllowWrite {
		s.Sandbox.AllowWrite = append(s.Sandbox.AllowWrite, s.Folders.resolve(".", path))
	}
	return cmp.Or(s.applyPlanFlag(flags), s.applyLimitFlags(flags), s.Savings.turn(flags.With, true), s.Savings.turn(flags.Without, false))
}

func (s *Settings) applyPlanFlag(flags Flags) error {
	if flags.Plan == "" {
		return nil
	}
	if flags.Strategy != "" && s.Strategy != "team" {
		return fmt.Errorf("--plan is for --strategy team, not %s", s.Strategy)
	}
	s.Strategy, s.Plan = "team", s.Folders.resolve(".", flags.Plan)
	return nil
}

func (s *Settings) applyLimitFlags(flags Flags) error {
	if flags.MaxSteps < 0 {
		return errors.New("--max-steps: must not be negative")
	}
	s.giveStepLimit(flags.MaxSteps)
	if flags.MaxCost != nil {
		if !isAmount(*flags.MaxCost) {
			return errors.New("--max-cost: must be an amount in dollars, 0 or more")
		}
		s.CostLimit = *flags.MaxCost
	}
	if flags.Timeout != nil {
		if *flags.Timeout < 0 {
			return errors.New("--timeout: must not be negative")
		}
		s.TimeLimit, s.TimeLimitGiven = *flags.Timeout, true
	}
	return nil
}

func (s *Settings) giveStepLimit(steps int) {
	if steps > 0 {
		s.StepLimit, s.StepLimitGiven = steps, true
	}
}
