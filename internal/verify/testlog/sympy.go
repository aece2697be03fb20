package testlog

import (
	"io"

	"twa/internal/base/lazy"
)

var (
	sympyFile = lazy.Regexp(`^E*(\S+\.py)\[(?:\d+|\?)\]`)
	// Older versions report a file that does not import by a bare E, and blame the test before it.
	sympyImport  = lazy.Regexp(`^  File "(\S*/test_\w+\.py)", line \d+, in <module>`)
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
			if id := (ID{Suite: m[1], Name: m[2]}); log.Status(id) == Absent {
				log.Add(Test{ID: id, Status: Failed})
			}
			continue
		}
		if m := sympyImport().FindStringSubmatch(line); m != nil {
			log.Add(Test{ID: ID{Suite: m[1]}, Status: Failed})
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
