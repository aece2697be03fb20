package compare

import (
	"fmt"
	"math"

	"twa/internal/jobs/bench"
	"twa/internal/view/term"
)

// measure is something that an attempt spends.
type measure struct {
	name string
	// of returns NaN if the attempt does not have the figure.
	of     func(bench.Result) float64
	format func(float64) string
	// perResolved divides the total by the tasks resolved, not by those attempted.
	perResolved bool
}

// The places in measures of those that the charts single out.
const (
	costMeasure = iota
	costPerResolvedMeasure
	callsMeasure
	inputMeasure
	freshMeasure
	cacheWriteMeasure
	cacheReadMeasure
	outputMeasure
	timeMeasure
)

func measures() []measure {
	tokens := func(n float64) string { return term.Tokens(int(math.Round(n))) }
	decimal := func(unit string) func(float64) string {
		return func(n float64) string { return fmt.Sprintf("%.1f%s", n, unit) }
	}
	return []measure{
		costMeasure:            {name: "Cost", of: cost, format: term.Dollars},
		costPerResolvedMeasure: {name: "Cost per resolved task", of: cost, format: term.Dollars, perResolved: true},
		callsMeasure:           {name: "Model calls", of: metered(func(u *bench.Usage) int { return u.Calls }), format: decimal("")},
		inputMeasure:           {name: "Input tokens", of: metered(func(u *bench.Usage) int { return u.InputTokens }), format: tokens},
		freshMeasure:           {name: "Fresh input", of: inputKind(func(u *bench.Usage) int { return u.Fresh }), format: tokens},
		cacheWriteMeasure:      {name: "Cache writes", of: inputKind(func(u *bench.Usage) int { return u.CacheWrite }), format: tokens},
		cacheReadMeasure:       {name: "Cache reads", of: inputKind(func(u *bench.Usage) int { return u.CacheRead }), format: tokens},
		outputMeasure:          {name: "Output tokens", of: metered(func(u *bench.Usage) int { return u.OutputTokens }), format: tokens},
		timeMeasure:            {name: "Time", of: func(r bench.Result) float64 { return float64(r.Latency) }, format: decimal("s")},
	}
}

func resolved(r bench.Result) float64 {
	if r.Status == bench.Pass {
		return 1
	}
	return 0
}

func cost(r bench.Result) float64 {
	if r.Usage == nil || r.CostUSD == nil {
		return math.NaN()
	}
	return r.Dollars()
}

func metered(count func(*bench.Usage) int) func(bench.Result) float64 {
	return func(r bench.Result) float64 {
		if r.Usage == nil {
			return math.NaN()
		}
		return float64(count(r.Usage))
	}
}

// inputKind does not take results that never split their input for results that cached nothing.
func inputKind(count func(*bench.Usage) int) func(bench.Result) float64 {
	return func(r bench.Result) float64 {
		if r.Usage != nil && r.Fresh+r.CacheWrite+r.CacheRead != r.InputTokens {
			return math.NaN()
		}
		return metered(count)(r)
	}
}
