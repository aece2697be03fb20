package cli

import (
	"errors"
	"math"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"twa/internal/cli/help"
	"twa/internal/config"
)

const (
	methodHeading = "Method"
	taskFileUsage = "read the task from `FILE`; - is standard input"
)

func addWorkingDir(set *pflag.FlagSet, dir *string) {
	set.StringVar(dir, "working-dir", ".", "the workspace `DIR`")
}

// addModelFlags declares the flags that choose the model.
func addModelFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, "Model", func(set *pflag.FlagSet) {
		set.StringVar(&f.Model, "model", "", "model `ID`, such as anthropic/claude-sonnet-5-6, ollama/NAME or local/FILE.gguf")
		set.StringVar(&f.BaseURL, "base-url", "", "`URL` of the model's server")
		set.StringVar(&f.APIKey, "api-key", "", "`KEY` for that server; safer in AGENT_API_KEY")
		set.StringVar(&f.Effort, "effort", "", "`LEVEL` of reasoning, such as low, medium or high")
	})
}

// addAgentFlags declares the flags that choose the agent and its limits.
func addAgentFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, methodHeading, func(set *pflag.FlagSet) {
		set.StringVar(&f.AgentConfig, "agent-config", "", "the agent's YAML `FILE`, or baseline for a plain shell-only agent")
	})
	addLimitFlags(set, f)
	addSandboxFlags(set, f)
	addSavingFlags(set, f)
}

func addLimitFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, "Limits of one task", func(set *pflag.FlagSet) {
		set.IntVar(&f.MaxSteps, "max-steps", 0, "stop after `N` replies of the model (default: the agent's step_limit, or the strategy's)")
		set.Var(optional[float64]{&f.MaxCost, parseDollars}, "max-cost", "stop before the bill passes `USD`")
		set.Var(optional[time.Duration]{&f.Timeout, config.ParseDuration}, "timeout", "stop after this `TIME`: seconds, or like 10m")
	})
}

// addStrategyFlags declares the flags that choose how a one-shot run goes about its task.
func addStrategyFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, methodHeading, func(set *pflag.FlagSet) {
		set.StringVar(&f.Strategy, "strategy", "", "`NAME` of the method: "+strings.Join(config.Strategies(), ", ")+" (default: loop)")
		set.StringVar(&f.Plan, "plan", "", "run the team strategy on the roles in a YAML `FILE`")
		set.StringVar(&f.Escalate, "escalate", "", "hand the task to `MODEL` if the first model's work fails verification")
		set.BoolVar(&f.CheapFirst, "cheap-first", false, "try the provider's cheap model first, and --model unless that passes")
		addSwitch(set, "half-price", "pay half, and wait: the provider's flex tier, or Message Batches at Anthropic",
			func(on bool) { f.HalfPrice = &on })
	})
}

// addVerifyFlags declares the flags that say when work counts as done.
func addVerifyFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, "Checks", func(set *pflag.FlagSet) {
		set.StringArrayVar(&f.Verify, "verify", nil, "`CMD` that must pass before the run counts as done (repeatable)")
		set.BoolVar(&f.RequireVerified, "require-verified", false, "exit 4 unless the verdict is passed")
		set.Var(optional[time.Duration]{&f.TestBudget, config.ParseDuration}, "test-budget", "start no more tests after this `TIME` (default: 1m)")
	})
}

func addSandboxFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, "Sandbox", func(set *pflag.FlagSet) {
		set.StringVar(&f.Sandbox, "sandbox", "", "`MODE` for commands: "+strings.Join(config.SandboxModes(), ", "))
		set.StringArrayVar(&f.AllowRead, "allow-read", nil, "let commands read hidden keys at `PATH`, such as ~/.aws (repeatable)")
		set.StringArrayVar(&f.AllowWrite, "allow-write", nil, "let commands write to `DIR` too (repeatable)")
		set.BoolVar(&f.NoNetwork, "no-network", false, "cut commands off from the network")
	})
}

// addSavingFlags declares a switch for each saving, so that its worth can be measured.
func addSavingFlags(set *pflag.FlagSet, f *config.Flags) {
	help.Group(set, "Turning a saving off", func(set *pflag.FlagSet) { addSavingSwitches(set, f) })
}

func addSavingSwitches(set *pflag.FlagSet, f *config.Flags) {
	for _, s := range []struct {
		flag, saving, usage string
		list                *[]string
	}{
		{"no-brief", "brief", "do not open with the code that the task points at", &f.Without},
		{"no-outlines", "outlines", "show a long file's start, not its outline", &f.Without},
		{"no-distill", "distill", "cut command output by position, not by content", &f.Without},
		{"no-dedupe", "dedupe", "resend text that the model already has", &f.Without},
		{"no-tolerant-edits", "tolerant_edits", "require edits to match exactly", &f.Without},
		{"no-verify", "gate", "do not detect and run the project's checks", &f.Without},
		{"tree", "tree", "open with a directory tree in place of the brief", &f.With},
	} {
		addSwitch(set, s.flag, s.usage, func(on bool) {
			if on {
				*s.list = append(*s.list, s.saving)
			}
		})
	}
}

// addSwitch declares a flag with no value that acts as it is read, so that the last of a pair wins.
func addSwitch(set *pflag.FlagSet, name, usage string, act func(on bool)) {
	set.VarPF(switchValue(act), name, "", usage).NoOptDefVal = "true"
}

type switchValue func(on bool)

func (s switchValue) Set(text string) error {
	on, err := strconv.ParseBool(text)
	s(on)
	return err
}
func (switchValue) String() string   { return "false" }
func (switchValue) Type() string     { return "bool" }
func (switchValue) IsBoolFlag() bool { return true }

// optional is a flag for which "not given" differs from zero.
type optional[T any] struct {
	target **T
	parse  func(string) (T, error)
}

func (o optional[T]) Set(text string) error {
	value, err := o.parse(text)
	*o.target = &value
	return err
}
func (optional[T]) String() string { return "" }
func (optional[T]) Type() string   { return "" }

func parseDollars(text string) (float64, error) {
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || !(usd >= 0) || math.IsInf(usd, 0) {
		return 0, errors.New("want dollars, such as 0.50")
	}
	return usd, nil
}

func loadSettings(mode config.Mode, flags config.Flags, workingDir string) (config.Settings, error) {
	settings, err := config.Load(mode, flags, workingDir, os.Getenv)
	return settings, usageError(err)
}
