package compare

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestEstimates(t *testing.T) {
	nan := math.NaN()
	shares := func(passed, failed int) series {
		return slices.Concat(slices.Repeat(series{1}, passed), slices.Repeat(series{0}, failed))
	}
	ratio := func(over, under series) estimate { return quotient{[]series{over}, []series{under}}.estimate() }
	for name, c := range map[string]struct{ got, want estimate }{
		"rate":                    {rate(shares(8, 2)), estimate{0.8, 0.490, 0.943}},
		"none resolved":           {rate(shares(0, 10)), estimate{0, 0, 0.278}},
		"arms that agree":         {rateDifference(shares(5, 3), shares(5, 3)), estimate{0, -0.277, 0.277}},
		"four tasks gained":       {rateDifference(shares(7, 1), shares(3, 5)), estimate{0.5, -0.011, 0.811}},
		"half on every task":      {ratio(series{1, 50, 900}, series{2, 100, 1800}), estimate{0.5, 0.5, 0.5}},
		"a task without a figure": {ratio(series{1, nan, 3}, series{2, 100, 6}), estimate{0.5, 0.5, 0.5}},
		"one task":                {ratio(series{3}, series{2}), pointEstimate(1.5)},
		"one resolved task":       {ratio(series{1, 2, 3}, shares(1, 2)), pointEstimate(6)},
		"nothing spent":           {ratio(series{0, 0}, series{1, 2}), pointEstimate(0)},
		"nothing resolved":        {ratio(series{1, 2}, shares(0, 2)), pointEstimate(nan)},
		"nothing known":           {ratio(series{nan, nan}, series{1, 1}), pointEstimate(nan)},
	} {
		same := func(a, b float64) bool { return math.Abs(a-b) < 0.001 || math.IsNaN(a) && math.IsNaN(b) }
		if !same(c.got.Value, c.want.Value) || !same(c.got.Low, c.want.Low) || !same(c.got.High, c.want.High) {
			t.Errorf("%s: %v, want %v", name, c.got, c.want)
		}
	}
}

func TestStudentQuantile(t *testing.T) {
	for freedom, want := range map[int]float64{1: 12.706, 5: 2.571, 11: 2.201, 29: 2.045, 499: 1.965} {
		if got := studentQuantile(freedom); math.Abs(got-want) > 0.005 {
			t.Errorf("%d degrees: %v, want %v", freedom, got, want)
		}
	}
}

// TestIntervalsHoldTheTruth draws benchmarks from a world whose figures are
// known: costs are log-normal, and one arm costs half and resolves less.
func TestIntervalsHoldTheTruth(t *testing.T) {
	const trials, difficulty, noise = 2000, 0.8, 0.5
	random := rand.New(rand.NewPCG(1, 2))
	pass := func(chance float64) float64 { return math.Floor(random.Float64() + chance) }
	for _, world := range []struct {
		tasks int
		least float64
	}{{12, 0.89}, {50, 0.92}, {500, 0.93}} {
		held := map[string]float64{}
		check := func(name string, e estimate, truth float64) {
			if !e.excludes(truth) {
				held[name] += 1.0 / trials
			}
		}
		for range trials {
			var costA, costB, passA, passB, ones series
			for range world.tasks {
				size, ease := difficulty*random.NormFloat64(), 0.4+0.6*random.Float64()
				costA = append(costA, math.Exp(size+noise*random.NormFloat64()))
				costB = append(costB, math.Exp(size+noise*random.NormFloat64())/2)
				passA, passB, ones = append(passA, pass(ease)), append(passB, pass(ease-0.1)), append(ones, 1)
			}
			per := func(cost, unit series) quotient { return quotient{[]series{cost}, []series{unit}} }
			check("rate", rate(passA), 0.7)
			check("rate difference", rateDifference(passB, passA), -0.1)
			check("mean cost", per(costA, ones).estimate(), math.Exp((difficulty*difficulty+noise*noise)/2))
			check("cost ratio", per(costB, costA).estimate(), 0.5)
			check("cost per resolved ratio", per(costB, passB).dividedBy(per(costA, passA)).estimate(), 0.5*0.7/0.6)
		}

		for name, share := range held {
			t.Logf("%d tasks, %s: %.3f", world.tasks, name, share)
			if share < world.least || share > 0.985 {
				t.Errorf("%d tasks: the interval of the %s holds the truth in %.3f of trials", world.tasks, name, share)
			}
		}
	}
}
