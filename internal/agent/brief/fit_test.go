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

func prepareAll(samples []*Sample, w weights) {
	for _, s := range samples {
		s.prepare(w)
	}
}

// fitLines returns w with the weights of lines that best explain the samples' edits.
func fitLines(samples []*Sample, w weights) weights {
	var lines []group
	for _, s := range samples {
		lines = append(lines, s.lineGroups()...)
	}
	w.Line = regress(lines, lineFeatures)
	return w
}

// fitShares steps each remaining number up or down for as long as that shows more for its tokens.
// The price is left alone: it sets the size of a brief, which is a choice and not a fact about fixes.
func fitShares(samples []*Sample, w weights) weights {
	worth := func(reshapes bool) float64 {
		if reshapes {
			prepareAll(samples, w)
		}
		for _, s := range samples {
			s.composer.weights = w
		}
		o := measure(samples)
		return (1-partCredit)*o.all + partCredit*o.part - w.Price*o.tokens
	}
	// minGain keeps a number from moving for the sake of one issue.
	const minGain = 0.001
	most := worth(true)
	for _, number := range []struct {
		value    *float64
		step     float64
		reshapes bool // the candidates, and not only the choice among them
	}{
		{&w.NewFileTokens, 2, false}, {&w.Imports, 2, false}, {&w.UsedImports, 2, false}, {&w.Rest, 2, false}, {&w.Class, 2, false},
		{&w.ScorePower, 1.1, true}, {&w.NonFunction, 2, true}, {&w.WindowPower, 1.4, true}, {&w.Doc, 2, true},
	} {
		start := *number.value
		for _, step := range []float64{number.step, 1 / number.step} {
			for best := start; best == *number.value; {
				*number.value = math.Round(1000*best*step) / 1000
				got := worth(number.reshapes)
				if got <= most+minGain {
					*number.value = best
					break
				}
				best, most = *number.value, got
			}
		}
	}
	prepareAll(samples, w)
	return w
}

func fit(samples []*Sample, w weights) weights {
	prepareAll(samples, w)
	return fitShares(samples, fitLines(samples, w))
}

// untuned is where a fit starts that must know nothing of the samples that it is then measured on.
func untuned() weights {
	return weights{
		Price: fittedWeights().Price, ScorePower: 1, NonFunction: 1, WindowPower: 1, NewFileTokens: 50,
		Doc: 0.2, Imports: 0.1, Rest: 0.2, Class: 0.2, UsedImports: 0.5,
	}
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
		prepareAll(half, fit(halves[1-i], untuned()))
	}
	report(tb, "fitted on other repositories", samples)

	w := fit(samples, fittedWeights())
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
