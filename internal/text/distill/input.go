package distill

import "strings"

// Input shortens what a user handed over, which may be a log or a document. What
// fits the budget stays whole. A longer log comes down to its failures, below its
// first lines, where the user may have put their own words. Any other text keeps its ends.
func Input(text, root string, budget int) Result {
	src, _ := open(strings.NewReader(text), budget) // a string cannot fail to be read
	if src.fits {
		return src.unchanged()
	}
	c := newCollector(root, false)
	ends, _ := src.cut(src.budget*3/4, c.add)
	if c.finish(); !c.isLog() && (c.failures == 0 || strings.Contains(text, "\n@@ -")) {
		return ends
	}
	log := c.choose(ends.Lines, max(src.budget/3, minBudget))
	var start strings.Builder
	room := src.budget / 20
	for line := range strings.Lines(text) {
		if room -= Tokens(line); room < 0 {
			break
		}
		start.WriteString(line)
	}
	if !strings.HasPrefix(log.Text, start.String()) {
		log.Text = start.String() + "[... distilled from the whole:]\n" + log.Text
	}
	return log
}
