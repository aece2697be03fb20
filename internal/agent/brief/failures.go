package brief

import (
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/index"
	"twa/internal/code/syntax"
)

const (
	// failingChance is the chance that the model needs a place where a check fails, for the first maxFailing.
	failingChance = 0.08
	maxFailing    = 8
	// failingMargin is how many lines are shown on each side of a failing line, at least.
	failingMargin = 3
)

// placePattern matches path:12, path(12, "path", line 12 and path::Class::test.
var placePattern = lazy.Regexp(`([\pL\w@+./-]+\.\w+)(?:(?::|\(|", line )(\d+)|::([\w:]+))`)

// failingPlaces returns the places that the failures name. The ranker looks for
// the code to change and so passes over tests, but a failing test must be seen.
func (c *composer) failingPlaces() []*candidate {
	var candidates []*candidate
	var seen []string
	for _, match := range placePattern().FindAllStringSubmatch(c.Failures, -1) {
		if len(candidates) == maxFailing || slices.Contains(seen, match[0]) {
			continue
		}
		seen = append(seen, match[0])
		file := c.open(c.resolve(match[1]))
		if file == nil {
			continue
		}
		line, _ := strconv.Atoi(match[2])
		if named := file.parsed.Find(match[3]); len(named) > 0 {
			line = named[0].Line
		}
		if line < 1 || line >= len(file.lines) {
			continue
		}
		place := file.around(line)
		place.chance, place.required = failingChance, true
		candidates = append(candidates, place)
	}
	return candidates
}

// around returns a candidate that shows a line with its definition, or with its neighbours.
func (s *source) around(line int) *candidate {
	place := &candidate{file: s, unit: s.owners[line]}
	near := s.between(line-failingMargin, line+failingMargin)
	if place.unit == nil || place.unit.Kind == syntax.Module {
		place.views = []view{{near, 1}}
	} else {
		header, body, doc := s.partsOf(place.unit)
		place.views = []view{{merged(header, body, doc, []int{line}), 1}, {merged(header, near), 0.5}}
	}
	return place
}

// resolve returns the workspace's file that a printed path means, or "". A
// runner may print it absolute, or relative to a folder of its own.
func (c *composer) resolve(printed string) string {
	printed = strings.TrimPrefix(printed, "./")
	if index.RoleOf(printed) == index.Vendored {
		return ""
	}
	for tail, more := printed, true; more; _, tail, more = strings.Cut(tail, "/") {
		if c.snapshot.File(tail) != nil {
			return tail
		}
	}
	var found []string
	for _, file := range c.snapshot.Files {
		if strings.HasSuffix(file.Path, "/"+printed) {
			found = append(found, file.Path)
		}
	}
	if len(found) != 1 {
		return ""
	}
	return found[0]
}
