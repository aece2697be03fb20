package formats

import (
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/model"
	"twa/internal/runlog"
)

// The files in which scripts written for token-wise-agent look for the outcome.
const (
	MetricsFile    = "METRICS.json"
	SubmissionFile = "SUBMISSION.json"
)

// Metrics is the content of METRICS.json. The keys up to tool_errors are token-wise-agent's.
type Metrics struct {
	Model        string `json:"model"`
	Latency      Float  `json:"latency"`
	Calls        int    `json:"llm_calls"`
	InputTokens  int    `json:"total_input_tokens"` // cached ones included
	OutputTokens int    `json:"total_output_tokens"`
	CostUSD      *Float `json:"total_cost_usd"` // nil if any part of it is unknown
	ToolCalls    int    `json:"total_tool_calls"`
	ToolErrors   int    `json:"tool_errors"`
	CacheTokens
	ExitStatus string         `json:"exit_status"`
	Verdict    runlog.Verdict `json:"verdict"`
	Error      string         `json:"error,omitempty"`
}

// CacheTokens splits a count of input tokens three ways.
type CacheTokens struct {
	Fresh      int  `json:"fresh_input_tokens"`
	CacheRead  int  `json:"cache_read_tokens"`
	CacheWrite int  `json:"cache_write_tokens"`
	Estimated  bool `json:"usage_estimated,omitempty"`
}

func cacheTokens(usage model.Usage) CacheTokens {
	return CacheTokens{usage.Fresh, usage.CacheRead, usage.CacheWrite, usage.Estimated}
}

// MetricsOf sums up a run.
func MetricsOf(run runlog.Summary) Metrics {
	return Metrics{
		Model:        run.Start.Model,
		Latency:      rounded(run.Duration().Seconds(), 1),
		Calls:        run.Calls,
		InputTokens:  run.Usage.Input(),
		OutputTokens: run.Usage.Output,
		CostUSD:      dollars(run.Cost()),
		ToolCalls:    run.ToolCalls,
		ToolErrors:   run.ToolErrors,
		CacheTokens:  cacheTokens(run.Usage),
		ExitStatus:   ExitStatus(run.End.Stop),
		Verdict:      run.Verdict(),
		Error:        run.End.Reason,
	}
}

// ExitStatus names an ending as token-wise-agent does, where it has a name for it.
func ExitStatus(stop runlog.Stop) string {
	if stop == runlog.StepLimit {
		return "max_steps"
	}
	return cmp.Or(string(stop), "unfinished")
}

// ForeignResults names the files in dir that bear a result's name, but were not
// written by twa or token-wise-agent.
func ForeignResults(dir string) (paths []string) {
	for _, result := range []struct{ name, key string }{{MetricsFile, "llm_calls"}, {SubmissionFile, "submitted"}} {
		path := filepath.Join(dir, result.name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if data, _ := os.ReadFile(path); !gjson.GetBytes(data, result.key).Exists() {
			paths = append(paths, path)
		}
	}
	return paths
}

// IsForeignTrajectory reports whether writing a trajectory to path would replace something else.
func IsForeignTrajectory(path string) bool {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() || info.Size() == 0 || strings.HasSuffix(path, ".traj.json") {
		return false
	}
	for run, err := range Read(path) {
		return err != nil || run.Format != Trajectory
	}
	return true
}

// ClearResults removes an earlier run's files from dir, so that they are not
// believed if this run is killed.
func ClearResults(dir string) error {
	return errors.Join(remove(filepath.Join(dir, MetricsFile)), remove(filepath.Join(dir, SubmissionFile)))
}

// SaveResults writes METRICS.json in dir. SUBMISSION.json is there afterwards
// only if the run submitted, because scripts go by its mere existence.
func SaveResults(dir string, run runlog.Summary) error {
	save := func(name string, value any) error {
		return replaceFile(filepath.Join(dir, name), 0o644, func(w io.Writer) error {
			out := jsonWriter{w: w}
			out.value("", value)
			out.text("\n")
			return out.err
		})
	}
	err := save(MetricsFile, MetricsOf(run))
	if run.End.Stop != runlog.Submitted {
		return errors.Join(err, remove(filepath.Join(dir, SubmissionFile)))
	}
	return errors.Join(err, save(SubmissionFile, struct {
		Submitted   bool   `json:"submitted"`
		Explanation string `json:"explanation"`
	}{true, run.End.Answer}))
}

func remove(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
