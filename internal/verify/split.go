package verify

import (
	"slices"
	"strings"

	"twa/internal/host/disk"
	"twa/internal/verify/testlog"
)

// withoutTests returns a change less the tests that stand among its code.
func (c *check) withoutTests(change disk.Change) disk.Change {
	if split, ok := c.splits[change.Path]; ok {
		return split.Code
	}
	return change
}

func (c *check) onlyTestsOf(file string) bool {
	split, ok := c.splits[file]
	return ok && split.OnlyTests()
}

// splitsTests reports whether a change is in part to tests that a file's name does not tell of.
func (c *check) splitsTests(change disk.Change) bool {
	split, ok := c.splits[change.Path]
	return ok && split.OldTests != change.After
}

// dropShiftedLines forgets the coverage of files in which the old tests have moved the new code's lines.
func (c *check) dropShiftedLines(run *testRun) {
	for _, change := range c.changes {
		if run.cell == newCodeOldTests && c.splitsTests(change) {
			delete(run.Coverage, change.Path)
		}
	}
}

func (s *suite) noteEdits(unit string, change disk.Change) {
	before, after := readVersion(change.Path, change.Before.Data), readVersion(change.Path, change.After.Data)
	for _, d := range after.Definitions {
		if !before.has(after, d) {
			s.editedTests = append(s.editedTests, testlog.ID{Suite: unit, Name: d.Name})
		}
	}
}

// hasEdited reports whether a test's own text has changed. A runner may add modules to its
// name, or leave out its class. A test without a unit is a whole program, which any edit may concern.
func (s *suite) hasEdited(id testlog.ID) bool {
	name := "." + definitionOf(id)
	return id.Suite == "" && s.helpers || slices.ContainsFunc(s.editedTests, func(edited testlog.ID) bool {
		return edited.Suite == id.Suite && (strings.HasSuffix(name, "."+edited.Name) || strings.HasSuffix("."+edited.Name, name))
	})
}
