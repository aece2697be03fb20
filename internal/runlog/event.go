// Package runlog is the only record of a run: an append-only JSON Lines file of
// events. The next request, the screen, metrics, trajectories and reports are
// all derived from those events.
package runlog

import (
	"encoding/json"
	"time"

	"twa/internal/model"
)

// Format is the version of the log's layout. Adding a field or a type of event
// keeps it, because readers skip what they do not know; changing the meaning of
// one does not.
const Format = 1

// Type says which of an Event's payloads is set.
type Type string

// The events that are stored.
const (
	TypeStart      Type = "start"      // Start; the first line of a log, and again on each resume
	TypeOpen       Type = "open"       // Open: a conversation begins
	TypeMessage    Type = "message"    // Message in the user's role; Text is the user's own part of it, if any
	TypeSpend      Type = "spend"      // Spend: one model call, even one that failed
	TypeReply      Type = "reply"      // Message from the model
	TypeCall       Type = "call"       // Call: a tool is about to run
	TypeResult     Type = "result"     // Message with a tool's result, and Outcome
	TypeCompaction Type = "compaction" // Compaction
	TypeVerify     Type = "verify"     // Verification
	TypeNotice     Type = "notice"     // Text for the user; never sent to the model
	TypeTurn       Type = "turn"       // Text: the id of the snapshot with which a turn begins
	TypeUndo       Type = "undo"       // Text: the id of a turn that was taken back
	TypeCommit     Type = "commit"     // Text: the id of a commit that a chat made of its turns so far
	TypeMode       Type = "mode"       // Text: what a chat may now do unasked
	TypeModel      Type = "model"      // Model: the one that answers from now on
	TypeEnd        Type = "end"        // End of a run, or of one turn of a chat
	TypeGrade      Type = "grade"      // Grade: added by a benchmark once the run is over
)

// The events that reach listeners but are not stored.
const (
	TypeDelta Type = "delta" // Text: a piece of the reply that is streaming
	TypeWait  Type = "wait"  // Text: what twa is now waiting for
)

// Main names the conversation of a run that has only one.
const Main = "main"

// Event is one line of a log.
type Event struct {
	Type         Type      `json:"type"`
	Time         time.Time `json:"time"`
	Conversation string    `json:"conversation,omitempty"`

	Start        *Start         `json:"start,omitempty"`
	Open         *Open          `json:"open,omitempty"`
	Message      *model.Message `json:"message,omitempty"`
	Spend        *Spend         `json:"spend,omitempty"`
	Call         *model.Call    `json:"call,omitempty"`
	Outcome      *Outcome       `json:"outcome,omitempty"`
	Compaction   *Compaction    `json:"compaction,omitempty"`
	Verification *Verification  `json:"verification,omitempty"`
	End          *End           `json:"end,omitempty"`
	Model        *Model         `json:"model,omitempty"`
	Grade        *Grade         `json:"grade,omitempty"`
	Text         string         `json:"text,omitempty"`
}

// Start describes a run. It holds no secret.
type Start struct {
	Format    int    `json:"format"`
	Agent     string `json:"agent"` // the program that made the run
	Version   string `json:"version,omitempty"`
	ID        string `json:"id"` // unique: names the log's file
	RunID     string `json:"run_id,omitempty"`
	TaskID    string `json:"task_id,omitempty"`
	Task      string `json:"task,omitempty"`
	Chat      bool   `json:"chat,omitempty"`
	Strategy  string `json:"strategy,omitempty"` // unless it is the loop
	Plan      string `json:"plan,omitempty"`     // the path of the user's own
	Workspace string `json:"workspace,omitempty"`
	Model     string `json:"model,omitempty"`
	BaseURL   string `json:"base_url,omitempty"`

	SystemTemplate   string          `json:"system_template,omitempty"`
	InstanceTemplate string          `json:"instance_template,omitempty"`
	ModelParams      json.RawMessage `json:"model_params,omitempty"`
	MaxSteps         int             `json:"max_steps,omitempty"`
	MaxCostUSD       float64         `json:"max_cost_usd,omitempty"`
	TimeoutSeconds   float64         `json:"timeout_seconds,omitempty"`
	Verify           []string        `json:"verify,omitempty"`
	RequireVerified  bool            `json:"require_verified,omitempty"`
	NoNetwork        bool            `json:"no_network,omitempty"`
	HalfPrice        bool            `json:"half_price,omitempty"`
}

// Model names a model and its server.
type Model struct {
	ID      string `json:"id"`
	BaseURL string `json:"base_url,omitempty"`
}

// Open fixes what every request of a conversation starts with.
type Open struct {
	System string       `json:"system"`
	Tools  []model.Tool `json:"tools,omitempty"`
}

// The purposes of the loop's model calls. Strategies name their own.
const (
	PurposeStep       = "step"
	PurposeCompaction = "compaction"
	PurposeEmbedding  = "embedding"
)

// Spend is the bill for one model call.
type Spend struct {
	Model   string      `json:"model"`
	Purpose string      `json:"purpose,omitempty"`
	Usage   model.Usage `json:"usage"`
	CostUSD *float64    `json:"cost_usd"` // nil if the model has no known price
	Seconds float64     `json:"seconds"`
	Failed  bool        `json:"failed,omitempty"` // paid for, but no reply came of it
}

// Outcome is what people, and not the model, learn about a tool call.
type Outcome struct {
	Seconds float64 `json:"seconds"`
	Diff    string  `json:"diff,omitempty"`

	// Changed marks a call that left the files as they had not been before.
	Changed bool `json:"changed,omitempty"`

	// NotRun marks a call that was invalid, skipped, rejected or never reached.
	NotRun bool `json:"not_run,omitempty"`

	// HeldBack is how many bytes shaping kept out of the result.
	HeldBack int `json:"held_back,omitempty"`
}

// Compaction is the one way in which a conversation's past changes.
type Compaction struct {
	Reason string `json:"reason"`

	// Messages take the place of the first Replaces messages. Those that remain
	// lose their reasoning, which providers bind to the old prefix.
	Replaces int             `json:"replaces,omitempty"`
	Messages []model.Message `json:"messages,omitempty"`

	// Summary is the part of Messages that recounts the work so far.
	Summary string `json:"summary,omitempty"`
}

// Verdict is the gate's judgement of a change.
type Verdict string

// The verdicts.
const (
	Passed      Verdict = "passed"
	Failed      Verdict = "failed"
	NotVerified Verdict = "not verified"
)

// Verification is one pass through the gate.
type Verification struct {
	Verdict Verdict  `json:"verdict"`
	Checks  []Check  `json:"checks,omitempty"`
	Notes   []string `json:"notes,omitempty"` // why it is not verified, and what else a reader should know

	// Evidence is nil if the change failed, or the user's commands judged it.
	Evidence     *Evidence     `json:"evidence,omitempty"`
	Expectations []Expectation `json:"changed_expectations,omitempty"`
}

// Evidence is what a verdict rests on, a line each.
type Evidence struct {
	Witness string `json:"witness"`
	Reached string `json:"reached"`
	Held    string `json:"held"`
}

// Lines returns the evidence under its labels. Nil has none.
func (e *Evidence) Lines() []string {
	if e == nil {
		return nil
	}
	return []string{"Witness: " + e.Witness, "Reached: " + e.Reached, "Held: " + e.Held}
}

// Expectation is a test whose old form fails on the new code, and how it was edited.
type Expectation struct {
	Test string `json:"test"`
	Diff string `json:"diff"`
}

// Check is one command that the gate ran.
type Check struct {
	Command     string   `json:"command"`
	Label       string   `json:"label,omitempty"` // the command without the options that only twa needs
	Verdict     Verdict  `json:"verdict"`
	Seconds     float64  `json:"seconds"`
	Failures    []string `json:"failures,omitempty"`     // those that block
	OldFailures []string `json:"old_failures,omitempty"` // those that the change did not cause
}

// Grade marks a run as an attempt at a benchmark's task.
type Grade struct {
	Resolved *bool `json:"resolved"` // by the hidden tests; nil if they did not run
}

// Stop names the way in which a run ended.
type Stop string

// The endings.
const (
	Submitted    Stop = "submitted"
	Answered     Stop = "answered" // the model replied with no call
	StepLimit    Stop = "step_limit"
	CostLimit    Stop = "cost_limit"
	TimeLimit    Stop = "timeout"
	Stuck        Stop = "stuck"
	VerifyFailed Stop = "verification_failed"
	Interrupted  Stop = "interrupted"
	Errored      Stop = "error"
)

// Done reports whether the model finished its work.
func (s Stop) Done() bool { return s == Submitted || s == Answered }

// End says how a run ended.
type End struct {
	Stop   Stop   `json:"stop"`
	Answer string `json:"answer,omitempty"` // the explanation submitted, or the final text
	Reason string `json:"reason,omitempty"` // why a run that is not done stopped

	// Refactor says that the model declared its change to keep behaviour.
	Refactor bool `json:"refactor,omitempty"`

	// Unable marks an error that is the model's own doing: it refused, kept
	// silent, or had no room for the conversation.
	Unable bool `json:"unable,omitempty"`
}
