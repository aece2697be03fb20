package bench

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"path/filepath"

	"twa/internal/host/disk"
	"twa/internal/jobs"
	"twa/internal/runlog"
	"twa/internal/runlog/formats"
)

// Status sums up an attempt.
type Status string

// The statuses. Only the first three say anything about the agent.
const (
	Pass         Status = "pass"          // submitted, and the hidden tests pass
	Fail         Status = "fail"          // submitted, and they do not
	NotSubmitted Status = "not_submitted" // the agent hit a limit or crashed, or its model was unable
	Ungraded     Status = "ungraded"      // grading was switched off
	Environment  Status = "environment"   // the task cannot be set up or tested here
	Errored      Status = "error"         // the agent could not start, or its model could not be reached
)

// Counts reports whether an attempt belongs in the agent's resolve rate.
func (s Status) Counts() bool { return s == Pass || s == Fail || s == NotSubmitted }

// Result is one attempt: one arm on one task. Its keys include all those of
// token-wise-agent's results file.
type Result struct {
	Task   string `json:"task"`
	Arm    string `json:"arm"`
	Repeat int    `json:"repeat"` // from 1
	Status Status `json:"status"`
	Error  string `json:"error,omitempty"`

	Submitted   bool           `json:"submitted"`
	Stop        runlog.Stop    `json:"stop,omitempty"`
	Explanation string         `json:"explanation"`
	Verdict     runlog.Verdict `json:"verdict,omitempty"` // of the agent's own checks
	// Peeks are the agent's calls that looked for later history or hidden tests.
	Peeks []string `json:"peeks,omitempty"`

	Grade
	TestOutput string `json:"test_output"` // its end

	// Latency is the agent's time and GradingTime the grader's, in seconds.
	Latency     formats.Float `json:"latency"`
	GradingTime formats.Float `json:"grading_time"`

	*Usage // nil if the agent was not metered
}

// Usage is what an attempt spent.
type Usage struct {
	Model        string `json:"model"`
	Calls        int    `json:"llm_calls"`
	InputTokens  int    `json:"input_tokens"` // cached ones included
	OutputTokens int    `json:"output_tokens"`
	formats.CacheTokens
	ToolCalls  int            `json:"total_tool_calls"`
	ToolErrors int            `json:"tool_errors"`
	CostUSD    *formats.Float `json:"cost_usd"` // nil if a price is unknown
}

func usageOf(run runlog.Summary) *Usage {
	m := formats.MetricsOf(run)
	return &Usage{m.Model, m.Calls, m.InputTokens, m.OutputTokens, m.CacheTokens, m.ToolCalls, m.ToolErrors, m.CostUSD}
}

// Dollars is the known part of the attempt's cost.
func (r Result) Dollars() float64 {
	if r.Usage == nil || r.CostUSD == nil {
		return 0
	}
	return float64(*r.CostUSD)
}

// Bill is what the attempt spent.
func (r Result) Bill() jobs.Bill {
	if r.Usage == nil {
		return jobs.Bill{}
	}
	return jobs.Bill{Calls: r.Calls, InputTokens: r.InputTokens, OutputTokens: r.OutputTokens, CostUSD: r.Dollars(), Unpriced: r.CostUSD == nil}
}

// ByArm groups results, and names the arms in the order in which they first appear.
func ByArm(results []Result) (arms []string, byArm map[string][]Result) {
	byArm = map[string][]Result{}
	for _, result := range results {
		if byArm[result.Arm] == nil {
			arms = append(arms, result.Arm)
		}
		byArm[result.Arm] = append(byArm[result.Arm], result)
	}
	return arms, byArm
}

// key identifies an attempt within a run.
type key struct {
	arm, task string
	repeat    int
}

func (r Result) key() key { return key{r.Arm, r.Task, r.Repeat} }

// MaxDataSize bounds a file of instances, predictions or results, which is read whole.
const MaxDataSize = 1 << 30

// ReadResults reads a results file: a JSON array, or the JSON Lines of a run's
// folder. Of several rows for one attempt, the last stands.
func ReadResults(path string) ([]Result, error) {
	data, err := disk.ReadInput(path, MaxDataSize)
	if err != nil {
		return nil, err
	}
	var results []Result
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("[")) {
		if err := json.Unmarshal(data, &results); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return results, nil
	}
	position := map[key]int{}
	for decoder := json.NewDecoder(bytes.NewReader(data)); ; {
		var result Result
		// A killed run may have left half a line.
		if err := decoder.Decode(&result); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			sortByArm(filepath.Dir(path), results)
			return results, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		if i, ok := position[result.key()]; ok {
			results[i] = result
		} else {
			position[result.key()] = len(results)
			results = append(results, result)
		}
	}
}
