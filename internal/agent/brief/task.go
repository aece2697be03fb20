package brief

import (
	"strings"

	"twa/internal/code/terms"
)

// taskWords is what lines of code are compared with.
type taskWords struct {
	text       string
	title      []terms.Term
	titleWords []string
	// openingWords are those of the first paragraph, less any that lie far into it.
	openingWords []string
	// names holds the words that are written as only identifiers are.
	names   map[string]bool
	phrases map[phrase]bool
	// spelled holds each two or three words in a row, joined and in lower case.
	spelled map[string]bool
}

// phrase is three words in a row.
type phrase [3]string

func newTaskWords(text string) taskWords {
	const maxOpeningWords = 120
	var task taskWords
	for line := range strings.Lines(text) {
		words := wordsOf(line)
		if len(task.titleWords) <= 2 { // a heading such as "Bug report" says nothing
			task.titleWords = append(task.titleWords, words...)
		} else if len(words) == 0 || len(task.openingWords) >= maxOpeningWords {
			break
		}
		task.openingWords = append(task.openingWords, words[:min(len(words), maxOpeningWords)]...)
	}
	task.text, task.title = text, terms.Distinct(strings.Join(task.titleWords, " "))
	task.names, task.spelled, task.phrases = map[string]bool{}, map[string]bool{}, map[phrase]bool{}
	words := wordsOf(text)
	for _, word := range words {
		task.names[word] = isCompound(word)
	}
	for _, p := range phrasesOf(words) {
		task.phrases[p] = true
		for _, joined := range []string{p[0] + p[1], p[1] + p[2], p[0] + p[1] + p[2]} {
			task.spelled[strings.ToLower(joined)] = true
		}
	}
	return task
}

func phrasesOf(words []string) (phrases []phrase) {
	for ; len(words) >= len(phrase{}); words = words[1:] {
		phrases = append(phrases, phrase(words))
	}
	return phrases
}
