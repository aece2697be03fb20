package locate

import (
	"slices"
	"strings"

	"twa/internal/code/terms"
)

// The features of a definition. Those before defScaled end up relative to the best of its file.
const (
	defWords = iota * views // BM25 of its own lines, for each view
	defLocal                // the same, with rarity measured among the candidates
	defRest
)

const (
	defName = defRest + iota // rare words of the task in its name
	defTitleName
	defRarest      // words that few other candidates have
	defPassage     // its best few lines
	defBodyPassage // the same, below its header and docstring
	defQuoted      // runs of words that the task quotes
	defPairs       // words that stand side by side in the task too
	defScaled
)

const (
	defInFile = defScaled + iota // its relevance beside the best of its file
	defRankInFile
	defNameCovered // the share of its name's words that the task has
	defNameInTitle
	defOwnerCovered // the same for its class
	defOwnerInTitle
	defNamed // the task has its exact name
	defNamedProse
	defNamedTitle
	defNamedMember // written after its class
	defOwnerNamed
	defOwnerNamedTitle
	defFrame
	defInnerFrame
	defPointedAt // the task cites one of its lines
	defPhrases
	defCalledByNamed
	defCalledByBest
	defUsesNamed
	defUsesNames     // the task's identifiers among those that it refers to
	defLikelyCallers // the chances of related definitions, from a first round
	defLikelyCallees
	defOwnerUsed // relevant code uses its class
	defSiblings  // the best relevance of the others in its class
	defNamesake  // and of the others with its name
	defSize
	defDocumented // the length of its docstring
	defCalledAtOneRemove
	defBranches
	defIsClass
	defClassSize
	defIsValue
	defIsSpecial
	defIsPrivate
	defIsMember
	definitionFeatureCount
)

var definitionFeatures = [definitionFeatureCount]feature{
	defWords:             {name: "text"},
	defLocal:             {name: "local"},
	defCalledAtOneRemove: {name: "called.named.twice"},
	defSize:              {name: "size"},
	defDocumented:        {name: "documented"},
	defName:              {name: "name"},
	defTitleName:         {name: "name.title"},
	defPassage:           {name: "passage"},
	defQuoted:            {name: "phrases.best"},
	defPairs:             {name: "pairs"},
	defOwnerUsed:         {name: "owner.used"},
	defRarest:            {name: "rarest"},
	defInFile:            {name: "infile"},
	defRankInFile:        {name: "infile.rank"},
	defNameCovered:       {name: "covered"},
	defNameInTitle:       {name: "covered.title"},
	defOwnerCovered:      {name: "owner"},
	defOwnerInTitle:      {name: "owner.title"},
	defNamed:             {name: "named"},
	defNamedProse:        {name: "named.prose"},
	defNamedTitle:        {name: "named.title"},
	defNamedMember:       {name: "named.member"},
	defOwnerNamed:        {name: "owner.named"},
	defOwnerNamedTitle:   {name: "owner.named.title"},
	defFrame:             {name: "frame"},
	defInnerFrame:        {name: "frame.inner"},
	defPointedAt:         {name: "line.cited", prior: 3},
	defPhrases:           {name: "phrases"},
	defCalledByNamed:     {name: "called.named"},
	defCalledByBest:      {name: "called.best"},
	defUsesNamed:         {name: "calls.named"},
	defUsesNames:         {name: "uses.names"},
	defBodyPassage:       {name: "passage.body"},
	defLikelyCallers:     {name: "likely.callers"},
	defLikelyCallees:     {name: "likely.callees"},
	defSiblings:          {name: "siblings"},
	defNamesake:          {name: "namesake"},
	defBranches:          {name: "branches"},
	defIsClass:           {name: "is.class"},
	defClassSize:         {name: "is.class.size"},
	defIsValue:           {name: "is.value"},
	defIsSpecial:         {name: "is.special"},
	defIsPrivate:         {name: "is.private"},
	defIsMember:          {name: "is.member"},
}

func (c *candidate) view(feature int) *byView { return (*byView)(c.features[feature:]) }

func (s *search) describeDefinitions(candidates []*candidate) {
	s.scoreBodies(candidates)
	s.scoreNames(candidates)
	scaleToBest(candidates, 0)
	byFile := map[*match][]*candidate{}
	for _, c := range candidates {
		c.describeKind()
		byFile[c.file] = append(byFile[c.file], c)
	}
	scoreFrames(candidates, s.places)
	s.scoreUsedNames(candidates)
	scoreCalls(candidates)
	scoreClasses(candidates)
	// padding keeps the best of a file that hardly matches from looking like a good match.
	const padding = 0.1
	for _, inFile := range byFile {
		scoreRanks(inFile)
		scaleToBest(inFile, padding)
	}
}

// scaleToBest divides each feature before defScaled by the group's best, plus padding.
func scaleToBest(group []*candidate, padding float32) {
	var best [defScaled]float32
	for _, c := range group {
		for i := range best {
			best[i] = max(best[i], c.features[i])
		}
	}
	for _, c := range group {
		for i, top := range best {
			if top > 0 {
				c.features[i] /= top + padding
			}
		}
	}
}

// gather collects what the candidate's own lines hold, and describes their shape.
func (c *candidate) gather() {
	text := c.file.text
	var branches, documentation int32
	body := max(c.HeaderEnd, c.Doc.End) + 1
	for _, own := range c.spans {
		before, after := text.bounds(own)
		c.hits = append(c.hits, text.hits[before.hits:after.hits]...)
		c.phrases = append(c.phrases, text.phrases[before.phrases:after.phrases]...)
		c.pairs = append(c.pairs, text.pairs[before.pairs:after.pairs]...)
		c.uses = append(c.uses, text.uses[before.uses:after.uses]...)
		c.length += after.length - before.length
		c.features[defPassage] = max(c.features[defPassage], text.bestPassage(own))
		if body <= own.last {
			c.features[defBodyPassage] = max(c.features[defBodyPassage], text.bestPassage(span{max(body, own.first), own.last}))
		}
		branches += after.branches - before.branches
		if own.first <= c.Doc.Start && c.Doc.End <= own.last {
			before, after = text.bounds(span{c.Doc.Start, c.Doc.End})
			documentation = after.length - before.length
		}
	}
	slices.Sort(c.uses)
	c.uses = slices.Compact(c.uses)
	f := c.features
	f[defSize], f[defDocumented], f[defBranches] = log1p(c.length-documentation)/2, log1p(documentation)/4, log1p(branches)
}

func (s *search) scoreBodies(candidates []*candidate) {
	phrases, pairs := make([][]phrase, len(candidates)), make([][]pair, len(candidates))
	holders, last := make([]int32, s.set.Len()), make([]*candidate, s.set.Len())
	for i, c := range candidates {
		c.gather()
		phrases[i], pairs[i] = c.phrases, c.pairs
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
	quoted, paired := phraseScores(phrases), s.pairScores(pairs)
	for i, c := range candidates {
		damp := s.sectionDamping(c.length)
		*c.view(defWords), *c.view(defLocal) = score(c.hits, global, damp), score(c.hits, local, damp/3)
		c.features[defPairs] = paired[i][viewProse] + paired[i][viewTitle]
		var exclusive float32
		for _, term := range c.hits {
			exclusive += (s.weights[term][viewTitle] + s.weights[term][viewCode] + s.weights[term][viewProse]) / float32(holders[term])
		}
		c.features[defRarest] = log1p(exclusive / float32(max(1, len(c.hits)/20)))
		c.features[defPhrases], c.features[defQuoted] = log1p(quoted[i]), max(0, quoted[i]-0.5)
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
				f[defName] += weights[number][viewAll]
				f[defTitleName] += weights[number][viewTitle]
			}
		}
		covered := s.coverage(own)
		f[defNameCovered], f[defNameInTitle] = covered[viewAll], covered[viewTitle]
		covered = s.coverage(terms.In(c.owner))
		f[defOwnerCovered], f[defOwnerInTitle] = covered[viewAll], covered[viewTitle]

		if owner := s.names[c.owner]; owner != nil {
			f[defOwnerNamed], f[defOwnerNamedTitle] = owner.certainty, indicator(owner.inTitle)
		}
		n := s.names[c.short]
		if n == nil {
			continue
		}
		share := 1 / sqrt(float32(namesakes[c.short]))
		f[defNamed] = n.certainty * share
		f[defNamedProse] = f[defNamed] * indicator(n.inProse)
		f[defNamedTitle] = max(n.certainty, capitalised) * share * indicator(n.inTitle)
		member := slices.Contains(n.owners, c.owner)
		f[defNamedMember] = indicator(member)
		few := namesakes[c.short] <= maxNamesakes && n.exact >= 0 && s.inNames[n.exact] <= maxNamesakes
		c.named = n.isCertain() && (member || few && !hasKnownOwner(n, namesakes))
	}
}

// coverage returns the share of an identifier's parts that each view has.
func (q *query) coverage(identifier []terms.Term) (covered byView) {
	parts := partsOf(identifier)
	for _, term := range parts {
		if number := q.set.Find(term); number >= 0 {
			for view, weight := range q.weights[number] {
				covered[view] += min(2*weight, 1) / float32(len(parts))
			}
		}
	}
	return covered
}

// hasKnownOwner reports whether the task writes the name as a member of one of the candidates.
func hasKnownOwner(n *name, defined map[string]int) bool {
	return slices.ContainsFunc(n.owners, func(owner string) bool { return defined[owner] > 0 && owner[0] <= 'Z' })
}

func (c *candidate) describeKind() {
	f := c.features
	switch {
	case c.isValue():
		f[defIsValue] = 1
	case !c.IsFunction():
		f[defIsClass], f[defClassSize] = 1, f[defSize]
	}
	f[defIsSpecial] = indicator(strings.HasPrefix(c.short, "__"))
	f[defIsPrivate] = indicator(strings.HasPrefix(c.short, "_"))
	f[defIsMember] = indicator(c.owner != "")
}

// scoreFrames credits the definitions that stack frames and links point at.
// A frame's name is trusted over its line, which may be of another version.
func scoreFrames(candidates []*candidate, places []place) {
	var stack []int
	depthOf := map[*candidate]int{}
	for _, c := range candidates {
		for _, p := range c.file.places {
			atLine := p.function == "" && c.Owns(p.line, p.line)
			if atLine {
				c.features[defPointedAt] = 1 / float32(len(c.file.places))
			}
			if _, seen := depthOf[c]; !seen && p.frame && (atLine || p.function == c.short) {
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
