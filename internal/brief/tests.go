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
	bestScore := 0.0
	for _, test := range related[:min(len(related), maxTestFiles)] {
		c.tests = append(c.tests, test.Path)
		if c.Failures != "" || c.snapshot.File(test.Path).Size > maxExampleFile {
			continue
		}
		file := c.open(test.Path)
		if file == nil {
			continue
		}
		for _, unit := range file.units {
			if score := c.likeness(file, unit) * math.Sqrt(test.Score); score > bestScore {
				lines := file.between(unit.Start, unit.End)
				c.example, bestScore = &candidate{file: file, unit: unit, chance: exampleShare * chance, views: []view{{lines, 1}}}, score
			}
		}
	}
}

// likeness returns how many of the task's words a short test has for its length. It is zero for other code.
func (c *composer) likeness(file *source, unit *locate.Unit) float64 {
	length := unit.End - unit.Start + 1
	header := strings.Join(file.lines[unit.Start:unit.Line+1], "\n")
	if !unit.IsFunction() || length > maxExampleLines || !strings.Contains(strings.ToLower(header), "test") {
		return 0
	}
	text := strings.Join(file.lines[unit.Start:unit.End+1], "\n")
	return (c.ranking.Weigh(text) + c.ranking.Weigh(unit.Name)) / math.Sqrt(float64(length+maxExampleLines/2))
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
