package verify

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lists"
	"twa/internal/verify/coverage"
	"twa/internal/verify/proof"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// request says which tests to run, and where.
type request struct {
	suite   *suite
	cell    cell
	units   []string // none means all
	tests   []testlog.ID
	watch   coverage.Watch
	timeout time.Duration
}

// in returns the same tests in another cell, not measured.
func (r request) in(at cell) request {
	r.cell, r.watch = at, nil
	return r
}

// around narrows a request to the units of some tests.
func (r request) around(tests []testlog.ID) request {
	if len(r.suite.units) == 0 || slices.ContainsFunc(tests, func(id testlog.ID) bool { return id.Suite == "" }) {
		return r
	}
	var units []string
	for _, id := range tests {
		units = append(units, id.Suite)
	}
	r.units = lists.Distinct(units)
	return r
}

// only narrows a request to some tests.
func (r request) only(tests []testlog.ID) request {
	r = r.around(tests)
	r.tests = tests
	return r
}

// label names the tests as a person would ask for them.
func (r request) label() string {
	if len(r.units) == 0 {
		return r.suite.Usage()
	}
	return strings.TrimSuffix(r.suite.Usage(), " ./...") + " " + lists.Some(r.units, " ", 4)
}

// testRun is what came of a request.
type testRun struct {
	request
	execution
	runner.Report
	failedCases map[testlog.ID]bool // the entries that would be absent if they passed
}

// runnerID stands for the runner itself. It fails when a run ends early.
var runnerID = testlog.ID{}

func (c *check) runTests(ctx context.Context, r request) *testRun {
	run := &testRun{request: r, failedCases: map[testlog.ID]bool{}}
	job, tree, err := c.prepare(ctx, r.cell, r.watch)
	if run.err = err; err != nil {
		return run
	}
	job.Tests, job.Units = r.tests, lists.Keep(r.units, func(unit string) bool {
		_, err := os.Stat(filepath.Join(job.Root, unit))
		return err == nil
	})
	if len(job.Units) == 0 && len(r.units) > 0 {
		return run // this cell has none of them
	}
	text, err := r.suite.Command(job)
	if run.err = err; err != nil {
		return run
	}
	c.announce(r.label() + " on the " + r.cell.side() + " code")
	if run.execution = c.runInCopy(ctx, tree, r.suite.Usage(), text, r.timeout); run.err != nil {
		return run
	}
	if r.cell != newCodeOldTests { // the budget is for getting through the suite
		c.deadline = c.deadline.Add(run.Duration)
	}
	run.Report = r.suite.Read(job, runner.Output{Text: run.text(), ExitCode: run.ExitCode})
	c.dropShiftedLines(run)
	for _, test := range slices.Clone(run.Tests) {
		for _, name := range test.FailedCases { // a case that failed before must not hide one that fails now
			id := testlog.ID{Suite: test.Suite, Name: test.Name + " " + name}
			run.Add(testlog.Test{ID: id, Status: testlog.Failed})
			run.failedCases[id] = true
		}
	}
	if run.Aborted && !run.TimedOut {
		run.Add(testlog.Test{ID: runnerID, Status: testlog.Failed})
	}
	if r.cell == newCodeNewTests {
		c.keepSnapshots(tree)
	}
	return run
}

// runBaseline is runTests for the old tests on the old code, which need run only once.
func (c *check) runBaseline(ctx context.Context, r request) *testRun {
	key := fmt.Sprint(r.suite.Usage(), r.units, pathsOf(c.changes)) // a runner may build or import by what has changed
	if c.baseline[key] != nil {
		return c.baseline[key]
	}
	run := c.runTests(ctx, r.in(oldCodeOldTests))
	if run.finished() && ctx.Err() == nil {
		c.baseline[key] = run
	}
	return run
}

// crashed reports whether the runner failed before its first test.
func (r *testRun) crashed() bool { return len(r.Tests) == 1 && r.Tests[0].ID == runnerID }

// finishedUnits returns those of the suite's units that ran to their end.
func (r *testRun) finishedUnits() []string {
	reported := map[string]bool{}
	for _, test := range r.Tests {
		reported[test.Suite] = true
	}
	if r.TimedOut && len(r.Tests) > 0 {
		delete(reported, r.Tests[len(r.Tests)-1].Suite) // it may have been cut short
	}
	return lists.Keep(r.suite.units, func(unit string) bool {
		return r.includes(testlog.ID{Suite: unit}) && (reported[unit] || r.finished() && !r.Aborted)
	})
}

// hasSilentUnit reports whether a unit was asked for, and nothing was heard of it.
func (r *testRun) hasSilentUnit() bool {
	return r.finished() && slices.ContainsFunc(r.units, func(unit string) bool {
		return !slices.ContainsFunc(r.Tests, func(test testlog.Test) bool { return test.Suite == unit })
	})
}

// includes reports whether the run was to take in a test.
func (r *testRun) includes(id testlog.ID) bool {
	return r != nil && (len(r.units) == 0 || id == runnerID || slices.Contains(r.units, id.Suite) || r.Status(id) != testlog.Absent)
}

func (r *testRun) outcome(id testlog.ID) proof.Outcome {
	switch status := r.Status(id); {
	case status == testlog.Passed:
		return proof.Passed
	case status == testlog.Failed:
		return proof.Failed
	case status != testlog.Absent:
		return proof.Skipped
	case r.crashed() || id.Suite != "" && r.Status(testlog.ID{Suite: id.Suite}) == testlog.Failed:
		return proof.Unloaded
	case r.err != nil || r.TimedOut || r.Aborted:
		return proof.Unknown
	}
	return proof.Absent
}

// fails reports whether a test failed, or was kept from running by a failure.
func (r *testRun) fails(id testlog.ID) bool {
	outcome := r.outcome(id)
	return outcome == proof.Failed || outcome == proof.Unloaded
}

// name returns a test's name for a reader.
func (r request) name(id testlog.ID) string {
	switch {
	case id == runnerID || id == testlog.ID{Suite: "."}:
		return r.suite.Usage()
	case id.Name != "" && filepath.Ext(id.Suite) == ".py":
		return id.Suite + "::" + id.Name
	case id.Suite == "." && id.Name != "":
		return id.Name
	}
	return id.String()
}

func (r request) names(tests []testlog.ID) (names []string) {
	for _, id := range tests {
		names = append(names, r.name(id))
	}
	return names
}
