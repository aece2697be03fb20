package brief

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/locate"
)

const (
	maxTestFiles = 2
	// exampleShare is the worth of a test to imitate, as a share of the chance that its subject is the code to change.
	exampleShare = 0.04
	// maxExampleLines keeps the example short, and maxExampleFile keeps the search for it quick.
	maxExampleLines = 20
	maxExampleFile  = 256 << 10
)

// findTests finds the tests of the likeliest file, and among them one beside which a new test can go.
func (c *composer) findTests(candidates []*candidate) {
	top := slices.IndexFunc(candidates, func(found *candidate) bool { return c.snapshot.File(found.file.path).Role != index.Test })
	if top < 0 {
		return
	}
	change, chance := index.Change{Path: candidates[top].file.path}, 0.0
	for _, found := range candidates {
		if found.file.path != change.Path {
			continue
		}
		if chance += found.chance; found.unit != nil && len(change.Names) < 3 {
			change.Names = append(change.Names, found.unit.Name)
		}
	}
	related := c.snapshot.RelatedTests(change)
	for _, test := range related[:min(len(related), maxTestFiles)] {
		c.tests = append(c.tests, test.Path)
	}
	if len(c.tests) == 0 || c.Failures != "" || c.snapshot.File(c.tests[0]).Size > maxExampleFile {
		return
	}
	if file := c.open(c.tests[0]); file != nil {
		if unit := c.likestTest(file); unit != nil {
			c.example = &candidate{file: file, unit: unit, chance: exampleShare * chance, views: []view{{file.between(unit.Start, unit.End), 1}}}
		}
	}
}

// likestTest returns the short test that has most of the task's words for its length, or nil.
func (c *composer) likestTest(file *source) *locate.Unit {
	var best *locate.Unit
	bestScore := 0.0
	for _, unit := range file.units {
		length := unit.End - unit.Start + 1
		if !unit.IsFunction() || length > maxExampleLines {
			continue
		}
		header := strings.Join(file.lines[unit.Start:unit.Line+1], "\n")
		if !strings.Contains(strings.ToLower(header), "test") {
			continue
		}
		text := strings.Join(file.lines[unit.Start:unit.End+1], "\n")
		if score := (c.ranking.Weigh(text) + c.ranking.Weigh(unit.Name)) / math.Sqrt(float64(length+maxExampleLines/2)); score > bestScore {
			best, bestScore = unit, score
		}
	}
	return best
}

// nearestTests names the test files that the brief does not quote.
func (c *composer) nearestTests() string {
	var names []string
	for _, path := range c.tests {
		switch {
		case slices.Contains(c.order, c.sources[path]):
		case c.example != nil && c.example.file.path == path:
			names = append(names, fmt.Sprintf("%s:%d-%d", path, c.example.unit.Start, c.example.unit.End))
		default:
			names = append(names, path)
		}
	}
	if len(names) == 0 {
		return ""
	}
	return "Nearest tests: " + strings.Join(names, " ") + "\n"
}
