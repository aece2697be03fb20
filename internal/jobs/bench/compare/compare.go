// Package compare sets the results of several arms side by side, paired by
// task, with confidence intervals. The same results always give the same bytes.
package compare

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"twa/internal/jobs/bench"
	"twa/internal/text/plain"
)

// Comparison holds the figures of each arm on the tasks that all of them have.
type Comparison struct {
	tasks []string
	arms  []column // the baseline is first
	// unpaired are the tasks that only some arms have.
	unpaired []string
}

// column is one arm of a Comparison.
type column struct {
	name string
	// attempts has those that count, for each of the Comparison's tasks.
	attempts [][]bench.Result
	// uncounted are the attempts that say nothing about the agent.
	uncounted []bench.Result

	resolved figure
	spent    []figure // for each of measures
}

// figure is an arm's own estimate, and its change from the baseline: a
// difference for the resolve rate, and a ratio for the rest.
type figure struct{ own, change estimate }

// New compares arms with the one that is named baseline, or with the first if that is empty.
func New(arms []Arm, baseline string) (*Comparison, error) {
	arms, err := withFirst(arms, baseline)
	if err != nil {
		return nil, err
	}
	c := &Comparison{}
	if err := c.pair(arms); err != nil {
		return nil, err
	}
	base := c.arms[0]
	for i := range c.arms {
		arm := &c.arms[i]
		shares := arm.series(resolved)
		arm.resolved = figure{rate(shares), rateDifference(shares, base.series(resolved))}
		for _, m := range measures() {
			own := arm.quotient(m)
			arm.spent = append(arm.spent, figure{own.estimate(), own.dividedBy(base.quotient(m)).estimate()})
		}
	}
	return c, nil
}

func withFirst(arms []Arm, name string) ([]Arm, error) {
	if len(arms) == 0 {
		return nil, errors.New("there are no results to compare")
	}
	var names []string
	for i, arm := range arms {
		if name == "" || arm.Name == name {
			return slices.Concat(arms[i:i+1], arms[:i], arms[i+1:]), nil
		}
		names = append(names, arm.Name)
	}
	return nil, fmt.Errorf("no arm is named %q: the baseline must be one of %s", name, strings.Join(names, ", "))
}

// pair keeps the tasks that count in every arm. Otherwise an arm could look
// better for having skipped the hard ones.
func (c *Comparison) pair(arms []Arm) error {
	byTask := make([]map[string][]bench.Result, len(arms))
	seen := map[string]bool{}
	for i, arm := range arms {
		byTask[i] = map[string][]bench.Result{}
		c.arms = append(c.arms, column{name: oneLine(arm.Name)})
		for _, result := range arm.Results {
			seen[result.Task] = true
			if result.Status.Counts() {
				byTask[i][result.Task] = append(byTask[i][result.Task], result)
			} else {
				c.arms[i].uncounted = append(c.arms[i].uncounted, result)
			}
		}
		if len(byTask[i]) == 0 {
			return fmt.Errorf("%s has no graded attempt (%s)", arm.Name, countStatuses(c.arms[i].uncounted))
		}
	}
	for _, task := range slices.Sorted(maps.Keys(seen)) {
		if slices.ContainsFunc(byTask, func(attempts map[string][]bench.Result) bool { return attempts[task] == nil }) {
			c.unpaired = append(c.unpaired, oneLine(task))
			continue
		}
		c.tasks = append(c.tasks, oneLine(task))
		for i := range c.arms {
			c.arms[i].attempts = append(c.arms[i].attempts, byTask[i][task])
		}
	}
	if len(c.tasks) == 0 {
		return errors.New("the arms have no graded task in common")
	}
	return nil
}

func (arm column) series(of func(bench.Result) float64) series {
	means := make(series, len(arm.attempts))
	for task, attempts := range arm.attempts {
		var known []float64
		for _, attempt := range attempts {
			if value := of(attempt); !math.IsNaN(value) {
				known = append(known, value)
			}
		}
		means[task] = mean(known)
	}
	return means
}

func (arm column) quotient(m measure) quotient {
	per := slices.Repeat(series{1}, len(arm.attempts))
	if m.perResolved {
		per = arm.series(resolved)
	}
	return quotient{over: []series{arm.series(m.of)}, under: []series{per}}
}

// count returns the number of an arm's attempts that something is true of.
func (arm column) count(is func(bench.Result) bool) (n int) {
	for _, attempt := range slices.Concat(arm.attempts...) {
		if is(attempt) {
			n++
		}
	}
	return n
}

// oneLine makes a name from a file safe for a terminal and a table.
func oneLine(name string) string { return strings.Join(strings.Fields(plain.Text(name)), " ") }
