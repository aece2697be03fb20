package brief

import (
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
	"twa/internal/code/terms"
)

// The chance that the model needs a piece of context, as a share of the chance of the code that it serves.
// These are read and seldom edited, so no fix's lines can fit them.
const (
	helperShare = 0.04
	classShare  = 0.04
)

// bareImports is the part of a block of imports' worth that remains without the lines between them.
const bareImports = 0.94

// The sizes up to which a helper or constant, and the rest of a class or a file, count as small.
const (
	maxHelperTokens = 160
	maxClassTokens  = 1000
	maxRestTokens   = 1200
)

// addContext adds to each file what it takes to understand and edit the candidates shown of it.
func (c *composer) addContext(shown []*candidate) {
	for i, file := range slices.Clone(c.order) {
		// uses maps each word of the shown code to the chance of the candidates that have it.
		uses, classes, chance := map[string]float64{}, map[*locate.Unit]float64{}, 0.0
		for _, user := range shown {
			if user.file != file {
				continue
			}
			chance += user.chance
			for name := range user.uses() {
				uses[name] += user.chance
			}
			if class, ok := user.class(); ok {
				classes[class.Unit] += user.chance
			}
		}
		for _, unit := range file.units {
			if classes[unit] > 0 {
				c.addClass(place{file, unit}, min(classes[unit], 1))
			}
		}
		chance = min(chance, 1)
		c.addHelpers(file, uses)
		c.addImports(file, chance, i == 0)
		c.buyIfSmall(file, file.all(), c.weights.Rest*chance, maxRestTokens)
	}
}

// buyIfSmall offers lines as one piece, unless they would add more than limit tokens.
func (c *composer) buyIfSmall(file *source, lines []int, chance float64, limit int) {
	if len(lines) <= limit && file.costOfShowing(lines) <= limit {
		c.buy(&candidate{file: file, chance: chance, views: []view{{lines, 1}}})
	}
}

// shownCode returns the text of those of lines that are shown, less comments and documentation.
func (s *source) shownCode(lines []int) (code []string) {
	for _, line := range lines {
		owner := s.owners[line]
		if s.shown[line] && !isComment(strings.TrimSpace(s.lines[line])) && (owner == nil || !owner.Doc.Contains(line)) {
			code = append(code, s.lines[line])
		}
	}
	return code
}

// class returns the class that a candidate is or is in.
func (d *candidate) class() (place, bool) {
	if d.unit == nil {
		return place{}, false
	}
	if d.unit.Kind == syntax.Class || d.unit.Kind == syntax.Impl {
		return place{d.file, d.unit}, true
	}
	class, ok := place{d.file, d.unit}.class()
	return class, ok && class.Kind != syntax.Module
}

// addClass shows what a class derives from and, if it is small, all of its code.
func (c *composer) addClass(class place, chance float64) {
	file := class.file
	c.buy(&candidate{file: file, chance: classShare * chance, views: []view{{file.between(class.Line, class.HeaderEnd), 1}}})
	c.buyIfSmall(file, file.withoutDoc(class.Definition), c.weights.Class*chance, maxClassTokens)
}

func (s *source) withoutDoc(d *syntax.Definition) []int {
	return slices.DeleteFunc(s.between(d.Start, d.End), func(line int) bool { return isFoldable(d, line) })
}

// namesSelf lists the languages in which a method must name its object to reach a member.
var namesSelf = []string{"python", "go", "javascript", "typescript", "tsx", "php", "rust"}

// uses returns the names in a candidate's shown code. One that may mean a member in its file starts with a dot.
// A plain word after another object, as in headers.get, is taken for that object's.
func (d *candidate) uses() map[string]bool {
	names := map[string]bool{}
	bareMembers := !slices.Contains(namesSelf, d.file.parsed.Language)
	for _, text := range d.file.shownCode(d.views[0].lines) {
		data, previous, previousEnd := []byte(text), "", 0
		for start, end := terms.Next(data, 0); start < end; start, end = terms.Next(data, end) {
			word, gap := text[start:end], text[previousEnd:start]
			isBare := !strings.HasSuffix(gap, ".") && !strings.HasSuffix(gap, "->") && !strings.HasSuffix(gap, "::")
			if isBare {
				names[word] = true
			}
			if isBare && bareMembers || !isBare && (d.unit != nil && place{d.file, d.unit}.isSelf(previous) || isCompound(word)) {
				names["."+word] = true
			}
			previous, previousEnd = word, end
		}
	}
	return names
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
		if d.Kind == syntax.Method || d.Parent >= 0 && file.parsed.Definitions[d.Parent].Kind == syntax.Class {
			chance = uses["."+d.Base()]
		}
		if chance == 0 || !meant || d.Kind.Container() || d.Kind == syntax.Declaration {
			continue
		}
		c.buyIfSmall(file, file.withoutDoc(&d), helperShare*chance, maxHelperTokens)
	}
}

// addImports shows a file's imports, or those that the shown code uses. The
// last is always among them, as a place to add another.
func (c *composer) addImports(file *source, chance float64, required bool) {
	words := map[string]bool{}
	for _, word := range wordsOf(strings.Join(file.shownCode(file.all()), "\n")) {
		words[word] = true
	}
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
	views := []view{{block, 1}, {merged(all), bareImports}, {merged(used, last), c.weights.UsedImports}}
	c.buy(&candidate{file: file, chance: c.weights.Imports * chance, views: views, required: required})
}
