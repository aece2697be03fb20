package locate

import (
	"math"
	"testing"
)

func TestScoreSymbolsDividesEachFilesChance(t *testing.T) {
	files := []File{{Path: "few.py", Score: 0.3}, {Path: "many.py", Score: 0.3}, {Path: "poor.py", Score: 0.3}, {Path: "notes.md", Score: 0.1}}
	symbol := func(path string, odds float64) Symbol {
		return Symbol{Path: path, Features: []float32{float32(math.Log(odds))}}
	}
	symbols := []Symbol{symbol("few.py", 3), symbol("few.py", 1), symbol("poor.py", 0.1)}
	for range 10 {
		symbols = append(symbols, symbol("many.py", 3))
	}
	ScoreSymbols(files, symbols, []float64{1})

	few, many, poor, notes := files[0].Score, files[1].Score, files[2].Score, files[3].Score
	if poor >= few {
		t.Errorf("a file with no good definition has %v, and one with the best %v", poor, few)
	}
	for what, pair := range map[string][2]float64{
		"a file of many definitions":    {many, few},
		"a file without definitions":    {notes, 0.1},
		"all files":                     {few + many + poor + notes, 1},
		"the better of two definitions": {symbols[0].Score, 0.75 * few / 0.9},
		"a file's only definition":      {symbols[2].Score, poor / 0.9},
	} {
		if !(math.Abs(pair[0]-pair[1]) < 1e-6) {
			t.Errorf("%s: got %v, want %v", what, pair[0], pair[1])
		}
	}
}
