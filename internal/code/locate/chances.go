package locate

import "math"

// How the files that have symbols divide their joint score anew.
const (
	// fileTrust is the power of a file's own score. It is under 1 because its definitions repeat some of its evidence.
	fileTrust = 0.9
	// definitionSay is the log odds that a file gains by having the best definition of all.
	definitionSay = 1.35
)

// ScoreSymbols gives each symbol the chance that its file is the one to change,
// among the files that have symbols, times the chance that it is the place in
// that file. Before that, it shifts those files' scores toward the ones with a good definition.
func ScoreSymbols(files []File, symbols []Symbol, weights []float64) {
	type odds struct{ best, sum, file float64 }
	top := math.Inf(-1)
	for i := range symbols {
		symbols[i].Score = Score(weights, symbols[i].Features)
		top = max(top, symbols[i].Score)
	}
	byPath := map[string]odds{}
	for i := range symbols {
		symbol := &symbols[i]
		symbol.Score = math.Exp(symbol.Score - top)
		o := byPath[symbol.Path]
		byPath[symbol.Path] = odds{best: max(o.best, symbol.Score), sum: o.sum + symbol.Score}
	}

	var parsed []*File
	var joint, total float64
	for i, file := range files {
		if o, ok := byPath[file.Path]; ok {
			o.file = math.Pow(file.Score, fileTrust) * math.Exp(definitionSay*math.Sqrt(o.best))
			byPath[file.Path] = o
			parsed, joint, total = append(parsed, &files[i]), joint+file.Score, total+o.file
		}
	}
	for _, file := range parsed {
		file.Score = joint * byPath[file.Path].file / total
	}
	for i := range symbols {
		o := byPath[symbols[i].Path]
		symbols[i].Score *= o.file / total / o.sum
	}
}
