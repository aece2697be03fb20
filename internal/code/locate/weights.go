package locate

import (
	_ "embed"
	"encoding/json"
	"fmt"
	"math"
	"sync"
)

// feature is one input of a model.
type feature struct {
	// name is its key in weights.json.
	name string
	// prior is the weight that a fit keeps to, as far as its instances allow.
	prior float64
}

// Weights are the ranker's two linear models, with a weight for each feature.
type Weights struct {
	Files       []float64
	Definitions []float64
}

//go:embed weights.json
var weightsJSON []byte

// DefaultWeights returns the weights that `twa bench locate --fit` made.
var DefaultWeights = sync.OnceValue(func() Weights {
	var weights Weights
	if err := json.Unmarshal(weightsJSON, &weights); err != nil {
		panic("locate: weights.json: " + err.Error())
	}
	return weights
})

// PriorWeights returns the weights that hold before any instance is seen.
func PriorWeights() Weights {
	priors := func(features []feature) (weights []float64) {
		for i := range features {
			weights = append(weights, featureAt(features, i).prior)
		}
		return weights
	}
	return Weights{priors(fileFeatures[:]), priors(definitionFeatures[:])}
}

// namedWeights is the form of Weights on disk.
type namedWeights struct {
	Files       map[string]float64 `json:"files"`
	Definitions map[string]float64 `json:"definitions"`
}

// MarshalJSON writes each weight under its feature's name.
func (w Weights) MarshalJSON() ([]byte, error) {
	return json.Marshal(namedWeights{byName(fileFeatures[:], w.Files), byName(definitionFeatures[:], w.Definitions)})
}

// UnmarshalJSON reads what MarshalJSON writes. A feature that is not listed weighs nothing.
func (w *Weights) UnmarshalJSON(data []byte) (err error) {
	var named namedWeights
	if err := json.Unmarshal(data, &named); err != nil {
		return err
	}
	if w.Files, err = inOrder(fileFeatures[:], named.Files); err != nil {
		return err
	}
	w.Definitions, err = inOrder(definitionFeatures[:], named.Definitions)
	return err
}

// featureAt returns a feature. One that has a value for each view is listed once, at its first.
func featureAt(features []feature, i int) feature {
	if features[i].name != "" {
		return features[i]
	}
	f := features[i-i%views]
	f.name += viewNames[i%views]
	return f
}

func byName(features []feature, weights []float64) map[string]float64 {
	named := map[string]float64{}
	for i := range features {
		named[featureAt(features, i).name] = math.Round(weights[i]*1000) / 1000
	}
	return named
}

func inOrder(features []feature, named map[string]float64) ([]float64, error) {
	weights := make([]float64, len(features))
	for i := range features {
		weights[i] = named[featureAt(features, i).name]
		delete(named, featureAt(features, i).name)
	}
	for name := range named {
		return nil, fmt.Errorf("there is no feature %q", name)
	}
	return weights, nil
}

// Score returns the weighted sum of features.
func Score(weights []float64, features []float32) float64 {
	sum := 0.0
	for i, feature := range features {
		sum += weights[i] * float64(feature)
	}
	return sum
}

// Softmax turns scores into probabilities, in place.
func Softmax(scores []float64) {
	top, total := math.Inf(-1), 0.0
	for _, score := range scores {
		top = max(top, score)
	}
	for i, score := range scores {
		scores[i] = math.Exp(score - top)
		total += scores[i]
	}
	for i := range scores {
		scores[i] /= total
	}
}
