package ranking

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// bm25 is the baseline: Okapi BM25 of the task's words over whole files, with
// no knowledge of tests, paths or definitions. It returns paths, best first.
func bm25(snapshot *index.Snapshot, task string) []string {
	const k1, b = 1.2, 0.75
	set, repeats := wordsOf(task)
	type document struct {
		path          string
		counts        map[uint16]float64
		length, score float64
	}
	var documents []*document
	var hits []index.Hit
	holders := make([]float64, set.Len())
	totalLength := 0.0
	for _, file := range snapshot.Files {
		if !file.Code() {
			continue
		}
		d := &document{path: file.Path, counts: map[uint16]float64{}}
		hits = hits[:0]
		for section := range file.Sections() {
			hits = section.AppendHits(hits, set)
			d.length += float64(section.Length)
		}
		for _, hit := range hits {
			d.counts[hit.Term] += float64(hit.Count)
		}
		for term := range d.counts {
			holders[term]++
		}
		documents, totalLength = append(documents, d), totalLength+d.length
	}
	n := float64(len(documents))
	for _, d := range documents {
		for _, term := range slices.Sorted(maps.Keys(d.counts)) { // in one order, so that equal files round alike
			count := d.counts[term]
			rarity := math.Log(1 + (n-holders[term]+0.5)/(holders[term]+0.5))
			d.score += repeats[term] * rarity * count / (count + k1*(1-b+b*d.length*n/totalLength))
		}
	}
	slices.SortStableFunc(documents, func(x, y *document) int { return cmp.Compare(y.score, x.score) })
	paths := make([]string, len(documents))
	for i, d := range documents {
		paths[i] = d.path
	}
	return paths
}

// wordsOf returns the words of text, unsplit, and how often each occurs.
func wordsOf(text string) (*terms.Set, map[uint16]float64) {
	set, repeats := new(terms.Set), map[uint16]float64{}
	data := []byte(text)
	for start, end := terms.Next(data, 0); start < end; start, end = terms.Next(data, end) {
		if term, ok := terms.Whole(text[start:end]); ok {
			if number := set.Add(term); number >= 0 {
				repeats[uint16(number)]++
			}
		}
	}
	return set, repeats
}
