package verify

import (
	"context"
	"slices"
	"time"

	"twa/internal/base/lists"
	"twa/internal/verify/proof"
	"twa/internal/verify/testlog"
)

// confirmFailures weeds out flaky tests. It returns the others, and the run that shows them.
func (c *check) confirmFailures(ctx context.Context, t table, failing []testlog.ID) ([]testlog.ID, *testRun) {
	for _, run := range []*testRun{t.d, t.c} {
		own := lists.Keep(failing, func(id testlog.ID) bool { return t.latest(id) == run })
		if len(own) == 0 {
			continue
		}
		// A test that is seen to run the change is seldom failing by chance.
		rounds := 3
		if len(own) > 2 || slices.ContainsFunc(own, func(id testlog.ID) bool { return c.runsChangedFunction(run.ByTest[id]) }) {
			rounds = 1
		}
		passedBefore := func(id testlog.ID) bool { return t.row(id).A == proof.Passed }
		steady, last := c.repeat(ctx, run, oldCodeOldTests, own, passedBefore, rounds)
		if flaky := lists.Keep(own, func(id testlog.ID) bool { return !slices.Contains(steady, id) }); len(flaky) > 0 {
			c.note("flaky, so not counted: %s", list(t.names(flaky)))
		}
		if len(steady) > 0 {
			return steady, last
		}
	}
	return nil, nil
}

// repeat returns the tests that go on failing as in run, and go on passing in
// the other cell if they are to. Rounds after the first are left out when they would be slow.
func (c *check) repeat(
	ctx context.Context, run *testRun, other cell, tests []testlog.ID, passesThere func(testlog.ID) bool, rounds int,
) ([]testlog.ID, *testRun) {
	r, began := run.around(tests).in(run.cell), time.Now()
	r.timeout = max(r.timeout, c.opts.Budget)
	for round := 0; round < rounds && len(tests) > 0 && (round == 0 || time.Since(began) < c.opts.Budget/4); round++ {
		again := c.runTests(ctx, r)
		stillFails := func(id testlog.ID) bool { return again.fails(id) || again.outcome(id) == proof.Unknown }
		if !slices.ContainsFunc(tests, stillFails) && !slices.Equal(r.units, run.units) { // a test in another file may cause it
			r.units = run.units
			again = c.runTests(ctx, r)
		}
		if tests = lists.Keep(tests, stillFails); slices.ContainsFunc(tests, again.fails) {
			run = again
		}
		if slices.ContainsFunc(tests, passesThere) {
			there := c.runTests(ctx, r.in(other))
			tests = lists.Keep(tests, func(id testlog.ID) bool { return !passesThere(id) || !there.fails(id) })
		}
	}
	return tests, run
}
