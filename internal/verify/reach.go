package verify

import (
	"context"
	"fmt"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/code/syntax"
	"twa/internal/verify/coverage"
	"twa/internal/verify/proof"
	"twa/internal/verify/testlog"
)

// ran reports whether any of a function's body ran. Its header runs when it is defined.
func ran(function syntax.Definition, file coverage.File) bool {
	first := function.HeaderEnd + 1
	if first > function.End {
		first = function.Start
	}
	for line := first; line <= function.End; line++ {
		if file.Lines[line] == coverage.Ran {
			return true
		}
	}
	return false
}

// ranTopLevel reports whether the file was loaded, and not all of its changed top-level code was passed over.
func (c codeChange) ranTopLevel(file coverage.File) bool {
	known := lists.Keep(c.topLines, func(line int) bool { return file.Lines[line] != 0 })
	return file.Loaded && (len(known) == 0 || slices.ContainsFunc(known, func(line int) bool { return file.Lines[line] > coverage.Missed }))
}

// reach says what of the changed code the passing tests and checks have run so far.
func (c *check) reach() proof.Reach { return c.reachOf(c.covered) }

func (c *check) reachOf(covered coverage.Files) proof.Reach {
	reach := proof.Reach{Data: c.data()}
	sort := func(name string, didRun bool) {
		if didRun {
			reach.Ran = append(reach.Ran, name)
		} else {
			reach.Missed = append(reach.Missed, name)
		}
	}
	for _, code := range c.code {
		file, measured := covered[code.path]
		if code.deleted || !code.topLevel && len(code.functions) == 0 {
			continue
		} else if !measured {
			reach.Unmeasured = append(reach.Unmeasured, code.path)
			continue
		}
		missed := lists.Keep(code.lines, func(line int) bool { return file.Lines[line] == coverage.Missed })
		for _, function := range code.functions {
			didRun := ran(function, file)
			sort(code.path+"::"+function.Name, didRun)
			missed = slices.DeleteFunc(missed, func(line int) bool { return !didRun && function.Start <= line && line <= function.End })
		}
		if len(code.functions) == 0 { // an import may be there for a type checker alone
			sort("the top level of "+code.path, code.ranTopLevel(file) || code.onlyImports && file.Loaded)
		}
		for _, lines := range ranges(missed) {
			reach.Lines = append(reach.Lines, fmt.Sprintf("%s:%s", code.path, lines))
		}
	}
	return reach
}

func ranges(lines []int) (found []syntax.Range) {
	for _, line := range lines {
		if last := len(found) - 1; last >= 0 && found[last].End == line-1 {
			found[last].End = line
		} else {
			found = append(found, syntax.Range{Start: line, End: line})
		}
	}
	return found
}

// wantsReach reports whether measuring more could turn the verdict.
func (c *check) wantsReach() bool {
	reach := c.reach()
	return !c.failed() && (!c.wantsProof() || c.evidence.Refactor) && len(reach.Missed)+len(reach.Unmeasured) > 0
}

// cover takes in what the passing tests of a run reached.
func (c *check) cover(run *testRun) {
	failing := run.With(testlog.Failed)
	all := []coverage.Files{c.covered}
	// Tests of one name share their lines, as the cases of one function do.
	failingNames := map[string]bool{}
	for _, id := range failing {
		failingNames[definitionOf(id)] = true
	}
	for id, files := range run.ByTest {
		if run.Status(id) == testlog.Passed && !failingNames[definitionOf(id)] {
			all = append(all, files)
		}
	}
	if len(failing) > 0 && len(run.tests) == 0 {
		c.mixed = append(c.mixed, run)
	}
	if slices.ContainsFunc(failing, func(id testlog.ID) bool { return id.Name != "" && len(run.ByTest) == 0 }) {
		for file := range run.Coverage {
			all = append(all, coverage.Files{file: {}})
		}
	} else {
		all = append(all, run.Coverage)
	}
	c.covered = coverage.Merge(all...)
}

// measurePassingTests runs the passing tests of a run by themselves, where only that can tell what they reach.
func (c *check) measurePassingTests(ctx context.Context) {
	const maxNamed = 300
	for _, run := range slices.Clone(c.mixed) {
		passing := run.With(testlog.Passed)
		most := []coverage.Files{c.covered, run.Coverage}
		for _, id := range passing {
			most = append(most, run.ByTest[id])
		}
		helps := len(c.reachOf(coverage.Merge(most...)).Missed) < len(c.reach().Missed)
		if helps && c.wantsReach() && len(passing) > 0 {
			c.cover(c.runTests(ctx, run.only(passing[:min(len(passing), maxNamed)])))
		}
	}
}
