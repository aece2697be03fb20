package locate

import (
	"math"
	"slices"
	"strings"

	"twa/internal/code/terms"
)

// The features of a definition. Those before defScaled are divided by the best candidate's.
const (
	defWords = iota * views
	defName
	defLocal
	defRest
)

const (
	defHeader = defRest + iota
	defRarest
	defScaled
)

const (
	defFile = defScaled + iota
	defFileShare
	defFileCrowd
	defInFile
	defRankInFile
	defNameCovered
	defNameInTitle
	defNameWhole
	defOwnerCovered
	defOwnerInTitle
	defNamed
	defNamedProse
	defNamedTitle
	defNamedMember
	defOwnerNamed
	defOwnerNamedTitle
	defConstructor
	defFrame
	defInnerFrame
	defLine
	defPhrases
	defPhrasesBest
	defCalledByNamed
	defCalledByBest
	defCallsBest
	defUsesNamed
	defCallers
	defSiblings
	defNeighbours
	defNamesake
	defSize
	defBranches
	defIsClass
	defClassNamed
	defClassSize
	defIsValue
	defValueNamed
	defIsPrivate
	defIsSpecial
	defIsMember
	definitionFeatureCount
)

var definitionFeatures = [definitionFeatureCount]feature{
	{name: "text"}, {name: "text.title"}, {name: "text.code"}, {name: "text.prose"},
	{name: "name"}, {name: "name.title"}, {name: "name.code"}, {name: "name.prose"},
	{name: "local"}, {name: "local.title"}, {name: "local.code"}, {name: "local.prose"},
	defHeader:          {name: "header"},
	defRarest:          {name: "rarest"},
	defFile:            {name: "file", prior: 1},
	defFileShare:       {name: "file.share"},
	defFileCrowd:       {name: "file.crowd"},
	defInFile:          {name: "infile"},
	defRankInFile:      {name: "infile.rank"},
	defNameCovered:     {name: "covered"},
	defNameInTitle:     {name: "covered.title"},
	defNameWhole:       {name: "covered.whole"},
	defOwnerCovered:    {name: "owner"},
	defOwnerInTitle:    {name: "owner.title"},
	defNamed:           {name: "named"},
	defNamedProse:      {name: "named.prose"},
	defNamedTitle:      {name: "named.title"},
	defNamedMember:     {name: "named.member"},
	defOwnerNamed:      {name: "owner.named"},
	defOwnerNamedTitle: {name: "owner.named.title"},
	defConstructor:     {name: "constructor"},
	defFrame:           {name: "frame"},
	defInnerFrame:      {name: "frame.inner"},
	defLine:            {name: "line"},
	defPhrases:         {name: "phrases"},
	defPhrasesBest:     {name: "phrases.best"},
	defCalledByNamed:   {name: "called.named"},
	defCalledByBest:    {name: "called.best"},
	defCallsBest:       {name: "calls.best"},
	defUsesNamed:       {name: "calls.named"},
	defCallers:         {name: "callers"},
	defSiblings:        {name: "siblings"},
	defNeighbours:      {name: "neighbours"},
	defNamesake:        {name: "namesake"},
	defSize:            {name: "size"},
	defBranches:        {name: "branches"},
	defIsClass:         {name: "is.class"},
	defClassNamed:      {name: "is.class.named"},
	defClassSize:       {name: "is.class.size"},
	defIsValue:         {name: "is.value"},
	defValueNamed:      {name: "is.value.named"},
	defIsPrivate:       {name: "is.private"},
	defIsSpecial:       {name: "is.special"},
	defIsMember:        {name: "is.member"},
}

// SetFileScore puts the score of a definition's file among the definition's features.
func SetFileScore(features []float32, score float64) {
	features[defFile] = float32(math.Log(score + 1e-9))
	features[defFileShare] = float32(score)
}

func (c *candidate) view(feature int) *byView { return (*byView)(c.features[feature:]) }

func (s *search) describeDefinitions(candidates []*candidate) {
	s.scoreBodies(candidates)
	s.scoreNames(candidates)
	var best [defScaled]float32
	for _, c := range candidates {
		for i := range best {
			best[i] = max(best[i], c.features[i])
		}
	}
	for _, c := range candidates {
		for i, top := range best {
			if top > 0 {
				c.features[i] /= top
			}
		}
		SetFileScore(c.features, c.file.score)
		c.describeKind()
	}
	scoreFrames(candidates, s.places)
	scoreCalls(candidates)
	scoreSurroundings(candidates)
}

func (s *search) scoreBodies(candidates []*candidate) {
	lengths, phrases := make([]int32, len(candidates)), make([][]phrase, len(candidates))
	holders, last := make([]int32, s.set.Len()), make([]*candidate, s.set.Len())
	for i, c := range candidates {
		text, branches := c.file.text, int32(0)
		for _, span := range c.spans {
			before, after := text.bounds(span)
			c.hits = append(c.hits, text.hits[before.hits:after.hits]...)
			phrases[i] = append(phrases[i], text.phrases[before.phrases:after.phrases]...)
			c.uses = append(c.uses, text.uses[before.uses:after.uses]...)
			lengths[i] += after.length - before.length
			branches += after.branches - before.branches
		}
		slices.Sort(c.uses)
		c.uses = slices.Compact(c.uses)
		c.features[defSize], c.features[defBranches] = log1p(lengths[i])/2, log1p(branches)
		for _, term := range c.hits {
			if last[term] != c {
				last[term] = c
				holders[term]++
			}
		}
	}

	// A word that is rare in the repository may fill the best files, so rarity is measured both ways.
	global, local := s.weighted(s.inSections, s.sections), s.weighted(holders, len(candidates))
	words := newTally(s.set.Len())
	score := func(hits []uint16, weights []byView, damping float32) byView {
		for _, term := range hits {
			words.add(term, 1)
		}
		return words.score(weights, damping)
	}
	quoted := phraseScores(phrases)
	mostQuoted := slices.Max(append(quoted, 0))
	for i, c := range candidates {
		damp := damping(0.5 + float32(lengths[i])/s.sectionLength/2)
		*c.view(defWords), *c.view(defLocal) = score(c.hits, global, damp), score(c.hits, local, damp/3)
		before, after := c.file.text.bounds(span{c.Start, c.HeaderEnd})
		header := score(c.file.text.hits[before.hits:after.hits], global, 0)
		c.features[defHeader] = header[viewTitle] + header[viewCode]
		for _, term := range c.hits {
			worth := s.weights[term][viewTitle] + s.weights[term][viewCode] + s.weights[term][viewProse]
			c.features[defRarest] += worth / float32(holders[term]) / float32(max(1, len(c.hits)/20))
		}
		c.features[defRarest] = log1p(c.features[defRarest])
		c.features[defPhrases], c.features[defPhrasesBest] = log1p(quoted[i]), quoted[i]/(mostQuoted+1)
	}
}

func (s *search) scoreNames(candidates []*candidate) {
	weights := s.weighted(s.inNames, s.sources)
	namesakes := map[string]int{}
	for _, c := range candidates {
		namesakes[c.short]++
	}
	for _, c := range candidates {
		f, own := c.features, terms.In(c.short)
		for _, term := range own {
			if number := s.set.Find(term); number >= 0 {
				c.view(defName).add(&weights[number], 1)
			}
		}
		covered, whole := s.coverage(own)
		f[defNameCovered], f[defNameInTitle], f[defNameWhole] = covered[viewAll], covered[viewTitle], whole
		covered, _ = s.coverage(terms.In(c.owner))
		f[defOwnerCovered], f[defOwnerInTitle] = covered[viewAll], covered[viewTitle]

		if owner := s.names[c.owner]; owner != nil {
			f[defOwnerNamed], f[defOwnerNamedTitle] = owner.certainty, indicator(owner.inTitle)
			f[defConstructor] = indicator(slices.Contains([]string{"__init__", "__new__", "constructor", "new", "initialize", "__construct", c.owner}, c.short))
		}
		n := s.names[c.short]
		if n == nil {
			continue
		}
		share := float32(1 / math.Sqrt(float64(namesakes[c.short])))
		f[defNamed] = n.certainty * share
		f[defNamedProse] = f[defNamed] * indicator(n.inProse)
		f[defNamedTitle] = max(n.certainty, capitalised) * share * indicator(n.inTitle)
		member := slices.Contains(n.owners, c.owner)
		f[defNamedMember] = indicator(member)
		few := namesakes[c.short] <= maxNamesakes && n.exact >= 0 && s.inNames[n.exact] <= maxNamesakes
		c.named = n.isCertain() && (member || few && !s.hasKnownOwner(n, namesakes))
	}
}

// hasKnownOwner reports whether the task writes the name as a member of one of the candidates.
func (s *search) hasKnownOwner(n *name, defined map[string]int) bool {
	return slices.ContainsFunc(n.owners, func(owner string) bool { return defined[owner] > 0 && owner[0] <= 'Z' })
}

func (c *candidate) describeKind() {
	f := c.features
	named := f[defNamed] + f[defNamedTitle]
	switch {
	case c.isValue():
		f[defIsValue], f[defValueNamed] = 1, named
	case !c.IsFunction():
		f[defIsClass], f[defClassNamed], f[defClassSize] = 1, named, f[defSize]
	}
	special := strings.HasPrefix(c.short, "__")
	f[defIsSpecial] = indicator(special)
	f[defIsPrivate] = indicator(!special && strings.HasPrefix(c.short, "_"))
	f[defIsMember] = indicator(c.owner != "")
}

// scoreFrames credits the definitions that stack frames and links point at.
// A frame's name is trusted over its line, which may be of another version.
func scoreFrames(candidates []*candidate, places []place) {
	var stack []int
	depthOf := map[*candidate]int{}
	for _, c := range candidates {
		for _, p := range c.file.places {
			named := p.function == c.short
			if p.line > 0 && c.Owns(p.line, p.line) && (named || p.function == "") {
				c.features[defLine] = 1
			}
			if _, seen := depthOf[c]; !seen && p.frame && (named || p.function == "" && c.Owns(p.line, p.line)) {
				depthOf[c] = slices.Index(places, p)
				stack = append(stack, depthOf[c])
			}
		}
	}
	slices.Sort(stack)
	stack = slices.Compact(stack)
	for c, depth := range depthOf {
		c.features[defFrame], c.features[defInnerFrame] = 1, 1/float32(1+slices.Index(stack, depth))
	}
}
