package verify

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

// relatedTests returns the test files, likeliest to break first. Those beside a changed fixture lead.
func (c *check) relatedTests() (files []string) {
	tests := lists.Keep(c.project.Files, index.IsTestFile)
	if len(tests) <= smallSuite {
		return nil
	}
	for _, file := range lists.Keep(pathsOf(c.changes), isFixture) {
		beside := lists.Keep(tests, func(test string) bool { return subpath.Within(test, path.Dir(file)) })
		files = append(files, beside[:min(len(beside), nearUnits/2)]...)
	}
	var sources []index.Change
	var text strings.Builder
	for _, code := range c.code {
		if code.isNew && slices.ContainsFunc(c.code, func(other codeChange) bool { return !other.isNew }) {
			continue // old tests can reach a new file only through an old one
		}
		change := index.Change{Path: code.path}
		for _, d := range slices.Concat(code.functions, code.removed) {
			change.Names = append(change.Names, d.Name)
		}
		sources = append(sources, change)
		text.WriteString(c.changedText(code))
	}
	for _, file := range c.data() {
		if len(c.code) == 0 || index.RoleOf(file) == index.Other {
			sources = append(sources, index.Change{Path: file})
		}
	}
	for _, test := range c.files.RankTests(text.String(), sources...) {
		files = append(files, test.Path)
	}
	return lists.Distinct(files)
}

// changedText returns the changed functions of a file, and its other changed lines.
func (c *check) changedText(code codeChange) string {
	source, _ := c.files.Text(code.path) // a deleted file has none
	var text strings.Builder
	number := 0
	for line := range strings.Lines(string(source)) {
		number++
		if slices.Contains(code.topLines, number) ||
			slices.ContainsFunc(code.functions, func(d syntax.Definition) bool { return d.Start <= number && number <= d.End }) {
			text.WriteString(line)
		}
	}
	return text.String()
}
