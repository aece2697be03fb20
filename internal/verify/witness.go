package verify

import (
	"context"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/host/disk"
	"twa/internal/verify/coverage"
	"twa/internal/verify/proof"
	"twa/internal/verify/testlog"
)

// runsChangedFunction is the strong tie between a witness and the change.
func (c *check) runsChangedFunction(covered coverage.Files, except ...string) bool {
	for _, code := range c.code {
		for _, function := range code.functions {
			if ran(function, covered[code.path]) && !slices.Contains(except, code.path) {
				return true
			}
		}
	}
	return false
}

// loadsChangedCode is a weaker tie: changed code outside any function ran.
// Imports alone do not count beside a changed function, since they are there to serve it.
func (c *check) loadsChangedCode(covered coverage.Files, except ...string) bool {
	hasFunctions := slices.ContainsFunc(c.code, func(code codeChange) bool { return len(code.functions) > 0 && !slices.Contains(except, code.path) })
	return slices.ContainsFunc(c.code, func(code codeChange) bool {
		return code.topLevel && (!code.onlyImports || !hasFunctions) && code.ranTopLevel(covered[code.path]) && !slices.Contains(except, code.path)
	})
}

// beyondMeasure returns the changed files that a suite's tests may depend on
// without coverage showing it. Only a test can be a witness for those.
func (c *check) beyondMeasure(s *suite, covered coverage.Files) (files []string) {
	for _, code := range c.code {
		_, measured := covered[code.path]
		if code.deleted || !measured && (s.Module().Speaks(code.path) || len(covered) == 0 && len(c.code) == 1) {
			files = append(files, code.path)
		}
	}
	return append(files, lists.Keep(c.data(), func(file string) bool { return len(c.code) == 0 || !isProse(file) })...)
}

// judgeWitnesses takes the tests that go from failing to passing for witnesses, if they have to do with the change.
func (c *check) judgeWitnesses(ctx context.Context, t table) {
	const maxNamed = 30
	candidates := lists.Keep(t.with(proof.Witness), func(id testlog.ID) bool {
		return id.Name != "" && (t.row(id).B == proof.Failed || t.row(id).A == proof.Unloaded || c.needsNewCode(t, id))
	})
	if len(candidates) == 0 {
		return
	}
	run := t.latest(candidates[0])
	candidates = lists.Keep(candidates, func(id testlog.ID) bool { return t.latest(id) == run })
	witnesses := lists.Keep(candidates, func(id testlog.ID) bool { return c.runsChangedFunction(run.ByTest[id]) })
	if len(witnesses) == 0 {
		witnesses = candidates[:min(len(candidates), maxNamed)]
		// What the whole run reached may be the work of other tests.
		if len(c.watch()) > 0 && (run.watch == nil || len(run.Coverage) > 0 && len(run.Tests) > len(witnesses)) {
			r := run.only(witnesses)
			r.watch = c.watch()
			run = c.runTests(ctx, r)
			c.cover(run)
			if passing := lists.Keep(witnesses, func(id testlog.ID) bool { return run.Status(id) == testlog.Passed }); len(passing) > 0 {
				witnesses = passing
			} else {
				run, witnesses = t.latest(candidates[0]), c.confirmWitnesses(ctx, t, witnesses) // it may need the tests before it
			}
		}
		witnesses = c.tied(ctx, t, run, witnesses)
	}
	if len(witnesses) > 0 && run == t.c { // it has passed only before the old code ran, which may be why it failed there
		again := c.runTests(ctx, run.around(witnesses).in(newCodeOldTests))
		witnesses = lists.Keep(witnesses, func(id testlog.ID) bool { return again.Status(id) == testlog.Passed })
	}
	vouches := c.beyondMeasure(t.suite, run.Coverage)
	for _, id := range witnesses {
		c.evidence.Witnesses = append(c.evidence.Witnesses, proof.Testimony{Name: t.name(id), Vouches: vouches})
	}
}

// needsNewCode reports whether a test whose file does not load on the old code is itself the reason.
// The compiler must point into it, or it must name or run a definition that the change adds, if there is any.
func (c *check) needsNewCode(t table, id testlog.ID) bool {
	var text string
	for _, change := range c.changes {
		if t.suite.UnitOf(change.Path) == id.Suite {
			text += definitionText(change.Path, change.After.Data, id)
			if isTestSide(change.Path) && t.b != nil && pointsInto(t.b.Text, change, id) {
				return true
			}
		}
	}
	addsAny := false
	for _, code := range c.code {
		for _, d := range code.added {
			if addsAny = true; hasWord(text, d.Base()) || d.Kind.Callable() && ran(d, t.latest(id).ByTest[id][code.path]) {
				return true
			}
		}
	}
	return !addsAny || text == ""
}

// pointsInto reports whether a compiler's output names a line of a test, as it does for a field that the old code lacks.
func pointsInto(output string, change disk.Change, id testlog.ID) bool {
	_, line := lineNamed(output, change.Path, change.After.Data, id)
	return line > 0
}

// tied returns the witnesses if the run, which is of little else, has to do with the change.
func (c *check) tied(ctx context.Context, t table, run *testRun, witnesses []testlog.ID) []testlog.ID {
	all := []coverage.Files{run.Coverage}
	for _, id := range witnesses {
		all = append(all, run.ByTest[id])
	}
	switch covered := coverage.Merge(all...); {
	case c.runsChangedFunction(covered):
		return witnesses
	case c.loadsChangedCode(covered) || len(c.beyondMeasure(t.suite, covered)) > 0:
		return c.confirmWitnesses(ctx, t, witnesses)
	}
	return nil
}

// confirmWitnesses tries old tests again. With so weak a tie to the change, one might have turned by chance.
func (c *check) confirmWitnesses(ctx context.Context, t table, witnesses []testlog.ID) []testlog.ID {
	if len(witnesses) == 0 || t.d.includes(witnesses[0]) && t.row(witnesses[0]).C != proof.Passed {
		return witnesses // it was written for this change
	}
	before := t.a
	if t.b.includes(witnesses[0]) {
		before = t.b
	}
	steady, _ := c.repeat(ctx, before, t.latest(witnesses[0]).cell, witnesses, func(testlog.ID) bool { return true }, 2)
	return steady
}
