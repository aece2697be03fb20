package brief

import (
	"math"
	"testing"

	"twa/internal/code/locate"
)

// group is examples that compete under a softmax, with the right chance of each.
type group struct {
	features [][]float64
	labels   []float64
}

// regress fits a softmax regression with a ridge, by Newton's method.
func regress(groups []group, names []string) map[string]float64 {
	const ridge, rounds, damping = 1, 16, 0.7
	w := make([]float64, len(names))
	for range rounds {
		// Each row is one of the Hessian, followed by the gradient.
		rows := make([][]float64, len(w))
		for i := range rows {
			rows[i] = make([]float64, len(w)+1)
			rows[i][i], rows[i][len(w)] = ridge, ridge*w[i]
		}
		for _, g := range groups {
			g.addDerivatives(rows, w)
		}
		for i, step := range solve(rows) {
			w[i] -= damping * step
		}
	}
	fitted := map[string]float64{}
	for i, name := range names {
		fitted[name] = math.Round(1000*w[i]) / 1000
	}
	return fitted
}

func (g group) addDerivatives(rows [][]float64, w []float64) {
	chances, mean, total := make([]float64, len(g.labels)), make([]float64, len(w)), 0.0
	for k, features := range g.features {
		chances[k], total = dot(w, features), total+g.labels[k]
	}
	locate.Softmax(chances)
	for k, features := range g.features {
		for i, x := range features {
			mean[i] += chances[k] * x
		}
	}
	for k, features := range g.features {
		for i, x := range features {
			rows[i][len(w)] += (total*chances[k] - g.labels[k]) * x
			scaled := total * chances[k] * (x - mean[i])
			for j, y := range features {
				rows[i][j] += scaled * (y - mean[j])
			}
		}
	}
}

// solve is Gauss-Jordan elimination, which needs no pivoting for a positive definite matrix.
func solve(rows [][]float64) (x []float64) {
	for i, pivot := range rows {
		for k, row := range rows {
			factor := row[i] / pivot[i] * indicator(k != i)
			for j := range row {
				row[j] -= factor * pivot[j]
			}
		}
	}
	for i, row := range rows {
		x = append(x, row[len(rows)]/row[i])
	}
	return x
}

func TestRegressRecoversTheOdds(t *testing.T) {
	var groups []group
	for range 1000 {
		groups = append(groups, group{[][]float64{{1, 0}, {0, 0}}, []float64{0.2, 0.8}}, group{[][]float64{{1, 1}, {0, 0}}, []float64{0.5, 0.5}})
	}
	w := regress(groups, []string{"bias", "sign"})
	if math.Abs(w["bias"]+math.Log(4)) > 0.05 || math.Abs(w["sign"]-math.Log(4)) > 0.05 {
		t.Errorf("got %v", w)
	}
}
