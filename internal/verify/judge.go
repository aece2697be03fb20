package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/runlog"
	"twa/internal/verify/proof"
	"twa/internal/verify/testlog"
)

const unfinishedText = "the nearest tests did not finish: `%s` %s"

// judge turns a table into evidence.
func (c *check) judge(ctx context.Context, t table) {
	entry := t.c.entry(t.suite.Usage())
	entry.Label = t.label()
	for _, run := range []*testRun{t.a, t.b, t.d} {
		if run != nil {
			entry.Seconds += run.Duration.Seconds()
		}
	}
	moved := t.moved()
	old := slices.Concat(t.with(proof.OldFailure), lists.Keep(t.with(proof.NewFailure), func(id testlog.ID) bool { return moved[id] }))
	entry.OldFailures = t.names(old)
	c.count(t, old)

	if t.wanted && c.blockUnmended(t, entry) {
		return
	}
	failing := lists.Keep(t.with(proof.Regression, proof.NewFailure), func(id testlog.ID) bool { return !moved[id] })
	if failing, run := c.confirmFailures(ctx, t, failing); len(failing) > 0 {
		c.block(entry, t.names(failing), c.describeRegressions(run, failing, old))
		return
	}
	c.judgeExpectations(ctx, t, lists.Keep(t.with(proof.Rewritten), func(id testlog.ID) bool { return !moved[id] && id.Name != "" }))
	c.evidence.Held.Lost = append(c.evidence.Held.Lost, t.names(t.withoutRenamedCases(t.with(proof.Lost)))...)
	c.doubtGaps(t, old)
	for _, run := range []*testRun{t.c, t.d} {
		if run != nil {
			c.cover(run)
		}
	}
	c.judgeWitnesses(ctx, t)

	if t.c.finished() && !t.c.Aborted {
		c.record(entry, runlog.Passed)
	} else if t.first || t.c.TimedOut {
		c.record(entry, runlog.NotVerified)
	}
}

// moved returns the old failures that the change has put in another file, under both their names.
func (t table) moved() map[testlog.ID]bool {
	moved := map[testlog.ID]bool{}
	gone := lists.Keep(t.with(proof.Rewritten), func(id testlog.ID) bool { return t.row(id).A == proof.Failed && t.row(id).D == proof.Absent })
	for _, id := range t.with(proof.NewFailure) {
		if i := slices.IndexFunc(gone, func(was testlog.ID) bool { return was.Name == id.Name }); i >= 0 {
			moved[id], moved[gone[i]] = true, true
		}
	}
	return moved
}

func (c *check) count(t table, old []testlog.ID) {
	s, held := t.suite, &c.evidence.Held
	held.Passed += len(t.c.With(testlog.Passed))
	held.OldFailures += len(lists.Keep(old, func(id testlog.ID) bool { return id != runnerID }))
	if len(t.c.Tests) == 0 && t.c.finished() || len(t.c.Tests) > 0 && !t.c.crashed() || t.d != nil && len(t.d.With(testlog.Passed)) > 0 {
		s.started = true
	} else {
		s.trouble = t.c.trouble()
	}
	done := len(t.c.finishedUnits())
	if held.Units, s.done = held.Units+done, s.done+done; done > 0 {
		s.spent, s.pace = s.spent+t.c.Duration, t.c.Duration/time.Duration(done)
	}
}

// blockUnmended demands that the tests which the task is about pass, and that they still run.
func (c *check) blockUnmended(t table, entry runlog.Check) bool {
	var failing, gone []testlog.ID
	for _, id := range c.goal.among(t.tests()) {
		switch row := t.row(id); {
		case row.D == proof.Failed:
			failing = append(failing, id)
		case row.A == proof.Failed && id.Name != "" && (row.D == proof.Absent || row.D == proof.Skipped) && !cmp.Or(t.a, t.c).failedCases[id]:
			gone = append(gone, id)
		}
	}
	entry.OldFailures = nil
	if len(failing) > 0 {
		run := t.latest(failing[0])
		c.block(entry, t.names(failing), describeTests(run))
	} else if len(gone) > 0 {
		c.block(entry, t.names(gone), fmt.Sprintf(goneText, list(t.names(gone))))
	}
	return len(failing)+len(gone) > 0
}

// doubtGaps names what a table leaves open.
func (c *check) doubtGaps(t table, old []testlog.ID) {
	if undecided := t.with(proof.Undecided); len(undecided) > 0 {
		c.doubt("%s fails, and did not run on the old code", list(t.names(undecided)))
	}
	if t.d != nil && !t.d.finished() && !t.d.crashed() && t.first {
		c.doubt("the new tests did not finish: %s", t.d.trouble())
	}
	if units := t.suite.units; t.first && t.c.TimedOut {
		report := c.note
		if t.wanted || t.suite.owner && (len(units) == 0 || !slices.Contains(t.c.finishedUnits(), units[0])) {
			report = c.doubt
		}
		report(unfinishedText, t.label(), t.c.trouble())
	}
	if t.first && t.suite.owner && slices.Contains(old, runnerID) && !t.c.crashed() {
		c.doubt("`%s` ends early with or without the change, so some tests did not run", t.suite.Usage())
	}
	// Both copies share the installed packages, so an upgrade breaks a test on both sides.
	if i := slices.IndexFunc(c.data(), isDependencyList); i >= 0 && len(old) > 0 {
		c.doubt("cannot tell whether %s failed before %s changed", list(t.names(old)), c.data()[i])
	}
}

func isDependencyList(file string) bool {
	name := path.Base(file)
	return strings.HasPrefix(name, "requirements") || index.RoleOf(name) == index.Generated && strings.Contains(name, "lock") &&
		name != "Cargo.lock" ||
		slices.Contains([]string{"pyproject.toml", "package.json", "Pipfile"}, name)
}
