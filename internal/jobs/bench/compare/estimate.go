package compare

import (
	"math"
	"slices"
)

// z is the normal quantile of a two-sided 95% interval.
const z = 1.959964

// estimate is a figure and its 95% interval. What cannot be known is NaN.
type estimate struct{ Value, Low, High float64 }

func pointEstimate(value float64) estimate { return estimate{value, math.NaN(), math.NaN()} }

func (e estimate) known() bool { return !math.IsNaN(e.Value) }

func (e estimate) bounded() bool { return !math.IsNaN(e.Low) }

// excludes reports whether the interval lies wholly to one side of a value.
func (e estimate) excludes(value float64) bool { return e.Low > value || e.High < value }

// series has a value for each task: the mean of its repeats, or NaN if none has
// the figure. Repeats of a task are not independent, so the task is the unit of every interval.
type series []float64

func sum(values []float64) (total float64) {
	for _, value := range values {
		total += value
	}
	return total
}

func mean(values []float64) float64 { return sum(values) / float64(len(values)) }

// spread is the sum of squared distances from the mean.
func spread(values []float64) (total float64) {
	centre := mean(values)
	for _, value := range values {
		total += (value - centre) * (value - centre)
	}
	return total
}

// rate is Wilson's interval for a mean of shares. A share varies no more than
// an outcome of 0 or 1 does, so with repeats the interval errs on the wide side.
func rate(shares series) estimate {
	n, p := float64(len(shares)), mean(shares)
	centre, half := p+z*z/(2*n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))
	return estimate{p, max(0, (centre-half)/(1+z*z/n)), min(1, (centre+half)/(1+z*z/n))}
}

// rateDifference is Bonett and Price's interval for paired rates. It adds one
// task won by each side, so that arms which agree on a few tasks are not called equal.
func rateDifference(shares, baseline series) estimate {
	differences := []float64{1, -1}
	for i := range shares {
		differences = append(differences, shares[i]-baseline[i])
	}
	centre, half := mean(differences), z*math.Sqrt(spread(differences))/float64(len(differences))
	return estimate{mean(shares) - mean(baseline), max(-1, centre-half), min(1, centre+half)}
}

// quotient is a product of totals over another. Its series have the same tasks.
type quotient struct{ over, under []series }

// dividedBy keeps the pairing of tasks, which is what cancels their difficulty.
func (q quotient) dividedBy(other quotient) quotient {
	return quotient{slices.Concat(q.over, other.under), slices.Concat(q.under, other.over)}
}

// estimate uses the tasks that all series know. Its interval is the jackknife's
// on the logarithm, with Student's t: costs are skewed and cannot be negative,
// and no random numbers are needed.
func (q quotient) estimate() estimate {
	factors := complete(slices.Concat(q.over, q.under))
	tasks := len(factors[0])
	var logarithm float64
	without := make([]float64, tasks) // the logarithm with one task left out
	for i, factor := range factors {
		power, total := 1.0, sum(factor)
		if i >= len(q.over) {
			power = -1
		}
		logarithm += power * math.Log(total)
		for task, value := range factor {
			without[task] += power * math.Log(total-value)
		}
	}
	if math.IsInf(logarithm, 1) {
		return pointEstimate(math.NaN())
	}
	n := float64(tasks)
	standardError := math.Sqrt(spread(without) * (n - 1) / n)
	if tasks < 2 || math.IsNaN(standardError) { // one task holds the whole of a total
		return pointEstimate(math.Exp(logarithm))
	}
	half := studentQuantile(tasks-1) * standardError
	return estimate{math.Exp(logarithm), math.Exp(logarithm - half), math.Exp(logarithm + half)}
}

// complete returns the series without the tasks that any of them lacks.
func complete(all []series) []series {
	kept := make([]series, len(all))
	for task := range all[0] {
		if !slices.ContainsFunc(all, func(s series) bool { return math.IsNaN(s[task]) }) {
			for i, s := range all {
				kept[i] = append(kept[i], s[task])
			}
		}
	}
	return kept
}

// studentQuantile is the counterpart of z in Student's distribution. From five
// degrees of freedom, the Cornish-Fisher series is right to two decimals.
func studentQuantile(freedom int) float64 {
	if freedom < 5 {
		return [...]float64{12.706, 4.303, 3.182, 2.776}[freedom-1]
	}
	f, zz := float64(freedom), z*z
	return z * (1 + (zz+1)/(4*f) + ((5*zz+16)*zz+3)/(96*f*f) + (((3*zz+19)*zz+17)*zz-15)/(384*f*f*f))
}
