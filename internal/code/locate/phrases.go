package locate

import (
	"hash/fnv"
	"slices"
	"strings"

	"twa/internal/code/terms"
)

// maxCompound is the most words of a task that are joined into one identifier.
const maxCompound = 4

// wordRun is the end of a line so far.
type wordRun struct {
	// words are the last few that have nothing but a space, a hyphen or a slash between them.
	words []string
	// hyphens is how many of the last gaps between them are hyphens.
	hyphens int
	// last is the number of the last term that says something, plus one.
	last int
}

// addToRun records what a word says together with those before it.
func (q *query) addToRun(run *wordRun, gap, word string, weights *byView, line taskLine) {
	q.addPairs(run, word, weights)
	if !terms.InIdentifier(word[0]) {
		run.words = nil
		return
	}
	run.hyphens++
	if gap != "-" {
		run.hyphens = 0
		if gap != " " && gap != "/" || line.block && !isCapitals(word) {
			run.words = nil
		}
	}
	run.words = append(run.words[max(0, len(run.words)-maxCompound+1):], word)
	for gaps := 1; gaps < len(run.words); gaps++ {
		q.addCompound(run.words[len(run.words)-1-gaps:], gaps <= run.hyphens, weights, line)
	}
}

// addCompound lets "admin site" find AdminSite. Capitals and hyphens mark a
// phrase as a name, however common its words: START WITH, or no-use-before-define.
func (q *query) addCompound(words []string, hyphenated bool, weights *byView, line taskLine) {
	if q.set.Len() >= terms.MaxSet/2 {
		return
	}
	joined := strings.Join(words, "_")
	marked := hyphenated || isCapitals(joined)
	if !marked && (len(words) == maxCompound || isStopWord(words[0]) || len(words) > 2 && isStopWord(words[2])) {
		return
	}
	term, ok := terms.Whole(joined)
	if !ok {
		return
	}
	number := q.number(term, strings.Join(words, " "))
	if !marked {
		q.weights[number].add(weights, 0.5)
		return
	}
	asCode := *weights
	asCode[viewCode] = indicator(!line.block)
	q.weights[number].add(&asCode, 1)
	if isCapitals(joined) {
		q.addName([]string{joined}, surelyCode, line)
	}
}

func isCapitals(word string) bool {
	return !strings.ContainsFunc(word, func(r rune) bool { return r != '_' && (r < 'A' || r > 'Z') })
}

// pair is the numbers of two terms that stand side by side, in either order. They
// may be parts of one identifier, so "header parsing" finds parse_header_line.
type pair uint32

func pairOf(a, b int) pair { return pair(min(a, b)<<16 | max(a, b)) }

func (q *query) addPairs(run *wordRun, word string, weights *byView) {
	if isStopWord(word) {
		return
	}
	for _, term := range partsOf(terms.Of(word)) {
		number := q.set.Find(term)
		if number >= 0 && run.last > 0 && number != run.last-1 {
			best := q.pairs[pairOf(number, run.last-1)]
			best.raiseTo(weights)
			q.pairs[pairOf(number, run.last-1)] = best
		}
		run.last = number + 1
	}
}

// partsOf returns the terms of a word's parts, given all of its terms.
func partsOf(word []terms.Term) []terms.Term {
	if len(word) > 1 {
		return word[1:]
	}
	return word
}

// pairScores gives each text the sum of its distinct pairs' weights, the rare ones counting most.
func (q *query) pairScores(texts [][]pair) []byView {
	holders, distinct := map[pair]int{}, make([][]pair, len(texts))
	for i, pairs := range texts {
		distinct[i] = slices.Compact(slices.Sorted(slices.Values(pairs)))
		for _, p := range distinct[i] {
			holders[p]++
		}
	}
	scores := make([]byView, len(texts))
	for i, pairs := range distinct {
		for _, p := range pairs {
			weights := q.pairs[p]
			scores[i].add(&weights, rarity(holders[p], len(texts)))
		}
	}
	return scores
}

// phrase is three words in a row. One that the task shares with a file is
// likely a quoted message or a pasted line.
type phrase [3]uint32

// push moves the phrase on by a word, and reports whether it is complete.
func (p *phrase) push(word []byte) bool {
	if len(word) < 2 {
		return false // the s of %s
	}
	*p = phrase{p[1], p[2], hashOf(word)}
	return p[0] != 0
}

func hashOf(word []byte) uint32 {
	hash := fnv.New32a()
	hash.Write(word)
	return hash.Sum32()
}
