package formats

import (
	"cmp"
	"encoding/json"
	"errors"
	"io"
	"iter"
	"time"

	"twa/internal/runlog"
)

// SaveTrajectory writes token-wise-agent's .traj.json at path, for its owner
// alone. The summary is that of events, which are read once and not kept.
func SaveTrajectory(path string, run runlog.Summary, events iter.Seq2[runlog.Event, error]) error {
	return Save(path, func(w io.Writer) error { return WriteTrajectory(w, path, run, events) })
}

// WriteTrajectory is SaveTrajectory for any writer. Path is only recorded. A
// log that a crash cut off gives the messages that it has.
func WriteTrajectory(w io.Writer, path string, run runlog.Summary, events iter.Seq2[runlog.Event, error]) error {
	out := jsonWriter{w: w}
	out.text("{\n  \"info\": ")
	out.value("  ", infoOf(run, path))
	out.text(",\n  \"messages\": [")

	separator := ""
	messages := transcript{
		systemTemplate: run.Start.SystemTemplate,
		steps:          map[string]*step{},
		emit: func(m trajMessage) {
			out.text(separator + "\n    ")
			out.value("    ", m)
			separator = ","
		},
	}
	for event, err := range events {
		if errors.Is(err, runlog.ErrCutOff) {
			break
		}
		if err != nil {
			return err
		}
		messages.apply(event)
	}
	messages.finish()
	out.text("\n  ]\n}\n")
	return out.err
}

type trajInfo struct {
	RunID      string    `json:"run_id"`
	TaskID     string    `json:"task_id"`
	StartedAt  string    `json:"started_at"`
	FinishedAt string    `json:"finished_at"`
	ModelStats trajStats `json:"model_stats"`
	Config     struct {
		Agent       trajAgent       `json:"agent"`
		Model       trajModel       `json:"model"`
		Environment trajEnvironment `json:"environment"`
	} `json:"config"`
	ExitStatus string `json:"exit_status"`
	Submission string `json:"submission"`

	Agent        string               `json:"agent,omitempty"` // unless it is twa
	Error        string               `json:"error,omitempty"`
	Verdict      runlog.Verdict       `json:"verdict"`
	Verification *runlog.Verification `json:"verification,omitempty"`
}

type trajStats struct {
	Cost         *Float `json:"instance_cost"`
	Calls        int    `json:"api_calls"`
	Latency      Float  `json:"latency"`
	InputTokens  int    `json:"total_input_tokens"`
	OutputTokens int    `json:"total_output_tokens"`
	ToolCalls    int    `json:"total_tool_calls"`
	ToolErrors   int    `json:"tool_errors"`
	CacheTokens
}

type trajAgent struct {
	SystemTemplate   string `json:"system_template"`
	InstanceTemplate string `json:"instance_template"`
	StepLimit        int    `json:"step_limit"`
	CostLimit        Float  `json:"cost_limit"`
	OutputPath       string `json:"output_path"`
}

type trajModel struct {
	Name    string          `json:"model_name"`
	Params  json.RawMessage `json:"model_kwargs"`
	BaseURL *string         `json:"base_url"`
}

type trajEnvironment struct {
	Dir     string  `json:"cwd"`
	Timeout float64 `json:"timeout"`
}

func infoOf(run runlog.Summary, path string) trajInfo {
	start, m := run.Start, MetricsOf(run)
	info := trajInfo{
		RunID:        cmp.Or(start.RunID, start.ID),
		TaskID:       start.TaskID,
		StartedAt:    timestamp(run.Began),
		FinishedAt:   timestamp(run.Latest),
		ModelStats:   trajStats{m.CostUSD, m.Calls, m.Latency, m.InputTokens, m.OutputTokens, m.ToolCalls, m.ToolErrors, m.CacheTokens},
		ExitStatus:   m.ExitStatus,
		Error:        m.Error,
		Verdict:      m.Verdict,
		Verification: run.Verification,
	}
	if run.End.Stop == runlog.Submitted {
		info.Submission = run.End.Answer
	}
	if start.Agent != string(Log) {
		info.Agent = start.Agent
	}
	if start.ModelParams == nil {
		start.ModelParams = json.RawMessage("{}")
	}
	info.Config.Agent = trajAgent{start.SystemTemplate, start.InstanceTemplate, start.MaxSteps, Float(start.MaxCostUSD), path}
	info.Config.Model = trajModel{start.Model, start.ModelParams, nullIfEmpty(start.BaseURL)}
	info.Config.Environment = trajEnvironment{start.Workspace, start.TimeoutSeconds}
	return info
}

// timestamp is Python's isoformat, which older Pythons cannot read back with a Z.
func timestamp(t time.Time) string { return t.Format("2006-01-02T15:04:05.000000-07:00") }

func nullIfEmpty(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}
