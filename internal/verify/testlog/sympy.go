package testlog

import (
	"io"

	"twa/internal/base/lazy"
)

var (
	sympyFile    = lazy.Regexp(`^(\S+\.py)\[(?:\d+|\?)\]`)
	sympyStart   = lazy.Regexp(`^(test_` + identifier + `)(?: |$)`)
	sympyOutcome = lazy.Regexp(`(?:^| )(ok|[FEfXsTKw])(?: *\[(?:OK|FAIL)\])?$`)
	sympyFailure = lazy.Regexp(`^_* ?(\S+\.py)(?::(` + identifier + `))? ?_*$`)
)

// SymPy reads the output of SymPy's bin/test with --verbose.
func SymPy(r io.Reader) Log {
	var log Log
	var running ID
	for line := range lines(r) {
		if m := sympyFile().FindStringSubmatch(line); m != nil {
			running = ID{Suite: m[1]}
			continue
		}
		if m := sympyFailure().FindStringSubmatch(line); m != nil && (m[2] != "" || line[0] == '_') {
			log.Add(Test{ID: ID{Suite: m[1], Name: m[2]}, Status: Failed})
			continue
		}
		if m := sympyStart().FindStringSubmatch(line); m != nil {
			running.Name = m[1]
		}
		if m := sympyOutcome().FindStringSubmatch(line); m != nil && running.Name != "" {
			log.Add(Test{ID: running, Status: sympyStatus(m[1])})
			running.Name = ""
		}
	}
	return log
}

func sympyStatus(mark string) Status {
	switch mark {
	case "ok", "X":
		return Passed
	case "F", "E":
		return Failed
	case "f":
		return ExpectedFailure
	}
	return Skipped
}
