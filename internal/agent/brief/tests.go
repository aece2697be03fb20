package brief

import (
	"slices"
	"strings"

	"twa/internal/code/index"
)

const maxTestFiles, maxTestedNames = 2, 3

// findTests finds the tests of the likeliest file.
func (c *composer) findTests(candidates []*candidate) {
	top := slices.IndexFunc(candidates, func(found *candidate) bool { return c.snapshot.File(found.file.path).Role != index.Test })
	if top < 0 {
		return
	}
	change := index.Change{Path: candidates[top].file.path}
	for _, found := range candidates {
		if found.file.path == change.Path && found.unit != nil && len(change.Names) < maxTestedNames {
			change.Names = append(change.Names, found.unit.Name)
		}
	}
	related := c.snapshot.RelatedTests(change)
	for _, test := range related[:min(len(related), maxTestFiles)] {
		c.tests = append(c.tests, test.Path)
	}
}

// nearestTests names the test files that the brief does not quote.
func (c *composer) nearestTests() string {
	names := slices.DeleteFunc(slices.Clone(c.tests), func(path string) bool { return slices.Contains(c.order, c.sources[path]) })
	if len(names) == 0 {
		return ""
	}
	return "Nearest tests: " + strings.Join(names, " ") + "\n"
}
