package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"twa/internal/model"
	"twa/internal/view/term"
)

// chart holds the context of each call or, in a long run, of every so many.
type chart struct {
	points []point
	every  int
}

type point struct {
	call   int
	usage  model.Usage
	missed bool
}

func (c *chart) add(p point) {
	const most = 400
	skipped := func(p point) bool { return (p.call-1)%c.every != 0 }
	if c.every = max(c.every, 1); len(c.points) == most {
		c.every *= 2
		c.points = slices.DeleteFunc(c.points, skipped)
	}
	if !skipped(p) {
		c.points = append(c.points, p)
	}
}

// The plot's place in an SVG of 960 by 270 units.
const plotLeft, plotTop, plotWidth, plotHeight = 52.0, 16.0, 900.0, 228.0

// drawing is a chart in SVG units.
type drawing struct {
	Every int
	Grid  []gridLine
	Bars  []bar
}

type gridLine struct {
	Y     float64
	Label string
}

type bar struct {
	X, Width, Middle, Top float64
	Parts                 []barPart
	Label, Title, Link    string
	Missed                bool
}

type barPart struct {
	Class     string
	Y, Height float64
}

// draw returns nil if the run has no usage for single calls.
func (c *chart) draw(anchor string) *drawing {
	tallest := 0
	for _, p := range c.points {
		tallest = max(tallest, p.usage.Input()+p.usage.Output)
	}
	if tallest == 0 {
		return nil
	}
	step := roundStep(float64(tallest) / 5)
	top := math.Ceil(float64(tallest)/float64(step)) * float64(step)
	y := func(tokens int) float64 { return tenths(plotTop + plotHeight*(1-float64(tokens)/top)) }

	d := &drawing{Every: c.every}
	for tokens := 0; float64(tokens) <= top; tokens += step {
		d.Grid = append(d.Grid, gridLine{y(tokens), term.Tokens(tokens)})
	}
	slot, labelEvery := min(plotWidth/float64(len(c.points)), 64), roundStep(float64(len(c.points))/20)
	for i, p := range c.points {
		u, left := p.usage, plotLeft+float64(i)*slot
		b := bar{
			X: tenths(left + slot*0.1), Width: tenths(slot * 0.8), Middle: tenths(left + slot/2), Top: y(u.Input()+u.Output) - 7,
			Link: callAnchor(anchor, p.call), Missed: p.missed, Title: fmt.Sprintf("Call %d: %s", p.call, usageText(u)),
		}
		if (i+1)%labelEvery == 0 {
			b.Label = strconv.Itoa(p.call)
		}
		below := 0
		for j, tokens := range []int{u.CacheRead, u.CacheWrite, u.Fresh, u.Output} {
			if tokens > 0 {
				class := []string{"read", "write", "fresh", "output"}[j]
				b.Parts = append(b.Parts, barPart{class, y(below + tokens), tenths(y(below) - y(below+tokens))})
			}
			below += tokens
		}
		d.Bars = append(d.Bars, b)
	}
	return d
}

func usageText(u model.Usage) string {
	return fmt.Sprintf("%s in (%s cached), %s out", term.Count(u.Input()), term.Percent(u.HitRate()), term.Count(u.Output))
}

// roundStep is the least of 1, 2, 5, 10, 20 and so on that reaches n.
func roundStep(n float64) int {
	for power := 1; ; power *= 10 {
		for _, digit := range []int{1, 2, 5} {
			if float64(digit*power) >= n {
				return digit * power
			}
		}
	}
}

func tenths(x float64) float64 { return math.Round(x*10) / 10 }
