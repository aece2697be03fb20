package locate

import (
	"cmp"
	"slices"
)

// relevance is a rough score of a candidate from 0 to 1, for passing on to
// related ones. It depends on no fitted weight.
func (c *candidate) relevance() float32 {
	f := c.features
	sum := f[defWords] + f[defWords+viewTitle] + f[defWords+viewProse] + f[defTitleName] + f[defQuoted]*min(1, f[defPhrases])
	return sum * sum / 25
}

// scoreCalls passes evidence along references: the fault is often in a helper of
// the function that the task names. References are matched by name alone.
func scoreCalls(candidates []*candidate) {
	byName := map[uint32][]*candidate{}
	for _, c := range candidates {
		name := hashOf([]byte(c.short))
		byName[name] = append(byName[name], c)
	}
	for _, caller := range candidates {
		from, own := caller.features, hashOf([]byte(caller.short))
		for _, used := range caller.uses {
			if used == own {
				continue
			}
			callees := nearest(byName[used], caller)
			share := 1 / float32(max(1, len(callees)))
			for _, callee := range callees {
				to := callee.features
				caller.calls = append(caller.calls, call{callee, share})
				to[defCalledByNamed] = max(to[defCalledByNamed], share*max(from[defNamedProse], from[defNamedTitle], from[defNamed]/2, from[defInnerFrame]))
				to[defCalledByBest] = max(to[defCalledByBest], share*caller.relevance())
				from[defUsesNamed] = max(from[defUsesNamed], share*max(to[defNamedProse], to[defNamedTitle]))
			}
		}
	}
	for _, caller := range candidates {
		for _, c := range caller.calls {
			from, to := caller.features, c.to.features
			to[defCalledAtOneRemove] = max(to[defCalledAtOneRemove], c.share*max(from[defCalledByNamed], from[defCalledByBest]))
		}
	}
	for _, namesakes := range byName {
		first, second := topTwo(namesakes)
		for _, c := range namesakes {
			c.features[defNamesake] = bestOther(c, first, second)
		}
	}
}

// scoreUsedNames credits the candidates that refer to the task's identifiers, the more the fewer do.
func (s *search) scoreUsedNames(candidates []*candidate) {
	certainty, users := map[uint32]float32{}, map[uint32]float32{}
	for _, n := range s.names {
		if n.certainty >= capitalised {
			certainty[hashOf([]byte(n.text))] = n.certainty
		}
	}
	for _, c := range candidates {
		for _, used := range c.uses {
			if certainty[used] > 0 {
				users[used]++
			}
		}
	}
	for _, c := range candidates {
		own, sum := hashOf([]byte(c.short)), float32(0)
		for _, used := range c.uses {
			if used != own && users[used] > 0 {
				sum += certainty[used] / sqrt(users[used])
			}
		}
		c.features[defUsesNames] = log1p(sum) / 2
	}
}

// scoreCompanions passes each candidate's chance on to those that it calls or
// is called by: a fix often changes several of them together.
func scoreCompanions(candidates []*candidate) {
	for _, c := range candidates {
		for _, call := range c.calls {
			call.to.features[defLikelyCallers] += call.share * float32(c.score)
			c.features[defLikelyCallees] += call.share * float32(call.to.score)
		}
	}
	for _, c := range candidates {
		for _, sum := range []int{defLikelyCallers, defLikelyCallees} {
			c.features[sum] = sqrt(c.features[sum])
		}
	}
}

// nearest narrows the definitions that a name may mean to those of the caller's own class, or else file.
func nearest(namesakes []*candidate, caller *candidate) []*candidate {
	const tooCommon = 50
	if len(namesakes) > tooCommon {
		return nil
	}
	distance := func(c *candidate) int {
		switch {
		case c.file != caller.file:
			return 2
		case c.owner != caller.owner:
			return 1
		}
		return 0
	}
	var closest []*candidate
	for _, c := range namesakes {
		switch {
		case len(closest) == 0 || distance(c) < distance(closest[0]):
			closest = append(closest[:0], c)
		case distance(c) == distance(closest[0]):
			closest = append(closest, c)
		}
	}
	return closest
}

// scoreClasses compares each candidate with the others of its class.
func scoreClasses(candidates []*candidate) {
	type class struct {
		file *match
		name string
	}
	byClass := map[class][]*candidate{}
	for _, c := range candidates {
		key := class{c.file, c.owner}
		if !c.IsFunction() && !c.isValue() {
			key.name = c.short
		}
		byClass[key] = append(byClass[key], c)
	}
	for key, members := range byClass {
		first, second := topTwo(members)
		var used float32
		for _, c := range members {
			if c.short == key.name && !c.IsFunction() {
				used = max(c.features[defCalledByNamed], c.features[defCalledByBest])
			}
		}
		for _, c := range members {
			c.features[defOwnerUsed] = used
			c.features[defSiblings] = bestOther(c, first, second) * indicator(key.name != "")
		}
	}
}

// scoreRanks compares the candidates of one file with each other, and sorts them.
func scoreRanks(inFile []*candidate) {
	slices.SortStableFunc(inFile, func(a, b *candidate) int { return cmp.Compare(b.relevance(), a.relevance()) })
	for rank, c := range inFile {
		c.features[defRankInFile] = log1p(rank)
		c.features[defInFile] = c.relevance() / (inFile[0].relevance() + 0.01)
	}
}

// topTwo returns the two highest relevances of a group.
func topTwo(group []*candidate) (first, second float32) {
	for _, c := range group {
		first, second = max(first, c.relevance()), max(second, min(first, c.relevance()))
	}
	return first, second
}

// bestOther returns the highest relevance in c's group apart from c's own.
func bestOther(c *candidate, first, second float32) float32 {
	if c.relevance() == first {
		return second
	}
	return first
}
