package brief

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/syntax"
	"twa/internal/code/terms"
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

const (
	// assertionShare is the chance that the model needs an assertion on a function, as a share of the function's own.
	assertionShare = 0.04
	maxAssertions  = 2
	// bareAssertion is the part of a test's worth that lies in one assertion.
	bareAssertion = 0.7
	// assertionReach is how many lines below a call its assertion may be.
	assertionReach = 3
)

var assertion = lazy.Regexp(`(?i)assert|\bexpect\b|\brequire\.[A-Z]\w+\(t|\.should\b|\.raises\(|\bt\.(?:Error|Fatal|is\b|\w*equal)`)

// assertions returns what the tests expect of the likeliest function, those with most of the task's words first.
// They tell the model what must keep working, and how to call the function in its own check.
func (c *composer) assertions(top *candidate) (found []*candidate) {
	if top.unit == nil || !top.unit.IsFunction() || top.chance < minFollowed {
		return nil
	}
	name := top.unit.Base()
	// A common name in a test that lacks the class is likely to be another's method.
	owner := ""
	if top.unit.Owner() != "" && len(c.definers(name, "")) > 1 {
		owner = syntax.Definition{Name: top.unit.Owner()}.Base()
	}
	var calls []assertedCall
	for _, path := range append(slices.Clone(c.tests), top.file.path) {
		if text, err := c.snapshot.Text(path); err != nil || !bytes.Contains(text, []byte(name+"(")) || !bytes.Contains(text, []byte(owner)) {
			continue
		}
		if file := c.open(path); file != nil {
			calls = append(calls, file.assertionsOn(name, file != top.file)...)
		}
	}
	slices.SortStableFunc(calls, func(a, b assertedCall) int { return cmp.Compare(b.weight, a.weight) })
	for _, call := range calls[:min(len(calls), maxAssertions)] {
		views := []view{{call.lines, bareAssertion}}
		if test := call.unit; test != nil && test.IsFunction() {
			views = []view{{call.file.between(test.Start, test.End), 1}, {merged([]int{test.Line}, call.lines), bareAssertion}}
		}
		found = append(found, &candidate{file: call.file, unit: call.unit, chance: assertionShare * top.chance, views: views})
	}
	return found
}

// assertedCall is the lines from a call to its assertion, with how much of the task's vocabulary they have.
type assertedCall struct {
	file   *source
	unit   *locate.Unit
	lines  []int
	weight float64
}

// assertionsOn returns the calls of a function that an assertion holds or follows, weighed by the task's words.
// In a file that is not a test, only the tests count that it holds beside its code, as in Rust.
func (s *source) assertionsOn(name string, isTest bool) (found []assertedCall) {
	all := s.all()
	for line := 1; line < len(s.lines); line++ {
		unit, text := s.owners[line], s.lines[line]
		if !strings.Contains(text, name+"(") || !terms.HasWord([]byte(text), []byte(name)) || isComment(strings.TrimSpace(text)) ||
			unit != nil && unit.Line == line || !isTest && (unit == nil || !strings.HasPrefix(unit.Name, "test")) {
			continue
		}
		below := slices.IndexFunc(s.between(line, line+assertionReach), func(l int) bool {
			return s.owners[l] == unit && assertion().MatchString(s.lines[l])
		})
		if below < 0 {
			continue
		}
		first, end := s.wholeStatements(all, line-1, line+below)
		call := assertedCall{file: s, unit: unit, lines: all[first:end]}
		for _, l := range call.lines {
			call.weight = max(call.weight, s.weight(l))
		}
		found, line = append(found, call), end
	}
	return found
}
