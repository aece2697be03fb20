package batch

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/jobs"
	"twa/internal/text/plain"
	"twa/internal/view/term"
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
	// Origin says how the patch was made, if no model made it.
	Origin string `json:"origin,omitempty"`
	// Conflict says why the combined patch lacks this one.
	Conflict string `json:"conflict,omitempty"`

	jobs.Bill
}

// Explanation is the reason for the latest change.
func (r Result) Explanation() string { return plain.Text(r.Attempts[len(r.Attempts)-1].Explanation) }

// Attempt is one change that the agent handed in.
type Attempt struct {
	Explanation string `json:"explanation"`
	// Problem says in a line why the change was refused, if it was.
	Problem string `json:"problem,omitempty"`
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
	return jobs.CheckOutput(filepath.Join(dir, ResultsFile), jobs.HasKeys("0.id", "0.status", "0.commit", "0.llm_calls"))
}

// SaveResults writes the ResultsFile.
func SaveResults(dir string, results []Result) error {
	if err := CheckResults(dir); err != nil {
		return err
	}
	return jobs.WriteJSON(filepath.Join(dir, ResultsFile), results)
}

// Summary counts the results, and sums their bills, in a line.
func Summary(results []Result) string {
	var total jobs.Bill
	for _, result := range results {
		total = total.Plus(result.Bill)
	}
	var parts []string
	counts, order := Count(results), []Status{Validated, Unchanged, Failed, Errored, Unfinished}
	for _, status := range slices.Sorted(maps.Keys(counts)) { // a fleet has further ones
		if !slices.Contains(order, status) {
			order = append(order, status)
		}
	}
	for _, status := range order {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	return fmt.Sprintf("%s: %s; %s, %s",
		term.Plural(len(results), "job"), strings.Join(parts, ", "), term.Plural(total.Calls, "model call"), total.Cost())
}
