package brief

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/code/syntax"
)

const (
	// minFollowed is the chance from which a definition's calls are followed. It bounds their number too.
	minFollowed = 0.15
	// followedShare is the chance that the model needs the code that does a definition's work, as a share of its own.
	followedShare = 0.15
	// maxDelegating is the most lines of a function that only passes its work on.
	maxDelegating = 3
	// minTable is the fewest lines of a value that is taken for a table.
	minTable = 3
)

var (
	// superCall matches super().name, super(A, self).name, super.name, parent::name, and a bare super.
	superCall = lazy.Regexp(`\b(?:super\b(?:(?:\([^()]*\))?\.(\w+))?|parent::(\w+))`)
	// reference matches a name with what leads to it, and a bracket if it is called.
	reference = lazy.Regexp(`(?:(\w*|\))(\.|->|::))?([A-Za-z_]\w*)(\(?)`)
)

// follow returns the code one step from the likeliest definitions, which they pass their work on to.
// It shares few words with the task, so the ranker passes over it.
func (c *composer) follow(ranked []*candidate) (found []*candidate) {
	for _, from := range ranked {
		if from.unit == nil || from.chance < minFollowed {
			continue
		}
		at := place{from.file, from.unit}
		chance := followedShare * from.chance
		next := slices.Concat(c.supers(at), c.delegates(at))
		for _, table := range at.tables() {
			if line, target, ok := c.dispatch(table); ok {
				entry := view{merged([]int{table.Line}, []int{line}), 1}
				found = append(found, &candidate{file: table.file, unit: table.Unit, chance: chance, views: []view{entry}})
				next = append(next, target)
			}
		}
		for _, p := range next {
			found = append(found, c.candidateFor(p, chance))
		}
	}
	return found
}

// code returns the lines of a unit's body that are neither blank nor comments.
func (p place) code() []int {
	_, body, _ := p.file.partsOf(p.Unit)
	return slices.DeleteFunc(body, func(line int) bool {
		text := strings.TrimSpace(p.file.lines[line])
		return len(wordsOf(text)) == 0 || isComment(text) || p.Doc.Contains(line)
	})
}

// supers returns the inherited methods that a method calls through super.
func (c *composer) supers(method place) (found []place) {
	class, ok := method.class()
	if !ok {
		return nil
	}
	var names []string
	for _, match := range superCall().FindAllStringSubmatch(method.file.text(method.code()), -1) {
		if name := cmp.Or(match[1], match[2], method.Base()); !slices.Contains(names, name) {
			names = append(names, name)
			if base, ok := c.inherited(class, name); ok {
				found = append(found, base)
			}
		}
	}
	return found
}

// delegates returns what a function calls if it does nothing else.
func (c *composer) delegates(function place) []place {
	if code := function.code(); function.IsFunction() && len(code) <= maxDelegating {
		return c.functionsIn(function, function.file.text(code), true)
	}
	return nil
}

// tables returns the values of several lines that a unit is, or uses in its own file.
func (p place) tables() (found []place) {
	words := append(wordsOf(p.file.text(p.code())), p.Base())
	for _, unit := range p.file.units {
		if unit.Kind == syntax.Variable && unit.End-unit.Start >= minTable && slices.Contains(words, unit.Base()) {
			found = append(found, place{p.file, unit})
		}
	}
	return found
}

// dispatch returns the entry of a table that has more of the task's words than any other, and the function that it names.
func (c *composer) dispatch(table place) (line int, target place, ok bool) {
	lines := table.code()
	slices.SortStableFunc(lines, func(a, b int) int { return cmp.Compare(table.file.weight(b), table.file.weight(a)) })
	if len(lines) < 2 || table.file.weight(lines[0]) == table.file.weight(lines[1]) {
		return 0, place{}, false
	}
	if targets := c.functionsIn(table, table.file.lines[lines[0]], false); len(targets) > 0 {
		return lines[0], targets[len(targets)-1], true
	}
	return 0, place{}, false
}

// functionsIn returns the project's functions that a piece of a unit's code names, or only those that it calls.
func (c *composer) functionsIn(from place, code string, onlyCalled bool) (found []place) {
	const maxReferences = 12
	for _, match := range reference().FindAllStringSubmatch(code, maxReferences) {
		receiver, qualified, name, called := match[1], match[2] != "", match[3], match[4] != ""
		if onlyCalled && !called {
			continue
		}
		if target, ok := c.function(from, receiver, qualified, name); ok && target.IsFunction() && target != from && !slices.Contains(found, target) {
			found = append(found, target)
		}
	}
	return found
}

// function resolves a name where that needs no types: a method of the same object, or a function that is in scope.
func (c *composer) function(from place, receiver string, qualified bool, name string) (place, bool) {
	isImported := func(name string) bool {
		return slices.ContainsFunc(from.file.parsed.Imports, func(imp syntax.Import) bool { return slices.Contains(imp.Names, name) })
	}
	onSelf := from.isSelf(receiver)
	if own, ok := from.file.method(from.Owner(), name); ok && (onSelf || !qualified) {
		return own, true
	}
	if class, ok := from.class(); ok && onSelf {
		return c.inherited(class, name)
	}
	if qualified && !isImported(receiver) {
		return place{}, false
	}
	target, ok := c.lookUp(from, name)
	switch {
	case !ok:
	case qualified:
		ok = strings.Contains("/"+target.file.path, "/"+receiver)
	case target.file != from.file:
		ok = isImported(name) || from.file.parsed.Language == "go" && from.file.reaches(target.file.path)
	}
	return target, ok
}

// isSelf reports whether a word in a method means its own object or class.
func (p place) isSelf(word string) bool {
	// In Go the receiver has a name of its own, which comes first in the header.
	return slices.Contains([]string{"self", "this", "cls", "Self"}, word) ||
		p.file.parsed.Language == "go" && p.Owner() != "" && slices.Index(wordsOf(p.file.lines[p.Line]), word) == 1
}

// overridden names the methods that a call of the likeliest one may reach instead. A fix often belongs there too.
func (c *composer) overridden(top *candidate) string {
	if top.unit == nil || top.chance < minFollowed || !top.unit.IsFunction() {
		return ""
	}
	var rows []string
	for _, p := range c.overrides(place{top.file, top.unit}) {
		if !p.file.shown[p.Line] {
			rows = append(rows, fmt.Sprintf("%s::%s", p.file.path, shortName(p.Name)))
		}
	}
	if len(rows) == 0 {
		return ""
	}
	return "Overrides: " + listed(rows, maxLookedUp) + "\n"
}
