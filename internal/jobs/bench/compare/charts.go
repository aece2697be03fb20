package compare

import (
	"fmt"
	"math"
	"slices"
	"strings"
)

// share is a distance along an axis, from 0 to 1. Charts are laid out in
// percentages, so that they fit any width while their text keeps its size.
type share float64

func (s share) String() string { return fmt.Sprintf("%.2f%%", 100*min(1, max(0, s))) }

// axis places values.
type axis struct {
	Ticks []tick
	place func(float64) share
}

type tick struct {
	At    share
	Label string
}

// span is an estimate on an axis. Without an interval, its ends are its middle.
type span struct{ At, From, To share }

func (a axis) span(e estimate) span {
	if !e.bounded() {
		e.Low, e.High = e.Value, e.Value
	}
	return span{a.place(e.Value), a.place(e.Low), a.place(e.High)}
}

// linearAxis runs from zero to at least top, in round steps.
func linearAxis(top float64, format func(float64) string) axis {
	if top <= 0 {
		top = 1
	}
	unit := math.Pow(10, math.Floor(math.Log10(top/4)))
	multiples := []float64{1, 2, 5, 10}
	step := unit * multiples[slices.IndexFunc(multiples, func(m float64) bool { return 5*m*unit >= top })]
	steps := int(math.Ceil(top / step))
	a := axis{place: func(value float64) share { return share(value / (step * float64(steps))) }}
	for i := range steps + 1 {
		a.Ticks = append(a.Ticks, tick{a.place(step * float64(i)), format(step * float64(i))})
	}
	return a
}

// ratioAxis is logarithmic, so that half and double are equally far from no change.
func ratioAxis(doublings float64) axis {
	a := axis{place: func(ratio float64) share { return share(0.5 + math.Log2(ratio)/(2*doublings)) }}
	for power := -doublings; power <= doublings; power++ {
		label := fmt.Sprintf("%g×", math.Exp2(power))
		if power < 0 {
			label = fmt.Sprintf("1/%g", math.Exp2(-power))
		}
		a.Ticks = append(a.Ticks, tick{a.place(math.Exp2(power)), label})
	}
	return a
}

// scatter sets each arm's resolve rate against what it spends.
type scatter struct {
	Measure string
	X, Y    axis
	Points  []point
}

type point struct {
	Arm  int
	Name string
	X, Y span
	// Drop is how many pixels the name stands below the point.
	Drop int
}

// nameDrop stacks the names of points that lie close together, away from the nearer edge.
func (p point) nameDrop(earlier []point) int {
	const above, line, nearX, nearY = -8, 16, 0.2, 0.1
	crowd := 0
	for _, other := range earlier {
		if math.Abs(float64(other.X.At-p.X.At)) < nearX && math.Abs(float64(other.Y.At-p.Y.At)) < nearY {
			crowd++
		}
	}
	if crowd > 0 && p.Y.At < 0.5 {
		return crowd * line
	}
	return above - crowd*line
}

// scatter uses the first of cost, calls and time that every arm has.
func (c *Comparison) scatter() scatter {
	choices := []int{costMeasure, callsMeasure, timeMeasure}
	chosen := choices[slices.IndexFunc(choices, func(m int) bool {
		return m == timeMeasure || !slices.ContainsFunc(c.arms, func(arm column) bool { return !arm.spent[m].own.known() })
	})]
	var top float64
	for _, arm := range c.arms {
		spent := arm.spent[chosen].own
		top = max(top, spent.Value)
		if spent.bounded() {
			top = max(top, min(spent.High, 3*spent.Value)) // a huge interval must not squash the points
		}
	}
	m := measures()[chosen]
	s := scatter{Measure: strings.ToLower(m.name), X: linearAxis(top, m.format)}
	s.Y.place = func(rate float64) share { return share(1 - rate) }
	for _, rate := range []float64{0, 0.25, 0.5, 0.75, 1} {
		s.Y.Ticks = append(s.Y.Ticks, tick{s.Y.place(rate), fmt.Sprintf("%.0f%%", 100*rate)})
	}
	for i, arm := range c.arms {
		p := point{Arm: i, Name: arm.name, X: s.X.span(arm.spent[chosen].own), Y: s.Y.span(arm.resolved.own)}
		p.Drop = p.nameDrop(s.Points)
		s.Points = append(s.Points, p)
	}
	return s
}

// forest shows each arm's ratios to the baseline, with their intervals.
type forest struct {
	Axis  axis
	Lines []forestLine
}

type forestLine struct {
	Measure string // on the first line of each measure
	Arm     int
	Name    string
	Span    span
	Cell    cell

	ratio estimate
}

func (c *Comparison) forest() (f forest) {
	const maxDoublings = 4
	doublings := 1.0
	for _, m := range []int{costMeasure, costPerResolvedMeasure, callsMeasure, inputMeasure, outputMeasure, timeMeasure} {
		label := measures()[m].name
		for i, arm := range c.arms {
			if ratio := arm.spent[m].change; i > 0 && ratio.known() {
				f.Lines = append(f.Lines, forestLine{Measure: label, Arm: i, Name: arm.name, Cell: ratioCell(ratio, m), ratio: ratio})
				label = ""
				doublings = max(doublings, math.Ceil(math.Abs(math.Log2(ratio.Value))+0.5))
			}
		}
	}
	f.Axis = ratioAxis(min(doublings, maxDoublings))
	for i, line := range f.Lines {
		f.Lines[i].Span = f.Axis.span(line.ratio)
	}
	return f
}

// bar is an arm's tokens, stacked by kind.
type bar struct {
	Name, Total string
	Parts       []barPart
}

type barPart struct {
	Kind        int
	Label       string
	From, Width share
}

// tokenBars returns a bar for each metered arm, and the names of the kinds in them.
func (c *Comparison) tokenBars() (bars []bar, kinds map[int]string) {
	all := measures()
	total := func(arm column) float64 {
		return arm.spent[inputMeasure].own.Value + arm.spent[outputMeasure].own.Value
	}
	var top float64
	for _, arm := range c.arms {
		if total(arm) > top {
			top = total(arm)
		}
	}
	kinds = map[int]string{}
	for _, arm := range c.arms {
		if math.IsNaN(total(arm)) || top == 0 {
			continue
		}
		parts := []int{freshMeasure, cacheWriteMeasure, cacheReadMeasure, outputMeasure}
		if !arm.spent[freshMeasure].own.known() {
			parts = []int{inputMeasure, outputMeasure}
		}
		b, from := bar{Name: arm.name, Total: all[inputMeasure].format(total(arm))}, share(0)
		for _, kind := range parts {
			tokens := arm.spent[kind].own.Value
			b.Parts = append(b.Parts, barPart{kind, all[kind].name + ": " + all[kind].format(tokens), from, share(tokens / top)})
			from += share(tokens / top)
			kinds[kind] = all[kind].name
		}
		bars = append(bars, b)
	}
	return bars, kinds
}
