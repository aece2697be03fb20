package coverage

import (
	"maps"
	"math"
)

// Line is a line of a file, whose path is relative to the project's root.
type Line struct {
	Path   string
	Number int
}

// Lines is a set of lines.
type Lines map[Line]bool

// Run is one test, and the lines that it ran.
type Run struct {
	Failed bool
	Lines  Lines
	// Setup marks what ran outside any test, as on import. It is no test itself,
	// but every test that passed has depended on it.
	Setup bool
}

// Ochiai scores each line that a failing test ran, from 0 to 1. The top score
// goes to a line that all failing tests run, and no passing one.
func Ochiai(runs []Run) map[Line]float64 {
	var failures, passes float64
	failing, passing, setup := map[Line]float64{}, map[Line]float64{}, Lines{}
	count := func(lines Lines, into map[Line]float64) {
		for line := range lines {
			into[line]++
		}
	}
	for _, run := range runs {
		switch {
		case run.Setup:
			maps.Copy(setup, run.Lines)
		case run.Failed:
			failures++
			count(run.Lines, failing)
		default:
			passes++
			count(run.Lines, passing)
		}
	}
	for line, failed := range failing {
		if setup[line] {
			passing[line] = passes
		}
		failing[line] = failed / math.Sqrt(failures*(failed+passing[line]))
	}
	return failing
}
