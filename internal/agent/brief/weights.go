package brief

import (
	_ "embed"
	"encoding/json"
	"sync"
)

// weights are the brief's fitted numbers. BenchmarkFit fits them to the lines that real fixes edit.
type weights struct {
	// Price is the gain in the chance of a fix without a read that a token must buy.
	Price float64
	// ScorePower is above 1 because an unlikely definition is seldom the only one that a fix still lacks.
	ScorePower float64
	// NonFunction multiplies the odds of a class or a value, which the ranker was fitted to put behind functions.
	NonFunction float64
	// NewFileTokens is charged for quoting one more file: a scrap of one is seldom enough to fix it.
	NewFileTokens float64
	// WindowPower turns a window's chance of holding one edited line into that of holding them all.
	WindowPower float64
	// Doc is the part of a definition's worth that lies in its documentation.
	Doc float64
	// Imports and Rest are the chances of needing a file's imports, and all that remains of it,
	// as shares of the chance of its definitions.
	Imports, Rest float64
	// Class is the chance of needing all that remains of a class, as a share of the chance of its members.
	Class float64
	// UsedImports is the part of the imports' worth that lies in those which the shown code uses.
	UsedImports float64

	// Line weighs the features of heat.go, by name.
	Line map[string]float64
}

//go:embed weights.json
var weightsJSON []byte

var fittedWeights = sync.OnceValue(func() (w weights) {
	if err := json.Unmarshal(weightsJSON, &w); err != nil {
		panic(err) // the file is embedded
	}
	return w
})

// inOrder returns the weights of the named features.
func inOrder(byName map[string]float64, names []string) []float64 {
	values := make([]float64, len(names))
	for i, name := range names {
		values[i] = byName[name]
	}
	return values
}

func dot(weights, features []float64) (sum float64) {
	for i, feature := range features {
		sum += weights[i] * feature
	}
	return sum
}

func indicator(condition bool) float64 {
	if condition {
		return 1
	}
	return 0
}
