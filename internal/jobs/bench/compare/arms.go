package compare

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"twa/internal/jobs/bench"
)

// Arm is one way of attempting tasks, with its attempts.
type Arm struct {
	Name    string
	Results []bench.Result
}

// part is what one file holds of one arm.
type part struct {
	// names go from the plainest to the most exact.
	names []string
	// pooled says that the user named it, so that parts of the same name are one arm.
	pooled  bool
	results []bench.Result
}

// Load reads arms from results files and run folders. A source of the form
// NAME=PATH names its arm; several with one NAME are repeats of that arm.
func Load(sources []string) ([]Arm, error) {
	var parts []part
	for i, source := range sources {
		if slices.Contains(sources[:i], source) {
			return nil, fmt.Errorf("%s is given twice", source)
		}
		read, err := readSource(source)
		if err != nil {
			return nil, err
		}
		parts = append(parts, read...)
	}
	var arms []Arm
	for i, p := range parts {
		name := p.nameAmong(slices.Concat(parts[:i], parts[i+1:]))
		if at := slices.IndexFunc(arms, func(arm Arm) bool { return arm.Name == name }); at >= 0 {
			arms[at].Results = append(arms[at].Results, p.results...)
		} else {
			arms = append(arms, Arm{name, p.results})
		}
	}
	return arms, nil
}

// nameAmong returns the plainest name that no other part can have. Two runs
// may use one arm name for different models, so they are never pooled unasked.
func (p part) nameAmong(others []part) string {
	for _, name := range p.names {
		if p.pooled || !slices.ContainsFunc(others, func(other part) bool { return slices.Contains(other.names, name) }) {
			return name
		}
	}
	return p.names[len(p.names)-1]
}

func readSource(source string) ([]part, error) {
	label, path, named := strings.Cut(source, "=")
	if _, err := os.Stat(source); err == nil || !named || label == "" {
		path, named = source, false
	}
	results, err := readResults(path)
	if err != nil {
		return nil, err
	}
	arms, byArm := bench.ByArm(results)
	var parts []part
	for _, arm := range arms {
		suffix := ""
		if len(arms) > 1 {
			suffix = "/" + arm
		}
		names := []string{cmp.Or(arm, shortName(path)), shortName(path) + suffix, path + suffix}
		if named {
			names = []string{label + suffix}
		}
		parts = append(parts, part{names, named, byArm[arm]})
	}
	return parts, nil
}

// shortName is a file's name without its ending, or its folder's if that name says nothing.
func shortName(path string) string {
	if absolute, err := filepath.Abs(path); err == nil {
		path = absolute
	}
	name := strings.TrimSuffix(strings.TrimSuffix(filepath.Base(path), ".json"), ".jsonl")
	if name == "results" {
		return filepath.Base(filepath.Dir(path))
	}
	return name
}

func readResults(path string) ([]bench.Result, error) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder := path
		path = filepath.Join(folder, bench.ResultsFile)
		if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
			path = filepath.Join(folder, "results.json")
		}
	}
	results, err := bench.ReadResults(path)
	if err != nil {
		return nil, err
	}
	if len(results) == 0 {
		return nil, fmt.Errorf("%s holds no results", path)
	}
	for i, result := range results {
		if result.Task == "" {
			return nil, fmt.Errorf("%s is not a results file: row %d has no task", path, i+1)
		}
		results[i].Status = cmp.Or(result.Status, impliedStatus(result))
	}
	return results, nil
}

// impliedStatus is for token-wise-agent's results, which state none.
func impliedStatus(result bench.Result) bench.Status {
	switch {
	case !result.Submitted:
		return bench.NotSubmitted
	case result.Passed:
		return bench.Pass
	}
	return bench.Fail
}
