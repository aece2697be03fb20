package verify

import (
	"context"
	"fmt"
	"path"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/code/index"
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
		if didRun := code.ranTopLevel(file); code.topLevel && (len(code.functions) == 0 || !didRun && file.Loaded) {
			sort("the top level of "+code.path, didRun)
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
	for id, files := range run.ByTest {
		if run.Status(id) == testlog.Passed {
			all = append(all, files)
		}
	}
	if slices.ContainsFunc(failing, func(id testlog.ID) bool { return id.Name != "" && len(run.ByTest) == 0 }) {
		c.mixed = append(c.mixed, run)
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
		helps := len(c.reachOf(coverage.Merge(c.covered, run.Coverage)).Missed) < len(c.reach().Missed)
		if helps && c.wantsReach() && len(passing) > 0 {
			c.cover(c.runTests(ctx, run.request.only(passing[:min(len(passing), maxNamed)])))
		}
	}
}

// doubtDanglingUses looks for code that still uses a name which the change has removed, and that no test ran.
func (c *check) doubtDanglingUses(ctx context.Context) {
	for _, code := range c.code {
		module := path.Base(index.ModulePath(code.path))
		for _, name := range code.removed {
			if defined, _ := c.files.Definitions(ctx, name); len(defined) > 0 || c.failed() {
				continue
			}
			uses, _ := c.files.References(ctx, name)
			for _, use := range uses {
				text, _ := c.files.Text(use.Path)
				if index.RoleOf(use.Path) == index.Source && path.Ext(use.Path) == path.Ext(code.path) && use.Path != code.path &&
					hasWord(string(text), module) && !c.imports(code.path, name) {
					c.doubt("%s still uses %s, which is gone from %s", use.Path, name, code.path)
				}
			}
		}
	}
}

// imports reports whether a file gets a name from elsewhere, and so still offers it.
func (c *check) imports(file, name string) bool {
	parsed, err := c.files.Parse(file)
	return err == nil && slices.ContainsFunc(parsed.Imports, func(i syntax.Import) bool { return slices.Contains(i.Names, name) })
}
