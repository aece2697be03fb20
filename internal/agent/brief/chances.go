package brief

import (
	"math"

	"twa/internal/code/locate"
)

// The ranker says which one definition is to change. Fixes often change several, which lie
// close together or are alike, so the chance that one is needed depends on the others too.
var definitionFeatures = []string{
	"bias", "score", "file", "best", "is.best", "neighbours", "siblings", "namesakes", "named", "size", "is.class", "is.value",
}

const (
	// maxConsidered is how far down the ranking a definition is considered, unless the task names it.
	maxConsidered = 80
	// neighbourhood is the distance in lines over which a definition's pull on another falls to a third.
	neighbourhood = 20
)

// describeDefinition returns the features of the ranking's symbol number i.
func describeDefinition(symbols []locate.Symbol, i int) []float64 {
	own := &symbols[i]
	var file, neighbours, siblings, namesakes float64
	for j := range symbols[:min(len(symbols), maxConsidered)] {
		other := &symbols[j]
		if j == i {
			continue
		}
		namesakes += other.Score * indicator(other.Base() == own.Base())
		if other.Path == own.Path {
			gap := max(0, other.Start-own.End, own.Start-other.End)
			file += other.Score
			neighbours += other.Score * math.Exp(-float64(gap)/neighbourhood) * indicator(gap > 0)
			siblings += other.Score * indicator(other.Owner() != "" && (other.Owner() == own.Owner() || other.Owner() == own.Name))
		}
	}
	const floor = 1e-6
	return []float64{
		1, math.Log(own.Score + floor), math.Sqrt(file + own.Score), symbols[0].Score, indicator(i == 0),
		math.Sqrt(neighbours), math.Sqrt(siblings), math.Sqrt(namesakes), indicator(own.Named),
		math.Log1p(float64(own.End-own.Start)) / 4, indicator(own.Kind.Container()), indicator(!own.Kind.Container() && !own.Kind.Callable()),
	}
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
