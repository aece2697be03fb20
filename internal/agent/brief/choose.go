package brief

import (
	"cmp"
	"math"
	"slices"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

// Code is chosen as by a buyer. Each piece has a chance of being needed and can
// be shown in several views, of different cost. The view whose worth most
// exceeds its price is taken, if any does. So a sure ranking gives a short brief,
// and several short candidates beat one long one.
const (
	basePrice = 0.00015
	// maxTokens bounds the code in a brief: the price rises until it fits.
	maxTokens = 3000
	// maxForcedTokens bounds a view that is shown although it is not worth its price.
	maxForcedTokens = 400
	// newFileTokens is charged for quoting one more file: a scrap of one is seldom enough to fix it.
	newFileTokens = 30

	minChance = 0.004
	// namedChance is the least chance of a definition that the task names, for the first maxNamed.
	namedChance = 0.03
	maxNamed    = 5
	// maxPlainFiles is how far down the ranking a file without definitions is considered.
	maxPlainFiles = 3
)

// candidate is a piece of code that the model may need.
type candidate struct {
	file *source
	// unit is nil for lines outside any definition.
	unit   *locate.Unit
	chance float64
	views  []view
	// required is set if some view must be shown, whatever the price.
	required bool
}

// view is one way to show a candidate. share is the part of its worth that the lines give.
type view struct {
	lines []int
	share float64
}

// choose decides which lines are shown.
func (c *composer) choose(phrases []*candidate) {
	candidates := slices.Concat(c.rankedCandidates(), c.failingPlaces(), phrases)
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.chance, a.chance) })
	c.findTests(candidates)

	const maxRises = 20
	for rise := range maxRises {
		c.price = basePrice * math.Pow(1.25, float64(rise))
		c.showNothing()
		var shown []*candidate
		for _, candidate := range candidates {
			if c.buy(candidate) {
				shown = append(shown, candidate)
			}
		}
		c.addContext(shown)
		for _, file := range c.order {
			file.unfoldShort()
		}
		if c.tokens() <= c.room(maxTokens) {
			return
		}
	}
}

// buy shows the best view of a candidate, and reports whether there was one worth showing.
func (c *composer) buy(wanted *candidate) bool {
	var best []int
	bestGain := math.Inf(-1)
	nuisance := newFileTokens
	if slices.Contains(c.order, wanted.file) {
		nuisance = 0
	}
	for _, v := range wanted.views {
		cost := wanted.file.costOfShowing(v.lines)
		gain := wanted.chance*v.share - c.price*float64(cost+nuisance)
		if len(v.lines) > 0 && gain > bestGain && (gain > 0 || wanted.required && cost <= maxForcedTokens) {
			best, bestGain = v.lines, gain
		}
	}
	if best != nil {
		c.show(wanted.file, best)
	}
	return best != nil
}

func (c *composer) rankedCandidates() []*candidate {
	var candidates []*candidate
	// The scores of definitions leave out the chance that the fix is in a file with none.
	withDefinitions := 1.0
	for _, ranked := range c.ranking.Files[:min(len(c.ranking.Files), maxPlainFiles)] {
		if ranked.Score < minChance || slices.ContainsFunc(c.ranking.Symbols, func(s locate.Symbol) bool { return s.Path == ranked.Path }) {
			continue
		}
		if file := c.open(ranked.Path); file != nil {
			withDefinitions -= ranked.Score
			candidates = append(candidates, &candidate{file: file, chance: ranked.Score, views: c.viewsOf(file, nil, file.all(), nil)})
		}
	}
	named := 0
	for i, symbol := range c.ranking.Symbols {
		chance := symbol.Score * withDefinitions
		isNamed := symbol.Named && named < maxNamed
		if isNamed {
			named++
			chance = max(chance, namedChance)
		}
		if chance < minChance {
			continue
		}
		if found := c.definition(symbol.Path, symbol.Definition, chance); found != nil {
			found.required = isNamed || i == 0
			candidates = append(candidates, found)
		}
	}
	return candidates
}

// definition returns a candidate for the unit that starts where d does, or nil.
func (c *composer) definition(path string, d syntax.Definition, chance float64) *candidate {
	file := c.open(path)
	if file == nil {
		return nil
	}
	i := slices.IndexFunc(file.units, func(u *locate.Unit) bool { return u.StartByte == d.StartByte })
	if i < 0 {
		return nil
	}
	unit := file.units[i]
	header, body, doc := file.partsOf(unit)
	return &candidate{file: file, unit: unit, chance: chance, views: c.viewsOf(file, header, body, doc)}
}
