package verify

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
)

// relatedTests returns the test files that bear on the change, likeliest first:
// those beside a changed fixture or named after a changed function, those of the
// changed files, and those of their callers.
func (c *check) relatedTests(ctx context.Context) (files []string) {
	tests := lists.Keep(c.project.Files, index.IsTestFile)
	if len(tests) <= smallSuite {
		return nil
	}
	var sources []index.Change
	for _, file := range pathsOf(c.changes) {
		if dir := path.Dir(file); isFixture(file) {
			beside := lists.Keep(tests, func(test string) bool { return subpath.Within(test, dir) })
			files = append(files, beside[:min(len(beside), nearUnits/2)]...)
		} else if !isTestSide(file) && !isCode(file) {
			sources = append(sources, index.Change{Path: file})
		}
	}
	for _, code := range c.code {
		if code.isNew && slices.ContainsFunc(c.code, func(other codeChange) bool { return !other.isNew }) {
			continue // old tests can reach a new file only through an old one
		}
		change := index.Change{Path: code.path}
		for _, gone := range code.removed {
			change.Names = append(change.Names, gone.Name)
		}
		for _, function := range code.functions {
			change.Names = append(change.Names, function.Name)
			named := lists.Keep(tests, func(test string) bool { return index.TestSubject(test) == strings.Trim(function.Base(), "_") })
			files = append(files, named[:min(len(named), 1)]...)
		}
		sources = append(sources, change)
	}
	own := c.files.RelatedTests(sources...)
	for _, test := range append(own[:min(len(own), 2*nearUnits)], c.files.RankTests(append(sources, c.callers(ctx, sources)...)...)...) {
		files = append(files, test.Path)
	}
	return lists.Distinct(files)
}

// Callers are found by name alone, so a name with many uses says nothing.
const (
	maxTracedNames = 8
	maxCallerFiles = 8
)

// callers returns the definitions in source files that call a changed one.
func (c *check) callers(ctx context.Context, changes []index.Change) []index.Change {
	var callers []index.Change
	traced := 0
	for _, change := range changes {
		for _, name := range change.Names {
			if traced++; traced > maxTracedNames {
				return callers
			}
			uses, _ := c.files.References(ctx, name)
			found := make(map[string][]string)
			for _, use := range lists.Keep(uses, func(use index.Use) bool { return use.Call && index.RoleOf(use.Path) == index.Source }) {
				found[use.Path] = append(found[use.Path], use.Within)
			}
			if len(found) > maxCallerFiles {
				continue
			}
			for _, file := range slices.Sorted(maps.Keys(found)) {
				callers = append(callers, index.Change{Path: file, Names: found[file]})
			}
		}
	}
	return callers
}
