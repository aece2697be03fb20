package brief

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

// Code is chosen as by a buyer. Each piece has a chance of being needed and can
// be shown in several views, of different cost. The view whose worth most
// exceeds its price is taken, if any does. So a sure ranking gives a short brief,
// and several short candidates beat one long one.
const (
	// maxTokens bounds the code in a brief: the price rises until it fits.
	maxTokens = 5000
	// maxForcedTokens bounds a view that is shown although it is not worth its price.
	maxForcedTokens = 400

	minChance = 0.004
	// maxConsidered is how far down the ranking a definition is considered, unless the task names it.
	maxConsidered = 80
	// namedChance is the least chance of a definition that the task's title names, for the first maxNamed.
	// Further down, most names are there by chance, as in a sample or a traceback.
	namedChance = 0.03
	maxNamed    = 5
	// spelledChance is the least chance of a class that the task names in plain words, as in "the request context".
	spelledChance = 0.08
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

// gather returns all that might be shown, likeliest first.
func (c *composer) gather() []*candidate {
	ranked := c.rankedCandidates()
	candidates := likeliestFirst(slices.Concat(ranked, c.follow(ranked), c.declarations(), c.failingPlaces()))
	c.findTests(candidates)
	return candidates
}

func likeliestFirst(candidates []*candidate) []*candidate {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.chance, a.chance) })
	return candidates
}

// choose decides which lines are shown. The assertions serve the first candidate, and need no context of their own.
func (c *composer) choose(candidates, assertions []*candidate) {
	const maxRises = 20
	for rise := range maxRises {
		c.price = c.weights.Price * math.Pow(1.25, float64(rise))
		c.showNothing()
		var shown []*candidate
		for _, candidate := range candidates {
			if c.buy(candidate) {
				shown = append(shown, candidate)
			}
		}
		c.addContext(shown)
		for _, assertion := range assertions {
			c.buy(assertion)
		}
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
	nuisance := c.weights.NewFileTokens
	if slices.Contains(c.order, wanted.file) {
		nuisance = 0
	}
	for _, v := range wanted.views {
		cost := wanted.file.costOfShowing(v.lines)
		gain := wanted.chance*v.share - c.price*(float64(cost)+nuisance)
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
		isNamed := symbol.Named && named < maxNamed && slices.Contains(c.task.titleWords, symbol.Base())
		if i >= maxConsidered && !isNamed {
			continue
		}
		chance := c.chanceOf(symbol) * withDefinitions
		if isNamed {
			named++
			chance = max(chance, namedChance)
		}
		if chance < minChance {
			continue
		}
		if at, ok := c.placeOf(symbol); ok {
			found := c.candidateFor(at, chance)
			found.required = isNamed
			candidates = append(candidates, found)
		}
	}
	return candidates
}

// chanceOf turns the ranker's score, which says which one definition is to change, into the chance that showing it saves a read.
func (c *composer) chanceOf(symbol locate.Symbol) float64 {
	odds := math.Pow(symbol.Score, c.weights.ScorePower)
	if !symbol.Kind.Callable() {
		odds *= c.weights.NonFunction
	}
	if symbol.Kind == syntax.Class && c.task.spelled[strings.ToLower(symbol.Base())] {
		return max(odds/(1+odds), spelledChance)
	}
	return odds / (1 + odds)
}

func (c *composer) placeOf(symbol locate.Symbol) (place, bool) {
	if file := c.open(symbol.Path); file != nil {
		if i := slices.IndexFunc(file.units, func(u *locate.Unit) bool { return u.StartByte == symbol.StartByte }); i >= 0 {
			return place{file, file.units[i]}, true
		}
	}
	return place{}, false
}

func (c *composer) candidateFor(p place, chance float64) *candidate {
	header, body, doc := p.file.partsOf(p.Unit)
	return &candidate{file: p.file, unit: p.Unit, chance: chance, views: c.viewsOf(p.file, header, body, doc)}
}
