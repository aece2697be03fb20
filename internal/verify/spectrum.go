package verify

import (
	"context"
	"errors"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// Where a runner measures a whole process, each test needs a run of its own.
const maxSingleRuns = 12 // of tests that fail, and as many that pass

var errNoCoverage = errors.New("no failing test could be measured")

// Spectrum runs tests under coverage, and returns the lines that each ran. They
// are those that the task is about, or else those of the files near. Given a
// reproducer, that is the one failing test. The error says why no test counts as failing.
func (g *Gate) Spectrum(ctx context.Context, reproducer *Script, near []string) ([]coverage.Run, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.newCheck(ctx)
	defer c.close()
	if c.files == nil {
		return nil, errNoCoverage
	}
	watch := coverage.Watch{}
	for _, file := range lists.Keep(c.project.Files, isCode) {
		watch[file] = nil
	}

	var runs []coverage.Run
	if reproducer != nil {
		run, covered := c.runSealed(ctx, newCodeNewTests, c.command(*reproducer), watch, nil, scriptTimeout)
		if len(covered) == 0 {
			return nil, errors.Join(errNoCoverage, run.err)
		}
		runs = append(runs, coverage.Run{Failed: true, Lines: covered.Executed()})
	}
	for _, r := range c.spectrumRequests(near) {
		r.watch = watch
		runs = append(runs, lists.Keep(c.measureEach(ctx, r), func(run coverage.Run) bool {
			if reproducer == nil {
				return !run.Setup // the failing tests' own lines leave it out already
			}
			return !run.Failed // a test that fails anyway says nothing of the issue
		})...)
	}
	if !slices.ContainsFunc(runs, func(run coverage.Run) bool { return run.Failed }) {
		return nil, errNoCoverage
	}
	return runs, nil
}

func (c *check) spectrumRequests(near []string) (requests []request) {
	var changes []index.Change
	for _, file := range near {
		changes = append(changes, index.Change{Path: file})
	}
	var related []string
	for _, test := range c.files.RelatedTests(changes...) {
		related = append(related, test.Path)
	}
	for _, r := range c.project.Runners() {
		s := c.newSuite(r, related)
		if units, wanted := c.nearest(s); wanted || !c.goal.tests && slices.ContainsFunc(near, r.Module().Owns) {
			requests = append(requests, request{suite: s, cell: newCodeNewTests, units: units, timeout: 3 * c.opts.Budget})
		}
	}
	return requests
}

func (c *check) measureEach(ctx context.Context, r request) (runs []coverage.Run) {
	all := c.runTests(ctx, r)
	for id, covered := range all.ByTest {
		runs = append(runs, coverage.Run{Failed: all.fails(id), Lines: covered.Executed()})
	}
	if len(runs) > 0 || len(all.Coverage) == 0 {
		return append(runs, coverage.Run{Setup: true, Lines: all.Coverage.Executed()})
	}
	for _, status := range []testlog.Status{testlog.Failed, testlog.Passed} {
		tests := lists.Keep(all.With(status), func(id testlog.ID) bool { return id.Name != "" && !strings.Contains(id.Name, "/") })
		for _, id := range tests[:min(len(tests), maxSingleRuns)] {
			runs = append(runs, coverage.Run{Failed: status == testlog.Failed, Lines: c.runTests(ctx, r.only([]testlog.ID{id})).Coverage.Executed()})
		}
	}
	return runs
}
