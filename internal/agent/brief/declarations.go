package brief

import (
	"slices"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/syntax"
	"twa/internal/code/terms"
)

const (
	maxDeclarations = 3
	// minDeclaration is the score from which a type that the task does not name is taken for such a place.
	minDeclaration = 0.02
	// maxExporting is how many of the likeliest definitions have their file's exports shown.
	maxExporting = 2
)

// declarations returns the places where a new name in the task may have to be declared: a struct, a type of options
// or a list of exports. The ranker looks for behaviour to change, so it puts them low, and any few lines of one will do.
func (c *composer) declarations() (found []*candidate) {
	if !c.opensWithNewName() {
		return nil
	}
	symbols := c.ranking.Symbols
	for _, symbol := range symbols[:min(len(symbols), maxConsidered)] {
		isType := (symbol.Kind == syntax.Class || symbol.Kind == syntax.Type) &&
			(symbol.Score >= minDeclaration || slices.Contains(c.task.openingWords, symbol.Base()))
		isExports := symbol.Name == "__all__" &&
			slices.ContainsFunc(symbols[:min(len(symbols), maxExporting)], func(s locate.Symbol) bool { return s.Path == symbol.Path })
		if !isType && !isExports || len(found) == maxDeclarations {
			continue
		}
		if at, ok := c.placeOf(symbol); ok {
			declaration := c.candidateFor(at, namedChance)
			declaration.required = true
			found = append(found, declaration)
		}
	}
	return found
}

// opensWithNewName reports whether the task's first paragraph has an identifier that no source file has.
func (c *composer) opensWithNewName() bool {
	names := new(terms.Set)
	for _, word := range lists.Keep(c.task.openingWords, isCompound) {
		if term, ok := terms.Whole(word); ok {
			names.Add(term)
		}
	}
	found := map[int]bool{}
	var hits []index.Hit
	for _, file := range c.snapshot.Shared().Files {
		if len(found) == names.Len() {
			break
		}
		if file.Role != index.Source {
			continue
		}
		for section := range file.Sections() {
			hits = section.AppendHits(hits[:0], names)
			for _, hit := range hits {
				found[int(hit.Term)] = true
			}
		}
	}
	return len(found) < names.Len()
}
