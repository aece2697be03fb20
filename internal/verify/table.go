package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/verify/proof"
	"twa/internal/verify/testlog"
)

// maxCrashes bounds the search for the files that keep a runner from starting.
const maxCrashes = 16

// batch is a request for old tests on the new code, and its part in the suite's testing.
type batch struct {
	request
	first  bool // it holds the nearest tests, and the new ones go with it
	wanted bool // it holds those that the task is about
}

// table holds the runs of one batch. A cell that was not run is nil, and taken to be like its neighbour.
type table struct {
	batch
	a, b, c, d *testRun
}

func (t table) row(id testlog.ID) proof.Row {
	row := proof.Row{C: t.c.outcome(id), Edited: t.suite.hasEdited(id)}
	if !t.c.includes(id) {
		row.C = proof.Absent
	}
	if row.A = row.C; t.a.includes(id) || t.a != nil && row.C == proof.Failed {
		row.A = t.a.outcome(id)
	}
	if row.B, row.D = row.A, row.C; t.d.includes(id) {
		row.B, row.D = t.d.outcome(id), t.d.outcome(id)
		if t.b.includes(id) {
			row.B = t.b.outcome(id)
		}
	}
	return row
}

// tests returns all that any of the runs knows.
func (t table) tests() (ids []testlog.ID) {
	seen := map[testlog.ID]bool{}
	for _, run := range []*testRun{t.d, t.c, t.a} {
		for i := 0; run != nil && i < len(run.Tests); i++ {
			if id := run.Tests[i].ID; !seen[id] {
				seen[id], ids = true, append(ids, id)
			}
		}
	}
	return ids
}

// with returns the tests that have one of the findings.
func (t table) with(findings ...proof.Finding) []testlog.ID {
	return lists.Keep(t.tests(), func(id testlog.ID) bool { return slices.Contains(findings, t.row(id).Finding()) })
}

// latest returns the run that has a test in its new form on the new code.
func (t table) latest(id testlog.ID) *testRun {
	if t.d.includes(id) && (id != runnerID || t.d.fails(id)) {
		return t.d
	}
	return t.c
}

// testBatch runs the old tests on the new code, and whatever else that calls for.
func (c *check) testBatch(ctx context.Context, b batch) {
	if t := (table{batch: b, c: c.runTests(ctx, b.request)}); !t.c.TimedOut || !c.hangs(ctx, &t) {
		c.fill(ctx, t)
	}
}

// fill adds as much to a table as the verdict needs, and reads it.
func (c *check) fill(ctx context.Context, t table) {
	b := t.batch
	if units, ok := t.crowdedOut(); ok {
		c.note(unfinishedText, t.label(), t.c.trouble())
		b.units = units
		c.testBatch(ctx, b)
		return
	}
	if r, ok := c.newTestsFor(t); ok {
		// The old code goes first, so that a test which passes only once is no witness.
		if b.first && len(c.code)+len(c.data()) > 0 {
			t.b = c.runTests(ctx, r.in(oldCodeNewTests))
		}
		if t.d = c.runTests(ctx, r); t.b != nil && len(c.copies.snapshots) > 0 {
			t.b = c.runTests(ctx, r.in(oldCodeNewTests))
		}
	}
	if r, ok := c.baselineFor(t); ok {
		t.a = c.runBaseline(ctx, r)
	}
	if ctx.Err() == nil {
		c.judge(ctx, t)
	}
	if t.c.crashed() && t.a != nil && t.a.crashed() {
		c.split(ctx, b)
	}
}

// crowdedOut returns the edited units and the likeliest one, if the others of the first batch used up their time.
// Many runners choose their own order. A run that has shown a failure is judged as it is.
func (t table) crowdedOut() (units []string, ok bool) {
	if !t.first || t.wanted || !t.c.TimedOut || len(t.units) == 0 || len(t.c.With(testlog.Failed)) > 0 {
		return nil, false
	}
	units = lists.Distinct(slices.Concat(t.suite.edited, t.suite.units[:1]))
	return units, len(units) < len(t.units) && !slices.Contains(t.c.finishedUnits(), t.suite.units[0])
}

// newTestsFor returns the request for cell D, if that can differ from C.
func (c *check) newTestsFor(t table) (request, bool) {
	r, s := t.request, t.suite
	r.cell = newCodeNewTests
	if s.helpers && len(r.units) == 0 {
		return r, true
	}
	failing := t.around(t.c.With(testlog.Failed)).units
	r.units = lists.Keep(r.units, func(unit string) bool { return s.mayUseHelpers(unit) || s.helpers && slices.Contains(failing, unit) })
	if t.first {
		r.units = lists.Distinct(slices.Concat(s.edited, r.units))
	}
	return r, len(r.units) > 0
}

// baselineFor returns the request for cell A, if anything depends on it.
func (c *check) baselineFor(t table) (request, bool) {
	// New settings may leave tests out, which only the old code's run can show.
	settings := slices.ContainsFunc(c.data(), func(file string) bool { return index.RoleOf(file) == index.Other })
	searching := c.wantsProof() && !c.evidence.Refactor && len(t.with(proof.Witness)) == 0
	thorough := t.first || t.c.Duration < c.opts.Budget/12 && !t.c.TimedOut
	if t.first && t.wanted || thorough && searching || settings && (thorough || t.c.hasSilentUnit()) {
		return t.request, true
	}
	suspect := lists.Keep(t.tests(), func(id testlog.ID) bool {
		row := t.row(id)
		return row.C == proof.Failed || row.D == proof.Failed || row.C == proof.Skipped && (thorough || id.Name == "")
	})
	r := t.around(suspect)
	r.timeout = max(r.timeout, c.opts.Budget)
	return r, len(suspect) > 0
}

// split runs the halves of a batch that did not start, so that a broken file costs only itself.
func (c *check) split(ctx context.Context, b batch) {
	s, units := b.suite, b.units
	if len(units) == 0 {
		units = s.units
	}
	if s.crashes++; len(units) < 2 {
		return
	}
	for half := range slices.Chunk(units, (len(units)+1)/2) {
		if s.crashes < maxCrashes && !c.failed() && ctx.Err() == nil && time.Now().Before(c.deadline) {
			part := batch{request: b.request, wanted: b.wanted}
			part.units = half
			c.testBatch(ctx, part)
		}
	}
}

// hangs blocks if tests that ran out of time end quickly on the old code.
// Measuring slows them, so they get a second chance without it.
func (c *check) hangs(ctx context.Context, t *table) bool {
	quick := t.in(oldCodeOldTests)
	quick.timeout /= 5
	old := c.runTests(ctx, quick)
	if !old.finished() || old.crashed() {
		return false
	}
	again := t.in(newCodeOldTests)
	again.timeout = max(5*old.Duration, 10*time.Second)
	if t.c = c.runTests(ctx, again); !t.c.TimedOut {
		return false
	}
	c.block(t.c.entry(t.label()), []string{t.c.trouble()}, describe(t.c.execution, t.suite.Usage())+"\n"+hangText)
	return true
}

// function returns a test's name without its parameters, which may differ from run to run.
func function(id testlog.ID) testlog.ID {
	id.Name, _, _ = strings.Cut(id.Name, "[")
	return id
}

// definitionOf returns the name under which a test stands in its file, if the runner names tests so.
func definitionOf(id testlog.ID) string {
	name := strings.ReplaceAll(id.Name, "::", ".")
	if end := strings.IndexAny(name, "[(/ "); end >= 0 {
		return name[:end]
	}
	return name
}

// withoutRenamedCases drops the lost tests whose function has as many passing cases as it had.
func (t table) withoutRenamedCases(lost []testlog.ID) []testlog.ID {
	balance := map[testlog.ID]int{}
	for _, id := range t.c.With(testlog.Passed) {
		balance[function(id)]++
	}
	for _, id := range cmp.Or(t.a, t.c).With(testlog.Passed) {
		balance[function(id)]--
	}
	return lists.Keep(lost, func(id testlog.ID) bool { return balance[function(id)] < 0 })
}
