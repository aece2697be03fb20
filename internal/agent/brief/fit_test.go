package brief

import (
	"cmp"
	"encoding/json"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"twa/internal/base/testenv"
	"twa/internal/code/locate"
)

// lineGroups has a group for each long definition that a fix edits.
func (s *Sample) lineGroups() (groups []group) {
	for _, path := range slices.Sorted(maps.Keys(s.Edited)) {
		file := s.composer.sources[path]
		for i := 0; file != nil && i < len(file.units); i++ {
			_, body, _ := file.partsOf(file.units[i])
			labels, edited := make([]float64, len(body)), 0.0
			for j, line := range body {
				labels[j] = indicator(s.edits(path, line))
				edited += labels[j]
			}
			if edited > 0 && len(body) >= 2*minWindow {
				for j := range labels {
					labels[j] /= edited * math.Sqrt(float64(len(s.Edited)))
				}
				groups = append(groups, group{s.composer.describeLines(file, body), labels})
			}
		}
	}
	return groups
}

// partCredit is what it is worth to show the code of a fix that no brief could hold, beside one that it can.
const partCredit = 0.3

// definitionGroups sets each definition against an example with no features, which makes a logistic regression.
func (s *Sample) definitionGroups() (groups []group) {
	const reachable = 25 // how far down a ranking a brief can go
	edited, inReach, count := map[int]bool{}, true, 0.0
	for path, ranges := range s.Edited {
		file := s.composer.sources[path]
		seen := map[*locate.Unit]bool{}
		for _, r := range ranges {
			for line := r[0]; file != nil && line <= min(r[1], len(file.lines)-1); line++ {
				if unit := file.owners[line]; unit != nil && !seen[unit] {
					i := slices.IndexFunc(s.Symbols, func(d locate.Symbol) bool { return d.Path == path && d.StartByte == unit.StartByte })
					seen[unit], edited[i], inReach, count = true, true, inReach && i >= 0 && i < reachable, count+1
				}
			}
		}
	}
	worth := partCredit/max(count, 1) + (1-partCredit)*indicator(inReach)/math.Sqrt(max(count, 1))
	for i := range s.Symbols {
		label := worth * indicator(edited[i])
		features := [][]float64{describeDefinition(s.Symbols, i), make([]float64, len(definitionFeatures))}
		groups = append(groups, group{features, []float64{label, 1 - label}})
	}
	return groups
}

func prepareAll(samples []*Sample, w weights) {
	for _, s := range samples {
		s.prepare(w)
	}
}

// fitFeatures returns w with the features' weights that best explain the samples' edits.
func fitFeatures(samples []*Sample, w weights) weights {
	var lines, definitions []group
	for _, s := range samples {
		lines, definitions = append(lines, s.lineGroups()...), append(definitions, s.definitionGroups()...)
	}
	w.Line, w.Definition = regress(lines, lineFeatures), regress(definitions, definitionFeatures)
	return w
}

// fitShares tries half and double of each remaining number, and keeps what shows the most for its tokens.
// The price is left alone: it sets the size of a brief, which is a choice and not a fact about fixes.
// So is Doc: people update docstrings as they go, but a model needs none to make the fix.
func fitShares(samples []*Sample, w weights) weights {
	worth := func() float64 {
		for _, s := range samples {
			s.composer.weights = w
		}
		o := measure(samples)
		return (1-partCredit)*o.all + partCredit*o.part - w.Price*o.tokens
	}
	// minGain keeps a number from moving for the sake of one issue.
	const minGain = 0.002
	for _, number := range []*float64{&w.WindowPower, &w.NewFileTokens, &w.Imports, &w.UsedImports, &w.Rest} {
		reshapes := number == &w.WindowPower
		try := func(value float64) float64 {
			if *number = value; reshapes {
				prepareAll(samples, w)
			}
			return worth()
		}
		start := *number
		best, most := start, worth()+minGain
		for _, value := range []float64{start / 2, start * 2} {
			if got := try(value); got > most {
				best, most = value, got
			}
		}
		try(best)
	}
	return w
}

func fit(samples []*Sample) weights {
	w := fittedWeights()
	prepareAll(samples, w)
	w = fitFeatures(samples, w)
	prepareAll(samples, w)
	return fitShares(samples, w)
}

// Fit logs how the briefs of each half of the repositories do under weights fitted on the other, and then fits on all.
func Fit(tb testing.TB, samples []*Sample) {
	var halves [2][]*Sample
	byRepo := map[string][]*Sample{}
	for _, s := range samples {
		byRepo[s.Repo] = append(byRepo[s.Repo], s)
	}
	for _, repo := range slices.SortedFunc(maps.Keys(byRepo), func(a, b string) int {
		return cmp.Or(len(byRepo[b])-len(byRepo[a]), cmp.Compare(a, b))
	}) {
		smaller := int(indicator(len(halves[1]) < len(halves[0])))
		halves[smaller] = append(halves[smaller], byRepo[repo]...)
	}
	for i, half := range halves {
		prepareAll(half, fit(halves[1-i]))
	}
	report(tb, "fitted on other repositories", samples)

	w := fit(samples)
	report(tb, "fitted on all", samples)
	if text, _ := json.MarshalIndent(w, "", "  "); os.Getenv("TWA_TEST_UPDATE") != "" {
		testenv.Write(tb, "weights.json", string(text)+"\n")
	}
}

// report logs each set's outcome under the weights that its samples last had.
func report(tb testing.TB, method string, samples []*Sample) {
	sets := map[string][]*Sample{}
	for _, s := range samples {
		sets[s.Set] = append(sets[s.Set], s)
	}
	for _, set := range slices.Sorted(maps.Keys(sets)) {
		tb.Logf("%s, %d issues, %s: %v", filepath.Base(set), len(sets[set]), method, measure(sets[set]))
	}
}
