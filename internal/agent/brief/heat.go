package brief

import (
	"math"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/locate"
	"twa/internal/code/terms"
)

// A line's heat is its chance of being the one that is edited, among the lines of its definition.
// The first features come three times: for the line, for those near it, and for its whole passage.
var lineFeatures = []string{
	"words", "words.near", "words.around", "title", "title.near", "title.around",
	"names", "names.near", "names.around", "quoted", "quoted.near", "quoted.around",
	"phrases", "phrases.near", "phrases.around",
	"is.blank", "is.comment", "is.short", "is.branch", "is.return", "is.call", "length", "start", "end",
}

// How many lines away the evidence on a line counts as near, and as around.
const nearReach, aroundReach = 3, 12

// heatTotals returns running totals of the heat of lines.
func (c *composer) heatTotals(file *source, lines []int) []float64 {
	weights := inOrder(c.weights.Line, lineFeatures)
	heat := make([]float64, len(lines))
	for i, features := range c.describeLines(file, lines) {
		heat[i] = dot(weights, features)
	}
	locate.Softmax(heat)
	totals := []float64{0}
	for i := range heat {
		totals = append(totals, totals[i]+heat[i])
	}
	return totals
}

// describeLines returns the features of each of lines.
func (c *composer) describeLines(file *source, lines []int) [][]float64 {
	features := make([][]float64, len(lines))
	for _, evidence := range c.evidence(file, lines) {
		near, around := spread(evidence, nearReach), spread(evidence, aroundReach)
		for i := range lines {
			features[i] = append(features[i], evidence[i], near[i], around[i])
		}
	}
	for i, line := range lines {
		text := strings.TrimSpace(file.lines[line])
		words := append(wordsOf(text), "")
		features[i] = append(features[i],
			indicator(text == ""), indicator(isComment(text)), indicator(text != "" && len(words) == 1),
			indicator(slices.Contains([]string{"if", "elif", "elsif", "else", "unless", "while"}, words[0])),
			indicator(words[0] == "return"), indicator(strings.Contains(text, "(")), math.Log1p(float64(len(text)))/4,
			1/math.Sqrt(float64(1+i)), 1/math.Sqrt(float64(len(lines)-i)))
	}
	return features
}

// evidence returns measures of how much of the task each of lines has, from 0 to 1:
// its words, those of its title, its identifiers, the whole line, and its phrases.
func (c *composer) evidence(file *source, lines []int) [][]float64 {
	n := len(lines)
	title, names, phrases := make([][]terms.Term, n), make([][]string, n), make([][]phrase, n)
	weights, quoted, most := make([]float64, n), make([]float64, n), 1e-9
	for i, line := range lines {
		if weights[i] = file.weight(line); weights[i] == 0 {
			continue
		}
		const tooLongForChance = 16
		text := strings.TrimSpace(file.lines[line])
		words := wordsOf(text)
		title[i] = lists.Keep(terms.Distinct(text), func(term terms.Term) bool { return slices.Contains(c.task.title, term) })
		names[i] = lists.Keep(words, func(word string) bool { return c.task.names[word] })
		phrases[i] = lists.Keep(phrasesOf(words), func(p phrase) bool { return c.task.phrases[p] })
		quoted[i], most = indicator(len(text) >= tooLongForChance && strings.Contains(c.task.text, text)), max(most, weights[i])
	}
	for i := range weights {
		weights[i] /= most
	}
	return [][]float64{weights, rarity(title), rarity(names), quoted, rarity(phrases)}
}

// rarity gives each line a value that grows towards 1 with its matches, and the fewer other lines have them.
func rarity[Match comparable](byLine [][]Match) []float64 {
	counts := map[Match]float64{}
	for _, match := range slices.Concat(byLine...) {
		counts[match]++
	}
	values := make([]float64, len(byLine))
	for i, matches := range byLine {
		for _, match := range matches {
			values[i] += 1 / math.Sqrt(counts[match])
		}
		values[i] = math.Tanh(values[i])
	}
	return values
}

// spread gives each place the strongest value within reach, which fades with distance.
func spread(values []float64, reach int) []float64 {
	out := make([]float64, len(values))
	for i, value := range values {
		for j := max(0, i-reach); value > 0 && j <= min(len(values)-1, i+reach); j++ {
			out[j] = max(out[j], value*(1-math.Abs(float64(i-j))/float64(reach+1)))
		}
	}
	return out
}

func isComment(text string) bool {
	return strings.HasPrefix(text, "# ") || strings.HasPrefix(text, "//") || strings.HasPrefix(text, "/*") || strings.HasPrefix(text, "* ")
}
