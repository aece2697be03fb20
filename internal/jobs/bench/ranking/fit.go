package ranking

import (
	"cmp"
	"hash/crc32"
	"math"
	"runtime"
	"slices"
	"strconv"

	"golang.org/x/sync/errgroup"

	"twa/internal/code/locate"
	"twa/internal/code/syntax"
)

// The strength of the pull of each model's weights toward their priors.
const (
	fileRidge       = 2.0
	definitionRidge = 2.0
)

// generatedWeight is how much an instance counts if its fault was put back by a patch. Such
// a task was written from its fix, and reads unlike those of people who do not know the fix.
const generatedWeight = 0.3

// fit fits both models. start changes how soon it converges, but not where.
func fit(results []Result, start locate.Weights) locate.Weights {
	prior := locate.PriorWeights()
	files := groups(results, func(r Result) [][]Example { return [][]Example{r.FileExamples} })
	symbols := groups(results, symbolsByFile)
	return locate.Weights{
		Files:       regress(files, start.Files, prior.Files, fileRidge),
		Definitions: regress(symbols, start.Definitions, prior.Definitions, definitionRidge),
	}
}

// groups weighs down the instances of well-represented repositories, so that
// the habits of one do not become the rule, and those whose fixes edit several files.
func groups(results []Result, choicesOf func(Result) [][]Example) []group {
	const typical = 20
	counts := map[string]float64{}
	for _, result := range results {
		counts[result.Repo]++
	}
	var all []group
	for _, result := range results {
		choices := slices.DeleteFunc(choicesOf(result), func(examples []Example) bool {
			return !slices.ContainsFunc(examples, func(e Example) bool { return e.Edited })
		})
		weight := math.Sqrt(typical / max(typical, counts[result.Repo]) / float64(len(result.Files)))
		if result.ApplyFirst != "" {
			weight *= generatedWeight
		}
		for _, examples := range choices {
			all = append(all, group{examples, weight})
		}
	}
	return all
}

// symbolsByFile returns the definitions of each edited file. They compete only
// with each other, so a file that was ranked too low does not spoil what they teach.
func symbolsByFile(result Result) [][]Example {
	byFile := make([][]Example, len(result.Files))
	for _, symbol := range result.SymbolExamples {
		if i := slices.Index(result.Files, symbol.Path); i >= 0 {
			byFile[i] = append(byFile[i], symbol)
		}
	}
	return byFile
}

// byInstance deals instances into five folds.
func byInstance(in Instance) string { return strconv.Itoa(int(crc32.ChecksumIEEE([]byte(in.ID)) % 5)) }

// byRepo makes each repository a fold.
func byRepo(in Instance) string { return in.Repo }

// crossValidate scores each result again, with weights fitted on the results of
// the other folds. fitted is the fit of them all.
func crossValidate(results []Result, fitted locate.Weights, foldOf func(Instance) string) []Result {
	folds := map[string][]int{}
	for i, result := range results {
		if result.Err == nil {
			folds[foldOf(result.Instance)] = append(folds[foldOf(result.Instance)], i)
		}
	}
	held := slices.Clone(results)
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for fold, members := range folds {
		workers.Go(func() error {
			weights := fit(slices.DeleteFunc(slices.Clone(results), func(r Result) bool { return foldOf(r.Instance) == fold }), fitted)
			for _, i := range members {
				held[i].score(rankedUnder(results[i], weights))
			}
			return nil
		})
	}
	_ = workers.Wait() // none fails
	return held
}

// rankedUnder ranks a result's examples as the ranker would with other weights.
func rankedUnder(result Result, weights locate.Weights) ([]locate.File, []locate.Symbol) {
	var files []locate.File
	for i, p := range probabilities(result.FileExamples, weights.Files) {
		files = append(files, locate.File{Path: result.FileExamples[i].Path, Score: p})
	}
	var symbols []locate.Symbol
	for _, e := range result.SymbolExamples {
		symbols = append(symbols, locate.Symbol{Path: e.Path, Definition: syntax.Definition{Name: e.Name}, Features: e.Features})
	}
	locate.ScoreSymbols(files, symbols, weights.Definitions)
	// Ties must not keep the order that other weights gave.
	slices.SortFunc(files, func(a, b locate.File) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Path, b.Path)) })
	slices.SortFunc(symbols, func(a, b locate.Symbol) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Name, b.Name))
	})
	return files, symbols
}
