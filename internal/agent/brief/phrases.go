package brief

import (
	"context"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/code/terms"
)

const (
	// phraseChance is the chance that the model needs one of the places of a phrase. They share it.
	phraseChance = 0.1
	// A phrase with more than maxPhrasePlaces is too common to point anywhere.
	maxPhrases, maxPhrasePlaces = 24, 6
)

var capitalWords = lazy.Regexp(`\b[A-Z]{2,}(?: [A-Z]{2,})+\b`)

// phrasePlaces returns the code that spells a phrase in capitals as one name: START WITH as START_WITH.
// The ranker weighs such words one by one, and they are often too common to count.
func (c *composer) phrasePlaces() (candidates []*candidate) {
	var names []string
	for _, phrase := range capitalWords().FindAllString(c.Task, maxPhrases) {
		words := strings.Fields(phrase)
		for i := range words {
			for end := i + 2; end <= min(i+3, len(words)); end++ {
				names = append(names, strings.Join(words[i:end], "_"))
			}
		}
	}
	names = lists.Distinct(names)
	for _, name := range names[:min(len(names), maxPhrases)] {
		candidates = append(candidates, c.placesOf(name)...)
	}
	return candidates
}

func (c *composer) placesOf(name string) (places []*candidate) {
	files := slices.DeleteFunc(c.snapshot.Shared().Mentions(context.Background(), name), func(f *index.File) bool { return f.Role != index.Source })
	if len(files) > maxPhrasePlaces {
		return nil
	}
	for _, listed := range files {
		file := c.open(listed.Path)
		for line := 1; file != nil && line < len(file.lines); line++ {
			if terms.HasWord([]byte(file.lines[line]), []byte(name)) {
				if places = append(places, file.around(line)); len(places) > maxPhrasePlaces {
					return nil
				}
			}
		}
	}
	for _, place := range places {
		place.chance = phraseChance / float64(len(places))
	}
	return places
}
