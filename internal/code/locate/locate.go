// Package locate ranks the files and definitions that a task is likely to
// change, with no model call.
//
// A linear model scores every file from the index alone. The best few are read,
// which adds the phrases they share with the task, and the best of those are
// parsed. A second linear model scores their definitions. Both models are
// fitted as softmax regressions, so a score is a probability.
package locate

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"twa/internal/code/index"
	"twa/internal/code/syntax"
	"twa/internal/code/terms"
)

// Ranking is where a task points, best first.
type Ranking struct {
	// Files holds every text file.
	Files []File
	// Symbols holds the definitions of the best files, and of those that define what the task names.
	Symbols []Symbol
	// Signal, from 0 to 1, is how clearly the task points at code at all. Scores
	// cannot tell: they add up to 1 whatever the task. Under WeakSignal, the order is a guess.
	Signal float64
	// Limits says what was left out of the search, a sentence each.
	Limits []string

	search *search
}

// Weigh returns how much of the task's vocabulary a text has, rare words
// counting most. It serves to choose among the lines of a long definition.
func (r *Ranking) Weigh(text string) float64 {
	s, total := r.search, float32(0)
	for _, term := range slices.Compact(slices.Sorted(slices.Values(terms.In(text)))) {
		if number := s.set.Find(term); number >= 0 {
			total += s.worth(uint16(number))
		}
	}
	return float64(total)
}

// WeakSignal is the Signal below which a task is taken to point at no code.
const WeakSignal = 0.3

// File is a ranked file.
type File struct {
	Path string
	Role index.Role
	// Score is the probability that this is the file to change.
	Score float64
	// Advised is set if it is among an adviser's best few.
	Advised bool
	// Reasons is set for the first MaxExplained.
	Reasons  []string
	Features []float32
}

// Symbol is a ranked definition. A class stands for the lines outside its methods.
type Symbol struct {
	Path string
	syntax.Definition
	// Score is the probability that this is the definition to change.
	Score float64
	// Named is set if the task names this definition as code, and few others have the name.
	Named bool
	// Reasons is set for the first MaxExplained.
	Reasons  []string
	Features []float32
}

// MaxExplained is how many files and how many symbols of a Ranking have reasons.
const MaxExplained = 50

// Ranker ranks with other weights than the fitted ones, or gathers more
// candidates than a search needs, to fit weights on.
type Ranker struct {
	Weights Weights
	// Thorough parses as many files as ever, however sure the ranking is.
	Thorough bool
	// Advisers have a say in the order of the files.
	Advisers []Adviser
}

// Rank ranks the files and definitions of a snapshot for a task.
func Rank(ctx context.Context, snapshot *index.Snapshot, task string) (*Ranking, error) {
	return Ranker{Weights: DefaultWeights()}.Rank(ctx, snapshot, task)
}

// Rank ranks the files and definitions of a snapshot for a task.
func (r Ranker) Rank(ctx context.Context, snapshot *index.Snapshot, task string) (*Ranking, error) {
	history := sync.OnceValues(func() ([]index.Commit, bool) { return snapshot.History(ctx) })
	go history()
	s := newSearch(snapshot, newQuery(task))
	s.scoreText()
	limits := slices.Clone(snapshot.Limits)
	commits, late := history()
	if late {
		limits = append(limits, "git was slow, so only some of the history was read: the next search goes on with it")
	}
	s.describeFiles(commits)
	s.sortFiles(r.Weights.Files)
	if len(r.Advisers) > 0 {
		s.consult(ctx, snapshot, task, r.Advisers)
		s.sortFiles(r.Weights.Files)
	}
	s.readBest(snapshot)
	s.sortFiles(r.Weights.Files)

	candidates, unparsed := s.candidates(ctx, snapshot, r.Thorough)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.describeDefinitions(candidates)
	symbols := s.rankedSymbols(candidates, r.Weights.Definitions)

	return &Ranking{s.rankedFiles(symbols), symbols, s.signal(), append(limits, unparsed...), s}, nil
}

// unmatchedPenalty puts the files that share nothing with the task behind all that do.
const unmatchedPenalty = 20

func (s *search) sortFiles(weights []float64) {
	scores := make([]float64, len(s.files))
	for i, m := range s.files {
		scores[i] = Score(weights, m.features) + m.advice
		if m.advice == 0 && m.features[fileWords] == 0 && len(m.places) == 0 && m.features[filePath] == 0 {
			scores[i] -= unmatchedPenalty
		}
	}
	Softmax(scores)
	for i, m := range s.files {
		m.score = scores[i]
	}
	slices.SortFunc(s.files, func(a, b *match) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		return cmp.Compare(a.Path, b.Path)
	})
}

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
	texts, passages := make([][]phrase, len(best)), make([]float32, len(best))
	for i, m := range best {
		texts[i], passages[i] = m.text.phrases, m.text.bestPassage(span{1, len(m.text.lines)})
	}
	scores := phraseScores(texts)
	for i, m := range best {
		m.features[filePhrases] = log1p(scores[i])
		m.features[filePassage] = passages[i] / (slices.Max(passages) + 1)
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

func (s *search) rankedFiles(symbols []Symbol) []File {
	files, byPath := make([]File, len(s.files)), map[string]*match{}
	for i, m := range s.files {
		files[i] = File{Path: m.Path, Role: m.Role, Score: m.score, Advised: len(m.advisedFor) > 0, Features: m.features}
		byPath[m.Path] = m
	}
	Blend(files, symbols)
	for i := range files[:min(len(files), MaxExplained)] {
		files[i].Reasons = s.fileReasons(byPath[files[i].Path])
	}
	return files
}

// Blend lets definitions have a say in the scores of their files, and sorts files again.
func Blend(files []File, symbols []Symbol) {
	const say = 0.5
	shares := map[string]float64{}
	for _, symbol := range symbols {
		shares[symbol.Path] += symbol.Score
	}
	var parsed []*File
	total := 0.0
	for i := range files {
		if _, ok := shares[files[i].Path]; ok {
			parsed, total = append(parsed, &files[i]), total+files[i].Score
		}
	}
	for _, file := range parsed {
		file.Score = (1-say)*file.Score + say*total*shares[file.Path]
	}
	slices.SortStableFunc(files, func(a, b File) int { return cmp.Compare(b.Score, a.Score) })
}

func scoreCandidates(candidates []*candidate, weights []float64) {
	scores := make([]float64, len(candidates))
	for i, c := range candidates {
		scores[i] = Score(weights, c.features)
	}
	Softmax(scores)
	for i, c := range candidates {
		c.score = scores[i]
	}
}

func (s *search) rankedSymbols(candidates []*candidate, weights []float64) []Symbol {
	scoreCandidates(candidates, weights)
	scoreCompanions(candidates)
	scoreCandidates(candidates, weights)
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
	symbols := make([]Symbol, len(candidates))
	for i, c := range candidates {
		symbols[i] = Symbol{Path: c.file.Path, Definition: *c.Definition, Score: c.score, Named: c.named, Features: c.features}
		if i < MaxExplained {
			symbols[i].Reasons = s.definitionReasons(c)
		}
	}
	return symbols
}
