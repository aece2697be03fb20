package locate

import (
	"math"
	"slices"
	"strings"

	"twa/internal/code/terms"
)

// A view is one way to weigh the words of a task. Each gives a score of its own.
const (
	viewAll   = iota
	viewTitle // the first line
	viewCode  // identifiers and whatever is quoted as code within sentences
	viewProse // sentences, the early ones above all
	views
)

var viewNames = [views]string{"", ".title", ".code", ".prose"}

// byView holds a number for each view.
type byView [views]float32

func (v *byView) add(weights *byView, factor float32) {
	for i := range v {
		v[i] += weights[i] * factor
	}
}

func (v *byView) raiseTo(other *byView) {
	for i := range v {
		v[i] = max(v[i], other[i])
	}
}

// query is what a task says about where the code is.
type query struct {
	set terms.Set
	// weights and spellings are indexed by a term's number in set.
	weights   []byView
	spellings []string

	// branch is the number of the term "if", which tells logic from declarations.
	branch uint16

	title   string
	names   map[string]*name
	places  []place
	modules []string // dotted names, with slashes for the dots
	phrases map[phrase]bool
	pairs   map[pair]byView
	cited   citations
}

// name is an identifier that the task may be using for a definition.
type name struct {
	text string
	// exact is the number of terms.Exact(text), or -1.
	exact int
	// certainty is how much the word looks like code: 1 for `get_user`, little for "user".
	certainty float32
	inTitle   bool
	inProse   bool
	// owners are the words that the task writes before it, as in Owner.name.
	owners []string
}

// isCertain reports whether the task's own sentences use the name as code.
func (n *name) isCertain() bool {
	return n.inProse && n.certainty == surelyCode || n.inTitle && n.certainty >= capitalised
}

const (
	surelyCode  = 1
	capitalised = 0.5
	plainWord   = 0.15
)

// maxTask is how many bytes of a task are read. A longer one loses its middle.
const maxTask = 48 << 10

func newQuery(task string) *query {
	if len(task) > maxTask {
		task = task[:maxTask*2/3] + "\n" + task[len(task)-maxTask/3:]
	}
	task = withoutComments(task)
	q := &query{names: map[string]*name{}, phrases: map[phrase]bool{}, pairs: map[pair]byView{}, places: findPlaces(task), cited: findCitations(task)}
	q.branch = uint16(q.number(terms.Of("if")[0], "if"))
	offset := 0
	for line := range taskLines(task) {
		if line.title {
			q.title = line.text
		}
		q.addLine(line, 1/(1+float32(offset)/1000))
		if !line.block {
			offset += len(line.text)
		}
	}
	for i := range q.weights {
		for view, count := range q.weights[i] {
			q.weights[i][view] = dampen(count)
		}
	}
	return q
}

// dampen makes each repeat of a word count for less.
func dampen(count float32) float32 {
	if count <= 1 {
		return count
	}
	return 1 + float32(math.Log(float64(count)))
}

// addLine takes in one line. earliness falls from 1 as the task goes on.
func (q *query) addLine(line taskLine, earliness float32) {
	text := []byte(line.text)
	var window phrase
	var chain []string
	var run wordRun
	previousEnd, quoted := 0, false
	for start, end := terms.Next(text, 0); start < end; start, end = terms.Next(text, end) {
		word, gap := line.text[start:end], line.text[previousEnd:start]
		quoted = quoted != (strings.Count(strings.ReplaceAll(gap, "``", "`"), "`")%2 == 1)
		if !joinsNames(gap) {
			q.addModule(chain)
			chain = nil
		}
		chain = append(chain, word)

		certainty := certaintyOf(word, gap, line.text[end:], quoted)
		var weights byView
		strength := float32(1)
		if certainty < surelyCode && isWeakWord(word) {
			strength = 0.3
		}
		weights[viewAll] = strength
		if line.title {
			weights[viewTitle] = strength
		}
		if line.block {
			weights[viewAll] /= 2
		} else {
			weights[viewProse] = earliness * strength
			if certainty == surelyCode || strings.HasSuffix(gap, "--") {
				weights[viewCode] = 1
			}
		}
		if certainty == surelyCode || !isStopWord(word) {
			q.addWord(word, &weights)
			q.addName(chain, certainty, line)
		}
		q.addToRun(&run, gap, word, &weights, line)
		if window.push(text[start:end]) {
			q.phrases[window] = true
		}
		previousEnd = end
	}
	q.addModule(chain)
}

func joinsNames(gap string) bool {
	return gap == "." || gap == "::" || gap == "#" || gap == "->" || gap == "\\" || gap == "()."
}

// certaintyOf judges whether word is an identifier from its shape and its neighbours.
func certaintyOf(word, before, after string, quoted bool) float32 {
	continues := len(after) > 1 && after[0] == '.' && terms.InIdentifier(after[1]) || strings.HasPrefix(after, "::")
	switch {
	case !terms.InIdentifier(word[0]) && !quoted:
		return plainWord
	case quoted && isStopWord(word) && !strings.HasSuffix(before, "`"):
		return plainWord
	case quoted, continues, joinsNames(before), strings.HasPrefix(after, "("), strings.Contains(word, "_"):
		return surelyCode
	case word[1:] != strings.ToLower(word[1:]) && word != strings.ToUpper(word):
		return surelyCode
	case word != strings.ToLower(word):
		return capitalised
	}
	return plainWord
}

func (q *query) addWord(word string, weights *byView) {
	for i, term := range terms.Of(word) {
		factor := float32(1)
		if i > 0 {
			factor = 0.5
		}
		if number := q.number(term, word); number >= 0 {
			q.weights[number].add(weights, factor)
		}
		if other, ok := abbreviations()[term]; ok {
			if number := q.number(other, word); number >= 0 {
				q.weights[number].add(weights, factor*0.6)
			}
		}
	}
}

// number returns the number of term, or -1 if the query has too many terms.
func (q *query) number(term terms.Term, spelling string) int {
	number := q.set.Add(term)
	if number == len(q.weights) {
		q.weights = append(q.weights, byView{})
		q.spellings = append(q.spellings, spelling)
	}
	return number
}

// addName records the last word of a chain such as module.Class.method.
func (q *query) addName(chain []string, certainty float32, line taskLine) {
	word := chain[len(chain)-1]
	if len(word) < 2 && len(chain) == 1 {
		return
	}
	n := q.names[word]
	if n == nil {
		n = &name{text: word, exact: q.number(terms.Exact(word), word)}
		q.names[word] = n
	}
	n.certainty = max(n.certainty, certainty)
	n.inTitle = n.inTitle || line.title
	n.inProse = n.inProse || !line.block
	if len(chain) > 1 && !slices.Contains(n.owners, chain[len(chain)-2]) {
		n.owners = append(n.owners, chain[len(chain)-2])
	}
}

func (q *query) addModule(chain []string) {
	if len(chain) > 1 {
		q.modules = append(q.modules, strings.Join(chain, "/"))
	}
}
