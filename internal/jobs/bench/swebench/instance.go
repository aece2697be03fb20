// Package swebench makes tasks of instances in SWE-bench's schema.
package swebench

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"twa/internal/jobs/bench"
)

// Instance is a row of a data set.
type Instance struct {
	ID         string `json:"instance_id"`
	Repo       string `json:"repo"`
	Version    Label  `json:"version,omitempty"`
	Commit     string `json:"base_commit"`
	Statement  string `json:"problem_statement"`
	Patch      string `json:"patch"`
	TestPatch  string `json:"test_patch"`
	FailToPass Names  `json:"FAIL_TO_PASS"`
	PassToPass Names  `json:"PASS_TO_PASS"`
	Image      string `json:"image,omitempty"`

	// EvalScript runs the tests in the image, and LogParser names the official reader of what it prints.
	EvalScript string `json:"eval_script,omitempty"`
	LogParser  string `json:"log_parser,omitempty"`

	// These are SWE-bench Pro's.
	Requirements string `json:"requirements,omitempty"`
	Interface    string `json:"interface,omitempty"`
	Language     string `json:"repo_language,omitempty"`
	ProTag       string `json:"dockerhub_tag,omitempty"`

	// TestCommand and LogFormat are twa's additions. They beat the repository's Recipe.
	TestCommand string `json:"test_command,omitempty"`
	LogFormat   string `json:"log_format,omitempty"`
}

// Names is a list of tests. The official files hold it as JSON inside a string.
type Names []string

// UnmarshalJSON accepts a list, or a string that holds one.
func (n *Names) UnmarshalJSON(data []byte) error {
	var inner string
	if json.Unmarshal(data, &inner) == nil {
		if inner == "" {
			return nil
		}
		if data = []byte(inner); !json.Valid(data) {
			data = []byte(pythonListAsJSON(inner))
		}
	}
	if json.Unmarshal(data, (*[]string)(n)) != nil {
		return errors.New("FAIL_TO_PASS and PASS_TO_PASS must be lists of names")
	}
	return nil
}

// Label is text that exports may have turned into a number.
type Label string

// UnmarshalJSON keeps a number as it was written.
func (l *Label) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(l)) != nil {
		*l = Label(data)
	}
	return nil
}

// tidy takes back what a row suffers in a spreadsheet or a shell's $(...).
func (in *Instance) tidy() {
	for _, name := range []*string{&in.ID, &in.Repo, (*string)(&in.Version), &in.Commit, &in.Image, &in.LogFormat, &in.LogParser, &in.ProTag} {
		*name = strings.TrimSpace(*name)
	}
	in.Patch, in.TestPatch = bench.EndPatch(in.Patch), bench.EndPatch(in.TestPatch)
}

func (in Instance) validate() error {
	for _, field := range [][2]string{{"instance_id", in.ID}, {"repo", in.Repo}, {"base_commit", in.Commit}, {"problem_statement", in.Statement}} {
		if strings.TrimSpace(field[1]) == "" {
			return fmt.Errorf("%s is missing", field[0])
		}
	}
	for part := range strings.SplitSeq(in.Repo, "/") {
		if err := bench.CheckName(part); err != nil {
			return fmt.Errorf("repo: %w", err)
		}
	}
	return bench.CheckName(in.ID)
}

// Load reads instances from JSON, JSON Lines or Parquet. Each row that it cannot use is
// named in skipped.
func Load(path string) (instances []Instance, skipped []error, err error) {
	seen := map[string]bool{}
	return ReadAll(path, func(in *Instance) error {
		in.tidy()
		if err := in.validate(); err != nil {
			return err
		}
		if seen[in.ID] {
			return errors.New("an earlier row has this instance_id")
		}
		seen[in.ID] = true
		return nil
	})
}
