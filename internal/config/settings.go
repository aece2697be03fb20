// Package config turns the user's files, environment and flags into one plain
// Settings value. Later sources beat earlier ones: built-in defaults, the agent
// YAML, config.yaml, a trusted .twa.yaml, .env, the environment, flags.
package config

import (
	"encoding/json"
	"time"
)

// Mode selects the agent YAML that applies when none is named.
type Mode int

// The modes.
const (
	OneShot Mode = iota // the built-in agent, never the user's file
	Chat                // agent_config_user.yaml in the config folder
)

// Flags are the settings of the command line. A zero value means "not given".
type Flags struct {
	AgentConfig string // a path, or "baseline"
	Model       string
	BaseURL     string
	APIKey      string
	Effort      string

	Strategy, Plan, Escalate   string
	CheapFirst, CheapSummaries bool
	HalfPrice                  *bool

	MaxSteps int
	MaxCost  *float64
	Timeout  *time.Duration

	Verify          []string
	RequireVerified bool
	TestBudget      *time.Duration
	With, Without   []string // names from SavingNames

	Sandbox    string
	AllowWrite []string
	AllowRead  []string
	NoNetwork  bool
}

// Settings is everything that a run is told by its user.
type Settings struct {
	Folders Folders

	// Model, APIKey and BaseURL are empty unless the user set them. What each
	// provider falls back on is not decided here.
	Model   string
	APIKey  string
	BaseURL string
	// KeyFor is what APIKey was configured for, which a later source may have overridden.
	KeyFor Service
	// HeadersFor is the same for LLM.ExtraHeaders.
	HeadersFor Service

	Getenv   func(name string) string // the environment, over .env
	ShellEnv []string                 // NAME=value: what .env adds for commands, secrets aside
	Secrets  []string                 // for secret.New, which skips those too short to mask

	AgentFile        string // where the agent YAML came from, for messages
	System           Template
	InstanceTemplate string
	Tools            []string

	// A chat ignores these three.
	Strategy string // one of Strategies, or empty for the loop
	Plan     string // the path of a plan for the team strategy
	Escalate string // the model that takes over if the gate fails

	CheapFirst     bool // the provider's cheap model tries the task before Model does
	CheapSummaries bool // it writes summaries, where that costs less
	KeepCacheAlive bool // in a chat

	// HalfPrice uses the provider's slower tier.
	HalfPrice bool

	LLM      LLMParams
	Timeouts Timeouts
	Prices   map[string]Price // the user's pricing.yaml, by model id

	// A zero cost or time limit is no limit. A limit that is not Given is a
	// default, which a strategy or a benchmark may replace with its own.
	StepLimit      int
	StepLimitGiven bool
	CostLimit      float64
	TimeLimit      time.Duration
	TimeLimitGiven bool

	Verify          []string
	RequireVerified bool
	TestBudget      time.Duration // 0 is the gate's default
	Savings         Savings
	Sandbox         Sandbox
	MCPServers      []MCPServer // sorted by name

	LanguageServers    []LanguageServer // the first that is installed and takes a file serves it
	LanguageServerWait time.Duration
	Embeddings         Embeddings

	// Warnings are for the user: an untrusted .twa.yaml, a misspelt key.
	Warnings []string

	workspace string
}

// LLMParams are the llm_params that twa acts on. Nil and zero leave the choice
// to the model's client.
type LLMParams struct {
	Temperature     *float64
	TopP            *float64
	TopK            *int
	Seed            *int
	MaxOutputTokens int
	MaxInputTokens  int
	Effort          string

	// DefaultTemperature is the built-in agent's, which does not suit every model.
	DefaultTemperature *float64

	Retries      *int
	RetryMinWait time.Duration
	RetryMaxWait time.Duration

	ExtraHeaders map[string]string
	ExtraBody    map[string]any

	Caching           bool
	NativeToolCalling bool

	InputCostPerToken  *float64
	OutputCostPerToken *float64

	// Recorded is llm_params as written, less its secrets: fit for a trajectory.
	Recorded json.RawMessage
}

// Timeouts bound the waits of one model request. Nothing bounds the whole of it.
type Timeouts struct {
	Connect   time.Duration
	FirstByte time.Duration
	Silence   time.Duration
}

// Price is in US dollars per million tokens. A nil rate was left out.
type Price struct {
	Input, Output         float64
	CacheWrite, CacheRead *float64
}

// Savings are the ways in which twa saves tokens. Each has a switch, so that
// its worth can be measured.
type Savings struct {
	Brief         bool // open with the code that the task points at
	Outlines      bool // show a long file as its outline
	Distill       bool // cut command output by content
	Dedupe        bool // never resend text that the model still has
	TolerantEdits bool // forgive slips in the text to replace
	Gate          bool // detect and run the project's checks
	Tree          bool // open with a directory tree; Brief is then false
}

// Sandbox confines the commands of a run.
type Sandbox struct {
	Mode       string   // "on", "off", or empty if the user did not choose, which means on
	AllowWrite []string // absolute paths
	AllowRead  []string // absolute paths of keys that are otherwise hidden
	NoNetwork  bool
}
