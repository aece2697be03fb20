package locate

import (
	"bytes"
	"sync"

	"twa/internal/code/index"
	"twa/internal/code/terms"
)

// The files that are read: so many, of so many bytes in all.
const (
	maxRead     = 20
	maxReadSize = 4 << 20
)

// readBest adds the features that need a file's text.
func (s *search) readBest(snapshot *index.Snapshot) {
	var best []*match
	size := int64(0)
	for _, m := range s.files[:min(len(s.files), maxRead)] {
		if size += min(m.Size, index.MaxFileSize); size > maxReadSize {
			break
		}
		best = append(best, m)
	}
	s.read(snapshot, best)
	phrases, pairs := make([][]phrase, len(best)), make([][]pair, len(best))
	for i, m := range best {
		phrases[i], pairs[i] = m.text.phrases, m.text.pairs
	}
	quoted, paired := phraseScores(phrases), s.pairScores(pairs)
	for i, m := range best {
		f, damp := m.features, sqrt(1+damping(float32(m.length)/s.fileLength))
		f[filePhrases] = log1p(quoted[i])
		f[filePassage] = m.text.bestPassage(span{1, len(m.text.lines)})
		f[filePairs], f[fileProsePairs] = paired[i][viewAll]/damp, paired[i][viewProse]/damp
	}
	for _, feature := range []int{filePassage, filePairs, fileProsePairs} {
		top := float32(0)
		for _, m := range best {
			top = max(top, m.features[feature])
		}
		for _, m := range best {
			m.features[feature] /= top + 1
		}
	}
}

var splitters = sync.Pool{New: func() any { return terms.NewSplitter() }}

// read gives each file its text. One that has gone since the snapshot reads as empty.
func (s *search) read(snapshot *index.Snapshot, files []*match) {
	worth := make([]float32, s.set.Len())
	for term, weights := range s.weighted(s.inSections, s.sections) {
		worth[term] = weights[viewTitle] + weights[viewProse] + weights[viewCode]/2
	}
	var readers sync.WaitGroup
	for _, m := range files {
		if m.text == nil {
			readers.Go(func() {
				text, _ := snapshot.Text(m.Path)
				splitter := splitters.Get().(*terms.Splitter)
				defer splitters.Put(splitter)
				m.text = s.readText(text, splitter)
				m.text.scorePassages(worth)
			})
		}
	}
	readers.Wait()
}

// fileText is where a file has the query's terms and phrases, line by line.
type fileText struct {
	// lines is indexed by line number. The first element is empty.
	lines   []textLine
	hits    []uint16
	phrases []phrase
	pairs   []pair
	// uses holds the hashes of the words that look like references. Parsing for the real ones would double the time.
	uses []uint32
	// passages holds the score of the few lines that end at each line.
	passages []float32
}

// textLine holds running totals up to the end of a line.
type textLine struct{ length, hits, phrases, pairs, uses, branches int32 }

func (q *query) readText(text []byte, splitter *terms.Splitter) *fileText {
	t := &fileText{lines: make([]textLine, 1, bytes.Count(text, []byte("\n"))+2)}
	var total textLine
	var window phrase
	matched := 0 // how many words in a row the task has too
	last := -1
	for line := range bytes.Lines(text) {
		for start, end := terms.Next(line, 0); start < end; start, end = terms.Next(line, end) {
			word := line[start:end]
			all, before := splitter.Of(word), len(t.hits)
			total.length += int32(len(all))
			if last = t.addWord(q, all, last); len(t.hits) > before {
				matched = len(window)
			}
			if window.push(word) && matched > 0 {
				if matched--; q.phrases[window] {
					t.phrases = append(t.phrases, window)
				}
			}
			if looksLikeUse(line, start, end) {
				t.uses = append(t.uses, hashOf(word))
			}
			total.branches += int32(indicator(string(word) == "if"))
		}
		total.hits, total.phrases, total.uses = int32(len(t.hits)), int32(len(t.phrases)), int32(len(t.uses))
		total.pairs = int32(len(t.pairs))
		t.lines = append(t.lines, total)
	}
	return t
}

// addWord records the query's terms and pairs in a word. last is the number in
// the query of the part before it, or -1, and the same is returned of its own last part.
func (t *fileText) addWord(q *query, word []terms.Term, last int) int {
	for i, term := range word {
		number := q.set.Find(term)
		if number >= 0 {
			t.hits = append(t.hits, uint16(number))
		}
		if i == 0 && len(word) > 1 {
			continue // the whole, whose parts follow
		}
		if number >= 0 && last >= 0 {
			if _, shared := q.pairs[pairOf(number, last)]; shared {
				t.pairs = append(t.pairs, pairOf(number, last))
			}
		}
		last = number
	}
	return last
}

// looksLikeUse reports whether a word of a line is a call, a member, a type or a name of several words.
func looksLikeUse(line []byte, start, end int) bool {
	return end < len(line) && line[end] == '(' || start > 0 && line[start-1] == '.' || line[start] <= 'Z' || bytes.IndexByte(line[start:end], '_') >= 0
}

// passageLines is the length of a passage. Words of a task that stand this
// close say more than the same words spread over a long definition.
const passageLines = 3

func (t *fileText) scorePassages(worth []float32) {
	t.passages = make([]float32, len(t.lines))
	counted := make([]int, len(worth))
	for line := 1; line < len(t.lines); line++ {
		before, after := t.bounds(span{line - passageLines + 1, line})
		for _, term := range t.hits[before.hits:after.hits] {
			if counted[term] != line {
				counted[term] = line
				t.passages[line] += worth[term]
			}
		}
	}
}

// bestPassage returns the score of the best passage within a span.
func (t *fileText) bestPassage(s span) (best float32) {
	for line := min(s.first+passageLines-1, s.last); line <= s.last && line < len(t.passages); line++ {
		best = max(best, t.passages[line])
	}
	return best
}

// span is a range of lines, ends included.
type span struct{ first, last int }

// bounds returns the running totals before and after a span.
func (t *fileText) bounds(s span) (before, after textLine) {
	last := min(max(s.last, 0), len(t.lines)-1)
	return t.lines[min(max(s.first-1, 0), last)], t.lines[last]
}

// phraseScores gives each text the sum of its distinct phrases' worth. A phrase
// is worth less the more of the texts have it.
func phraseScores(texts [][]phrase) []float32 {
	holders := map[phrase][]int{}
	var order []phrase
	for i, phrases := range texts {
		for _, p := range phrases {
			h := holders[p]
			if len(h) == 0 {
				order = append(order, p)
			}
			if len(h) == 0 || h[len(h)-1] != i {
				holders[p] = append(h, i)
			}
		}
	}
	scores := make([]float32, len(texts))
	for _, p := range order {
		for _, i := range holders[p] {
			scores[i] += 1 / float32(len(holders[p]))
		}
	}
	return scores
}
