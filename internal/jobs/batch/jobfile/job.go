// Package jobfile reads a file of jobs, and turns its defaults, runbooks and
// for_each into a plain list of them.
package jobfile

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"twa/internal/config"
)

// Job is one task, and the commands that say whether it is done. Its JSON is a
// valid entry of a job file.
type Job struct {
	ID     string   `json:"id"`
	Task   string   `json:"task"`
	Verify []string `json:"verify"`
	Setup  []string `json:"setup,omitempty"`
	// Paths are the files, folders and globs that may change. None means any.
	Paths []string `json:"paths,omitempty"`

	// Repo is an absolute path or a URL, and Commit a full id.
	Repo   string `json:"repo"`
	Commit string `json:"commit"`

	// Guard says that Verify passing at the start does not mean that the task is done.
	Guard bool `json:"guard,omitempty"`
	// Flaky says that Verify fails only at times.
	Flaky bool `json:"flaky,omitempty"`
	// Reruns is how often in a row Verify must pass.
	Reruns int `json:"reruns"`

	MaxIterations int     `json:"max_iterations"`
	MaxCostUSD    float64 `json:"max_cost,omitempty"`
	CheckSeconds  float64 `json:"check_timeout"` // for each command of Setup and Verify
	Model         string  `json:"model,omitempty"`
	Strategy      string  `json:"strategy,omitempty"`

	// Item is the job's item of a for_each. Series is the same for all its jobs, and changes when their entry is edited.
	Item   string `json:"item,omitempty"`
	Series string `json:"series,omitempty"`

	// GitDir holds the commit on this machine.
	GitDir string `json:"-"`

	revision string // the commit as it was written
	places   map[string]config.Node
}

// Errorf returns an error that points at the line which set key, or else at the job.
func (j Job) Errorf(key, format string, args ...any) error {
	place, ok := j.places[key]
	if !ok {
		place = j.places[wholeJob]
	}
	if j.places == nil { // no file has the job
		return fmt.Errorf(format, args...)
	}
	return place.Errorf(format, args...)
}

// Digest changes when the job is edited, but not when its branch moves on or
// its cost limit does: work that was paid for outlives both.
func (j Job) Digest() string {
	j.Commit, j.MaxCostUSD, j.Item, j.Series = j.revision, 0, "", ""
	data, _ := json.Marshal(j) // it holds only texts and finite numbers
	return fmt.Sprintf("%.8x", sha256.Sum256(data))
}

// FollowsWorkingTree reports whether the job's commit is whichever a folder of the user's has checked out.
func (j Job) FollowsWorkingTree() bool {
	return j.revision == "" && !j.IsRemote() && j.Repo != j.GitDir
}

// Allows reports whether the job may change the file with this name.
func (j Job) Allows(name string) bool { return len(j.Paths) == 0 || within(j.Paths, name) }

// within reports whether a pattern matches name or a folder above it.
func within(patterns []string, name string) bool {
	for ; !matches(patterns, name); name = path.Dir(name) {
		if name == "." {
			return false
		}
	}
	return true
}

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		pattern = path.Clean(pattern)
		// The root is no match for *, which would then allow every file.
		return pattern == name || (name != "." || pattern == "**") && doublestar.MatchUnvalidated(pattern, name)
	})
}
