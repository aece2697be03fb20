package brief

import (
	"fmt"
	"maps"
	"slices"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/code/syntax"
	"twa/internal/text/distill"
)

// Sample is an issue with all that choosing its code needs, so that many weights can be tried on it quickly.
type Sample struct {
	Set, Repo, Task string
	Edited          map[string][][2]int
	Files           []locate.File
	Symbols         []locate.Symbol
	Sources         map[string]SampleFile
	// OtherTokens is the size of the parts of its brief that are not fitted.
	OtherTokens int

	composer   *composer
	candidates []*candidate
}

// SampleFile is a file of a Sample, with the weight of each line.
type SampleFile struct {
	Text    string
	Parsed  *syntax.File
	Weights []float32
}

// NewSample keeps the files of a ranking that are likely or edited.
func NewSample(snapshot *index.Snapshot, ranking *locate.Ranking, task string, edited map[string][][2]int) *Sample {
	s := &Sample{Task: task, Edited: edited, Sources: map[string]SampleFile{}}
	paths := slices.Collect(maps.Keys(edited))
	for _, file := range ranking.Files[:min(len(ranking.Files), maxPlainFiles)] {
		s.Files, paths = append(s.Files, locate.File{Path: file.Path, Score: file.Score}), append(paths, file.Path)
	}
	for i, symbol := range ranking.Symbols {
		if symbol.Features, symbol.Reasons = nil, nil; i < maxConsidered || symbol.Named {
			s.Symbols = append(s.Symbols, symbol)
		}
		if symbol.Named || symbol.Score > minChance/4 {
			paths = append(paths, symbol.Path)
		}
	}
	c := newComposer(snapshot, ranking, Input{Task: task})
	for _, path := range paths {
		if file := c.open(path); file != nil && s.Sources[path].Parsed == nil {
			weights := make([]float32, len(file.lines))
			for line := range weights {
				weights[line] = float32(file.weight(line))
			}
			s.Sources[path] = SampleFile{file.text(file.all()), file.parsed, weights}
		}
	}
	c.choose(likeliestFirst(c.rankedCandidates()), nil)
	s.OtherTokens = distill.Tokens(Compose(snapshot, ranking, Input{Task: task}).Text) - c.tokens()
	return s
}

// prepare makes the sample's candidates under some weights.
func (s *Sample) prepare(w weights) {
	if s.composer == nil {
		s.composer = newComposer(&index.Snapshot{}, &locate.Ranking{Files: s.Files, Symbols: s.Symbols}, Input{Task: s.Task})
		for path, kept := range s.Sources {
			file := newSource(path, kept.Text, kept.Parsed)
			file.weight = func(line int) float64 { return float64(kept.Weights[line]) }
			s.composer.sources[path] = file
		}
	}
	s.composer.weights = w
	s.candidates = likeliestFirst(s.composer.rankedCandidates())
}

func (s *Sample) edits(path string, line int) bool {
	return slices.ContainsFunc(s.Edited[path], func(r [2]int) bool { return r[0] <= line && line <= r[1] })
}

// outcome is the share of briefs that show every edited line, the mean share of the edits that they show, and their mean size.
type outcome struct{ all, part, tokens float64 }

func (o outcome) String() string {
	return fmt.Sprintf("%.1f%% (%.1f) at %.0f tokens", 100*o.all, 100*o.part, o.tokens)
}

// measure chooses among the candidates that prepare made.
func measure(samples []*Sample) (o outcome) {
	n := float64(len(samples))
	for _, s := range samples {
		c := s.composer
		c.choose(s.candidates, nil)
		var b Brief
		for _, file := range c.order {
			b.Shown = append(b.Shown, file.excerpts()...)
		}
		var shown, places float64
		for path, ranges := range s.Edited {
			for _, r := range ranges {
				shown, places = shown+indicator(b.Shows(path, r[0], r[1])), places+1
			}
		}
		o = outcome{o.all + indicator(shown == places)/n, o.part + shown/places/n, o.tokens + float64(c.tokens()+s.OtherTokens)/n}
	}
	return o
}
