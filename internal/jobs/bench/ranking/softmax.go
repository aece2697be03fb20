package ranking

import (
	"math"
	"slices"

	"twa/internal/code/locate"
)

// group is candidates that compete with each other, of which at least one was edited.
type group struct {
	examples []Example
	weight   float64
}

// regress fits a softmax regression by Newton's method, from start. It
// minimises the groups' cross-entropy, with each group's edited examples as
// equally right, plus ridge/2 times the squared distance from prior.
func regress(groups []group, start, prior []float64, ridge float64) []float64 {
	weights := slices.Clone(start)
	loss := totalLoss(groups, weights, prior, ridge)
	for range 50 {
		step := solve(derivatives(groups, weights, prior, ridge))
		next, nextLoss := slices.Clone(weights), math.Inf(1)
		for size := 1.0; nextLoss > loss && size > 1e-9; size /= 2 {
			for i := range next {
				next[i] = weights[i] - size*step[i]
			}
			nextLoss = totalLoss(groups, next, prior, ridge)
		}
		if nextLoss < loss {
			weights = next
		}
		if loss-nextLoss < 0.01 {
			break
		}
		loss = nextLoss
	}
	return weights
}

func probabilities(examples []Example, weights []float64) []float64 {
	scores := make([]float64, len(examples))
	for i, example := range examples {
		scores[i] = locate.Score(weights, example.Features)
	}
	locate.Softmax(scores)
	return scores
}

// share is the part of the right answer that each edited example is.
func (g group) share() float64 {
	edited := 0
	for _, example := range g.examples {
		if example.Edited {
			edited++
		}
	}
	return 1 / float64(edited)
}

func totalLoss(groups []group, weights, prior []float64, ridge float64) (loss float64) {
	for i, weight := range weights {
		loss += ridge / 2 * (weight - prior[i]) * (weight - prior[i])
	}
	for _, g := range groups {
		share := g.share()
		for i, p := range probabilities(g.examples, weights) {
			if g.examples[i].Edited {
				loss -= g.weight * share * math.Log(p)
			}
		}
	}
	return loss
}

// derivatives returns the loss's Hessian, of which only the lower half is filled, and its gradient.
func derivatives(groups []group, weights, prior []float64, ridge float64) (hessian [][]float64, gradient []float64) {
	n := len(weights)
	hessian, gradient = make([][]float64, n), make([]float64, n)
	for i := range n {
		hessian[i] = make([]float64, n)
		hessian[i][i], gradient[i] = ridge, ridge*(weights[i]-prior[i])
	}
	mean, centred := make([]float64, n), make([]float64, n)
	for _, g := range groups {
		p, share := probabilities(g.examples, weights), g.share()
		clear(mean)
		for k, example := range g.examples {
			if p[k] < 1e-7 && !example.Edited {
				continue
			}
			excess := p[k]
			if example.Edited {
				excess -= share
			}
			for i, x := range example.Features {
				mean[i] += p[k] * float64(x)
				gradient[i] += g.weight * excess * float64(x)
			}
		}
		for k, example := range g.examples {
			// The Hessian only steers, so it can do without the many unlikely examples.
			if p[k] < 5e-4 {
				continue
			}
			for i, x := range example.Features {
				centred[i] = float64(x) - mean[i]
			}
			addOuterProduct(hessian, centred, g.weight*p[k])
		}
	}
	return hessian, gradient
}

func addOuterProduct(lower [][]float64, v []float64, factor float64) {
	for i, row := range lower {
		scaled := factor * v[i]
		for j, x := range v[:i+1] {
			row[j] += scaled * x
		}
	}
}

// solve returns x such that a x = b, for a positive definite a given by its
// lower half. It is Cholesky's method, and overwrites both arguments.
func solve(a [][]float64, b []float64) []float64 {
	for i := range a {
		for j := range i + 1 {
			for k := range j {
				a[i][j] -= a[i][k] * a[j][k]
			}
			if j < i {
				a[i][j] /= a[j][j]
				b[i] -= a[i][j] * b[j]
			}
		}
		a[i][i] = math.Sqrt(a[i][i])
		b[i] /= a[i][i]
	}
	for i := len(a) - 1; i >= 0; i-- {
		for j := i + 1; j < len(a); j++ {
			b[i] -= a[j][i] * b[j]
		}
		b[i] /= a[i][i]
	}
	return b
}
