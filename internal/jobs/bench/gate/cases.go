// Package gate scores `twa verify` on patches whose grades are known.
package gate

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/jobs/bench"
	"twa/internal/jobs/bench/swebench"
)

// Kind is what is known of a patch without the gate.
type Kind string

// The kinds.
const (
	Breaking  Kind = "breaking"  // wrong, and it breaks an existing test
	Wrong     Kind = "wrong"     // wrong, and not known to break one
	Right     Kind = "right"     // it resolves its instance
	Reference Kind = "reference" // the instance's own fix, with its tests
)

// Kinds returns them all, in the order of the table.
func Kinds() []Kind { return []Kind{Breaking, Wrong, Right, Reference} }

// Case is a patch for the gate to judge.
type Case struct {
	// ID holds a digest of the patch, so that a result outlives edits to the file of patches.
	ID       string `json:"id"`
	Instance string `json:"instance_id"`
	Model    string `json:"model,omitempty"`
	Kind     Kind   `json:"kind"`
	// Breaks are existing tests that pass without the patch, and not with it.
	Breaks []string `json:"breaks,omitempty"`

	task    *swebench.Task
	patches []string
}

type gradedPatch struct {
	Instance string         `json:"instance_id"`
	Model    string         `json:"model"`
	Patch    string         `json:"patch"`
	Resolved *bool          `json:"resolved"`
	Breaks   swebench.Names `json:"p2p_failed_tests"`
}

func (p *gradedPatch) validate() error {
	if p.Instance == "" || strings.TrimSpace(p.Patch) == "" || p.Resolved == nil {
		return errors.New("a row needs instance_id, patch and resolved")
	}
	return nil
}

// Load returns the tasks' reference fixes, and their patches in a file. Each row that it cannot use is named in skipped.
func Load(path string, tasks []*swebench.Task) (cases []Case, skipped []error, err error) {
	rows, skipped, err := swebench.ReadAll(path, (*gradedPatch).validate)
	seen, byID := map[string]bool{}, map[string]*swebench.Task{}
	add := func(c Case) {
		digest := sha256.Sum256([]byte(strings.Join(c.patches, "\x00")))
		if c.Instance, c.ID = c.task.ID(), fmt.Sprintf("%s/%x", c.task.ID(), digest[:4]); !seen[c.ID] {
			seen[c.ID], cases = true, append(cases, c)
		}
	}
	for _, task := range tasks {
		if byID[task.ID()] = task; task.Instance().Patch != "" {
			add(reference(task))
		}
	}
	for _, row := range rows {
		c := Case{Model: row.Model, Kind: Right, task: byID[row.Instance], patches: []string{bench.EndPatch(row.Patch)}}
		if !*row.Resolved {
			c = c.wrong(row.Breaks)
		}
		if c.task != nil {
			add(c)
		}
	}
	return cases, skipped, err
}

func reference(task *swebench.Task) Case {
	return Case{Kind: Reference, task: task, patches: []string{task.Instance().Patch, task.Instance().TestPatch}}
}

func (c Case) wrong(breaks []string) Case {
	if c.Kind, c.Breaks = Wrong, breaks; len(breaks) > 0 {
		c.Kind = Breaking
	}
	return c
}

// sample picks up to so many cases of each kind, evenly over repositories and then over their instances.
// A larger sample with the same seed holds the smaller one.
func sample(cases []Case, sizes map[Kind]int, seed int) (picked []Case) {
	rank := func(c Case) string { return fmt.Sprintf("%x", sha256.Sum256(fmt.Append(nil, seed, c.ID))) }
	for _, kind := range Kinds() {
		pool := lists.Keep(cases, func(c Case) bool { return c.Kind == kind })
		slices.SortFunc(pool, func(a, b Case) int { return strings.Compare(rank(a), rank(b)) })
		interleave(pool, func(c Case) string { return c.Instance })
		interleave(pool, func(c Case) string { return c.task.Instance().Repo })
		picked = append(picked, pool[:min(sizes[kind], len(pool))]...)
	}
	return picked
}

// interleave puts the first case of every group before the second of any, and so on.
func interleave(cases []Case, group func(Case) string) {
	counts, turns := map[string]int{}, map[string]int{}
	for _, c := range cases {
		counts[group(c)]++
		turns[c.ID] = counts[group(c)]
	}
	slices.SortStableFunc(cases, func(a, b Case) int { return turns[a.ID] - turns[b.ID] })
}
