package locate

import (
	"slices"
	"strconv"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// citations are the commits, by the start of their IDs, and the issues and pull requests that a task refers to.
// A report of a regression often names the change that caused it.
type citations struct {
	ids     []string
	numbers []int
}

func findCitations(task string) (c citations) {
	const shortestID, most = 7, 20
	text := []byte(task)
	for start, end := terms.Next(text, 0); start < end && len(c.ids)+len(c.numbers) < most; start, end = terms.Next(text, end) {
		word := task[start:end]
		after := func(marks ...string) bool {
			return slices.ContainsFunc(marks, func(mark string) bool { return strings.HasSuffix(task[:start], mark) })
		}
		switch {
		case strings.Trim(word, "0123456789abcdef") != "":
		case len(word) >= shortestID && !after("/blob/"): // a link to a file names whichever commit was the latest
			c.ids = append(c.ids, word)
		case after("#", "/pull/", "/issues/", "/ticket/"):
			if number, err := strconv.Atoi(word); err == nil {
				c.numbers = append(c.numbers, number)
			}
		}
	}
	return c
}

func (c citations) has(commit index.Commit) bool {
	return slices.ContainsFunc(c.ids, func(id string) bool { return strings.HasPrefix(commit.ID, id) }) ||
		slices.ContainsFunc(c.numbers, func(number int) bool { return slices.Contains(commit.Numbers, number) })
}
