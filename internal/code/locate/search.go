package locate

import (
	"math"
	"path"
	"slices"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// search is one pass of a query over the index.
type search struct {
	*query
	files []*match

	// Rarity is measured among source files alone: what tests and docs repeat says little.
	sources, sections         int
	fileLength, sectionLength float32 // means
	// These are indexed by a term's number.
	inFiles, inSections, inNames []int32
	// worth is how telling each term is.
	worth []float32
}

// match is what one file has of the query.
type match struct {
	*index.File
	dir string
	// module is the term of the name by which the file is imported.
	module   terms.Term
	length   int
	hits     []index.Hit
	sections []sectionMatch
	features []float32
	score    float64
	// named is the most telling identifier of the task that the file defines.
	named string
	// defines holds the numbers of the exact names that the file defines.
	defines []uint16
	// unrivalled is set for a file of settings or prose that matches far better than any source file.
	unrivalled bool
	// places are those of the task that point at the file.
	places []place
	// advice is what opinions add to the score, and advisedFor their reasons.
	advice     float64
	advisedFor []string
	// text is set once the file has been read.
	text *fileText
}

// sectionMatch covers the hits of a match from the section before up to end.
type sectionMatch struct {
	end, length int32
	// number is its place among all sections of the file.
	number int32
	score  float32
}

func newSearch(snapshot *index.Snapshot, q *query) *search {
	n := q.set.Len()
	s := &search{query: q, inFiles: make([]int32, n), inSections: make([]int32, n), inNames: make([]int32, n)}
	var hits []index.Hit
	var sections []sectionMatch
	lastInText, lastInName := make([]*match, n), make([]*match, n)
	totalLength := 0
	matches, features := make([]match, len(snapshot.Files)), make([]float32, len(snapshot.Files)*fileFeatureCount)
	for i, file := range snapshot.Files {
		if file.Binary {
			continue
		}
		m := &matches[i]
		m.File, m.features = file, features[i*fileFeatureCount:][:fileFeatureCount:fileFeatureCount]
		m.dir, _ = path.Split(file.Path)
		hits, sections = hits[:0], sections[:0]
		count := 0
		for section := range file.Sections() {
			before := len(hits)
			if hits = section.AppendHits(hits, &q.set); len(hits) > before {
				sections = append(sections, sectionMatch{end: int32(len(hits)), length: int32(section.Length), number: int32(count)})
			}
			m.length += section.Length
			count++
		}
		m.hits, m.sections = slices.Clone(hits), slices.Clone(sections)
		s.files = append(s.files, m)
		if file.Role == index.Source {
			m.module, _ = terms.Whole(baseIdentifier(file.Path))
			s.sources++
			s.sections += count
			totalLength += m.length
			s.countHits(m, lastInText, lastInName)
		}
	}
	s.fileLength = float32(totalLength+100) / float32(s.sources+1)
	s.sectionLength = float32(totalLength+100) / float32(s.sections+1)
	for _, weights := range s.weighted(s.inSections, s.sections) {
		s.worth = append(s.worth, weights[viewAll]+weights[viewTitle])
	}
	return s
}

// countHits adds a source file to the counts. The slices hold, for each term, the last file that had it.
func (s *search) countHits(m *match, lastInText, lastInName []*match) {
	for _, hit := range m.hits {
		last, counts := lastInName, s.inNames
		if hit.Count > 0 {
			last, counts = lastInText, s.inFiles
			s.inSections[hit.Term]++
		}
		if last[hit.Term] != m {
			last[hit.Term] = m
			counts[hit.Term]++
		}
	}
}

// weighted returns the query's weights, each multiplied by its term's rarity.
func (s *search) weighted(counts []int32, total int) []byView {
	weights := make([]byView, len(counts))
	for term, count := range counts {
		weights[term].add(&s.weights[term], rarity(int(count), total))
	}
	return weights
}

// rarity is BM25's inverse document frequency.
func rarity(count, total int) float32 {
	return float32(math.Log(1 + (float64(max(total, count)-count)+0.5)/(float64(count)+0.5)))
}

// damping is BM25's divisor for a text of a length relative to the mean.
func damping(relativeLength float32) float32 { return 1.2 * (0.25 + 0.75*relativeLength) }

// sectionDamping holds a definition's length against it only by half: long ones are edited more often.
func (s *search) sectionDamping(length int32) float32 {
	return damping(0.5 + float32(length)/s.sectionLength/2)
}

// saturate turns the count of a term in a text into a share of its weight.
func saturate(count, damping float32) float32 { return count / (count + damping) }

// tally counts terms by number, and is cheap to empty.
type tally struct {
	counts []float32
	terms  []uint16
}

func newTally(size int) *tally { return &tally{counts: make([]float32, size)} }

func (t *tally) add(term uint16, count float32) {
	if t.counts[term] == 0 {
		t.terms = append(t.terms, term)
	}
	t.counts[term] += count
}

// score returns the BM25 score of the counted terms, and empties the tally.
func (t *tally) score(weights []byView, damping float32) (score byView) {
	for _, term := range t.terms {
		score.add(&weights[term], saturate(t.counts[term], damping))
		t.counts[term] = 0
	}
	t.terms = t.terms[:0]
	return score
}

func log1p[N int | int32 | float32](x N) float32 { return float32(math.Log1p(float64(x))) }

func sqrt(x float32) float32 { return float32(math.Sqrt(float64(x))) }

func indicator(condition bool) float32 {
	if condition {
		return 1
	}
	return 0
}
