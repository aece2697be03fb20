package verify

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/syntax"
	"twa/internal/host/disk"
	"twa/internal/runlog"
	"twa/internal/verify/testlog"
)

// judgeExpectations records the tests that were changed to suit the new code, in both forms.
func (c *check) judgeExpectations(ctx context.Context, t table, rewritten []testlog.ID) {
	const shown = 5

	rewritten, _ = c.repeat(ctx, t.c, oldCodeOldTests, rewritten, func(testlog.ID) bool { return false }, 1)
	c.evidence.Held.Rewritten = append(c.evidence.Held.Rewritten, t.names(rewritten)...)
	for _, id := range rewritten {
		if diff := c.diffOf(t.suite, id); len(c.expectations) < shown && !slices.ContainsFunc(c.expectations, func(e runlog.Expectation) bool {
			return e.Diff == diff
		}) {
			c.expectations = append(c.expectations, runlog.Expectation{Test: t.name(id), Diff: diff})
		}
	}
}

// definitionText returns the source of a test, if a file's text holds it.
func definitionText(file, text string, id testlog.ID) string {
	for _, d := range syntax.Parse(file, []byte(text)).Find(definitionOf(id)) {
		return text[d.StartByte:d.EndByte] + "\n"
	}
	return ""
}

// diffOf returns the change to a test's function, or else to its file or the helpers.
func (c *check) diffOf(s *suite, id testlog.ID) string {
	const maxLines = 30

	var ofFunction, ofUnit, ofHelper string
	for _, change := range lists.Keep(c.changes, func(change disk.Change) bool {
		return (isTestSide(change.Path) || c.splitsTests(change)) && change.Before.Exists
	}) {
		text := func(state disk.State) string { return definitionText(change.Path, state.Data, id) }
		if whole := disk.Hunks(change.Before.Data, change.After.Data); s.UnitOf(change.Path) != id.Suite {
			ofHelper = cmp.Or(ofHelper, whole)
		} else {
			ofUnit, ofFunction = cmp.Or(ofUnit, whole), cmp.Or(ofFunction, disk.Hunks(text(change.Before), text(change.After)))
		}
	}
	lines := lists.Keep(strings.Split(cmp.Or(ofFunction, ofUnit, ofHelper), "\n"), func(line string) bool {
		return line != "" && !strings.HasPrefix(line, "@@")
	})
	return strings.Join(lines[:min(len(lines), maxLines)], "\n")
}
