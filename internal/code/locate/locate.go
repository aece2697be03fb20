// Package locate ranks the files and definitions that a task is likely to
// change, with no model call.
//
// A linear model scores every file from the index alone. The best few are read,
// which adds the phrases they share with the task and the references between
// them, and the best of those are parsed. A second linear model shares each
// file's score among its definitions.
// Both models are fitted as softmax regressions, so a score is a probability.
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
			total += s.worth[number]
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
	// Thorough parses the most files that a search may, however sure the ranking is.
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
	s.scoreReferences()
	s.sortFiles(r.Weights.Files)

	candidates, unparsed := s.candidates(ctx, snapshot, r.Thorough)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.describeDefinitions(candidates)
	files, symbols := s.ranked(candidates, r.Weights.Definitions)

	return &Ranking{files, symbols, s.signal(), append(limits, unparsed...), s}, nil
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

// scored returns the files and the candidates, in their present order, with their scores.
func (s *search) scored(candidates []*candidate, weights []float64) ([]File, []Symbol) {
	files, symbols := make([]File, len(s.files)), make([]Symbol, len(candidates))
	for i, m := range s.files {
		files[i] = File{Path: m.Path, Role: m.Role, Score: m.score, Advised: len(m.advisedFor) > 0, Features: m.features}
	}
	for i, c := range candidates {
		symbols[i] = Symbol{Path: c.file.Path, Definition: *c.Definition, Named: c.named, Features: c.features}
	}
	ScoreSymbols(files, symbols, weights)
	return files, symbols
}

// ranked scores the candidates twice, the second time with their companions' scores, and puts the best first.
func (s *search) ranked(candidates []*candidate, weights []float64) ([]File, []Symbol) {
	_, symbols := s.scored(candidates, weights)
	for i, c := range candidates {
		c.score = symbols[i].Score
	}
	scoreCompanions(candidates)
	files, symbols := s.scored(candidates, weights)
	files = bestFirst(files, func(f *File) float64 { return f.Score }, func(i int) { files[i].Reasons = s.fileReasons(s.files[i]) })
	symbols = bestFirst(symbols, func(d *Symbol) float64 { return d.Score }, func(i int) { symbols[i].Reasons = s.definitionReasons(candidates[i]) })
	return files, symbols
}

// bestFirst returns items sorted by score, after calling explain with the present index of the best MaxExplained.
func bestFirst[T any](items []T, score func(*T) float64, explain func(i int)) []T {
	order := make([]int, len(items))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(score(&items[b]), score(&items[a])) })
	sorted := make([]T, len(items))
	for rank, i := range order {
		if rank < MaxExplained {
			explain(i)
		}
		sorted[rank] = items[i]
	}
	return sorted
}
