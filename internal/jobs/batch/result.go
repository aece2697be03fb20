package batch

import (
	"path/filepath"
	"strings"

	"twa/internal/jobs/bench"
)

// ResultsFile is the file in the output folder that lists every job's Result.
const ResultsFile = "results.json"

// The files of a validated job are named by its id and these.
const (
	PatchSuffix       = ".patch"
	DescriptionSuffix = ".md"
)

// Status sums up a job.
type Status string

// The statuses.
const (
	Validated  Status = "validated"  // its change passes the checks, and is a patch
	Unchanged  Status = "unchanged"  // the checks pass with no change
	Failed     Status = "failed"     // no change passed within its limits
	Errored    Status = "error"      // it could not be set up, or the model could not be used
	Unfinished Status = "unfinished" // the batch stopped first
)

// OK reports whether the job needs nobody's attention.
func (s Status) OK() bool { return s == Validated || s == Unchanged }

// Finished reports whether a rerun leaves the job alone.
func (s Status) Finished() bool { return s.OK() || s == Failed }

// Result is what came of a job.
type Result struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	Title  string `json:"title"`
	Commit string `json:"commit"`

	// Patch and Description are names in the output folder.
	Patch       string    `json:"patch,omitempty"`
	Description string    `json:"description,omitempty"`
	Branch      string    `json:"branch,omitempty"`
	Files       []string  `json:"files,omitempty"`
	Attempts    []Attempt `json:"attempts,omitempty"`
	// ChangedChecks are the tests and check scripts among Files, which deserve a closer look.
	ChangedChecks []string `json:"changed_checks,omitempty"`

	Bill
}

// Attempt is one change that the agent handed in.
type Attempt struct {
	Explanation string `json:"explanation"`
	// Problem says in a line why the change was refused, if it was.
	Problem string `json:"problem,omitempty"`
}

// Bill is what a job spent.
type Bill struct {
	Model        string  `json:"model,omitempty"`
	Calls        int     `json:"llm_calls"`
	InputTokens  int     `json:"input_tokens"`
	OutputTokens int     `json:"output_tokens"`
	CostUSD      float64 `json:"cost_usd"` // of the calls that have a price
	Unpriced     bool    `json:"unpriced,omitempty"`
}

// Count returns how many results have each status.
func Count(results []Result) map[Status]int {
	counts := map[Status]int{}
	for _, result := range results {
		counts[result.Status]++
	}
	return counts
}

// CheckResults refuses a folder whose ResultsFile no batch wrote.
func CheckResults(dir string) error {
	return bench.CheckOutput(filepath.Join(dir, ResultsFile), bench.HasKeys("0.id", "0.status", "0.commit", "0.llm_calls"))
}

// SaveResults writes the ResultsFile.
func SaveResults(dir string, results []Result) error {
	if err := CheckResults(dir); err != nil {
		return err
	}
	return bench.WriteJSON(filepath.Join(dir, ResultsFile), results)
}

// firstLine is the start of a text, short enough for a table or a title.
func firstLine(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return line
}
