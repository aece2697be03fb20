package brief

import (
	"slices"

	"twa/internal/code/syntax"
)

// The chance that the model needs a piece of context, as a share of the chance of the code that it serves.
// These are read and seldom edited, so no fix's lines can fit them.
const (
	helperShare = 0.06
	classShare  = 0.04
)

// The sizes up to which a helper or constant, and the rest of a file, count as small.
const (
	maxHelperTokens = 160
	maxRestTokens   = 600
)

// addContext adds to each file what it takes to understand and edit the candidates shown of it.
func (c *composer) addContext(shown []*candidate) {
	for i, file := range slices.Clone(c.order) {
		// uses maps each word of the shown code to the chance of the candidates that have it.
		uses, chance := map[string]float64{}, 0.0
		for _, user := range shown {
			if user.file != file {
				continue
			}
			chance += user.chance
			for word := range file.shownWords(user.views[0].lines) {
				uses[word] += user.chance
			}
			c.addClassHeader(user)
		}
		chance = min(chance, 1)
		c.addHelpers(file, uses)
		c.addImports(file, chance, i == 0)
		if len(file.lines) <= maxRestTokens && file.costOfShowing(file.all()) <= maxRestTokens {
			c.buy(&candidate{file: file, chance: c.weights.Rest * chance, views: []view{{file.all(), 1}}})
		}
	}
}

// shownWords returns the words in those of lines that are shown, outside comments.
func (s *source) shownWords(lines []int) map[string]bool {
	words := map[string]bool{}
	for _, line := range lines {
		if owner := s.owners[line]; !s.shown[line] || owner != nil && owner.Doc.Contains(line) {
			continue
		}
		for _, word := range wordsOf(s.lines[line]) {
			words[word] = true
		}
	}
	return words
}

// addClassHeader shows what the class of a method derives from.
func (c *composer) addClassHeader(method *candidate) {
	if method.unit == nil || method.unit.Parent < 0 {
		return
	}
	class := method.file.parsed.Definitions[method.unit.Parent]
	if class.Kind == syntax.Class || class.Kind == syntax.Impl {
		header := method.file.between(class.Line, class.HeaderEnd)
		c.buy(&candidate{file: method.file, chance: classShare * method.chance, views: []view{{header, 1}}})
	}
}

// addHelpers shows the file's small functions and constants that the shown code uses.
func (c *composer) addHelpers(file *source, uses map[string]float64) {
	classes := map[string]bool{"": true}
	for _, unit := range file.units {
		if file.shown[unit.Line] {
			classes[unit.Owner()] = true
		}
	}
	namesakes := map[string]int{}
	for _, d := range file.parsed.Definitions {
		namesakes[d.Base()]++
	}
	for _, d := range file.parsed.Definitions {
		// A method of another class is meant only if no other has its name, as when it is inherited.
		meant := classes[d.Owner()] || d.Kind == syntax.Method && namesakes[d.Base()] == 1
		chance := uses[d.Base()]
		if chance == 0 || !meant || d.Kind.Container() || d.Kind == syntax.Declaration {
			continue
		}
		code := slices.DeleteFunc(file.between(d.Start, d.End), func(line int) bool { return isFoldable(&d, line) })
		if file.costOfShowing(code) <= maxHelperTokens {
			c.buy(&candidate{file: file, chance: helperShare * chance, views: []view{{code, 1}}})
		}
	}
}

// addImports shows a file's imports, or those that the shown code uses. The
// last is always among them, as a place to add another.
func (c *composer) addImports(file *source, chance float64, required bool) {
	words := file.shownWords(file.all())
	var all, used, last []int
	for _, imp := range file.parsed.Imports {
		if imp.Local {
			continue
		}
		last = file.between(imp.Start, imp.End)
		all = append(all, last...)
		if slices.ContainsFunc(imp.Names, func(name string) bool { return words[name] }) {
			used = append(used, last...)
		}
	}
	if len(all) == 0 {
		return
	}
	block := file.between(all[0], all[len(all)-1])
	views := []view{{block, 1}, {merged(all), 1 - c.weights.Doc}, {merged(used, last), c.weights.UsedImports}}
	c.buy(&candidate{file: file, chance: c.weights.Imports * chance, views: views, required: required})
}
