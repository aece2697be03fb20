package strategy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/verify/coverage"
)

const (
	maxSuspects   = 5
	shownSuspects = 2
	worthShowing  = 0.5 // the lowest score whose code is shown unasked
	nearFiles     = 3
)

// suspects names the functions that failing tests run and passing ones do not,
// and shows the first of them unless known has. It is empty if nothing fails.
func (a *attempt) suspects(ctx context.Context, known message) (message, error) {
	if a.reproducer == nil && a.opening.Checks.Failures == "" {
		return message{}, nil
	}
	code, ranking, err := a.rank(ctx)
	if err != nil {
		return message{}, err
	}
	a.turn.Log.Waiting("measuring coverage")
	var runs []coverage.Run
	var lack error
	err = a.runAndRestore(ctx, func(ctx context.Context) {
		runs, lack = a.turn.Gate.Spectrum(ctx, a.reproducer, bestFiles(ranking, nearFiles))
	})
	if err = errors.Join(err, ctx.Err()); err != nil {
		return message{}, err
	}
	if lack != nil {
		a.noticef("No fault localisation: %v.", lack)
		return message{}, nil //nolint:nilerr // the search can go on without it
	}

	places, scores := rankSuspects(code, ranking, coverage.Ochiai(runs))
	var list []string
	for _, p := range places {
		list = append(list, fmt.Sprintf("%s %.2f", label(p), scores[p]))
	}
	if len(list) == 0 {
		return message{}, nil
	}
	a.noticef("Suspects by coverage: %s.", strings.Join(list, ", "))
	unseen := slices.DeleteFunc(places[:min(len(places), shownSuspects)], func(p place) bool {
		return scores[p] < worthShowing || slices.ContainsFunc(known.shown, covering(p))
	})
	return say(prompt("suspects") + "\n" + strings.Join(list, "\n")).and(a.show(unseen, a.codeBudget()/3)), nil
}

// rankSuspects gives each function the score of its most suspicious line. The
// ranker has a say in the order, since one failing test leaves many ties.
func rankSuspects(code *index.Snapshot, ranking *locate.Ranking, lines map[coverage.Line]float64) ([]place, map[place]float64) {
	scores := map[place]float64{}
	for line, score := range lines {
		if file := code.File(line.Path); file == nil || file.Role != index.Source {
			continue
		}
		// A function's first line runs when it is defined.
		if p := owner(code, line.Path, line.Number); p.Kind.Callable() && (line.Number > p.HeaderEnd || p.Line == p.End) {
			scores[p] = max(scores[p], score)
		}
	}
	likely := symbolScores(ranking)
	const rankerWeight = 0.5
	blend := func(p place) float64 { return scores[p] + rankerWeight*likely[label(p)] }
	places := slices.SortedFunc(maps.Keys(scores), func(p, q place) int {
		return cmp.Or(cmp.Compare(blend(q), blend(p)), strings.Compare(label(p), label(q)))
	})
	// What lies far behind the first would only distract.
	const farBehind = 3
	if i := slices.IndexFunc(places, func(p place) bool { return farBehind*blend(p) < blend(places[0]) }); i >= 0 {
		places = places[:i]
	}
	return places[:min(len(places), maxSuspects)], scores
}

// symbolScores returns the ranker's probabilities, by label.
func symbolScores(ranking *locate.Ranking) map[string]float64 {
	scores := map[string]float64{}
	for _, symbol := range ranking.Symbols {
		scores[label(place{Path: symbol.Path, Definition: symbol.Definition})] += symbol.Score
	}
	return scores
}

// bestFiles returns the likeliest files that are not tests.
func bestFiles(ranking *locate.Ranking, n int) (paths []string) {
	for _, file := range ranking.Files {
		if file.Role != index.Test && len(paths) < n {
			paths = append(paths, file.Path)
		}
	}
	return paths
}
