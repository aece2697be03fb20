package testlog

import (
	"io"
	"strings"

	"twa/internal/base/lazy"
)

var (
	goOutcome = lazy.Regexp(`--- (PASS|FAIL|SKIP): (\S+) \([\d.]+s\)$`)
	goPackage = lazy.Regexp(`^(ok  |FAIL)\t(\S+)`)
)

// Go reads the output of go test -v. Suites are import paths.
func Go(r io.Reader) Log {
	statuses := map[string]Status{"PASS": Passed, "FAIL": Failed, "SKIP": Skipped}
	var log Log
	var pending []Test // a package is named after its tests
	panicked := false
	finish := func(pkg string, failed bool) {
		log.Aborted, panicked = log.Aborted || panicked && failed, false
		for _, test := range pending {
			test.Suite = pkg
			log.Add(test)
			failed = failed && test.Status != Failed
		}
		if failed {
			log.Add(Test{ID: ID{Suite: pkg}, Status: Failed})
		}
		pending = nil
	}
	for line := range lines(r) {
		if m := goOutcome().FindStringSubmatch(line); m != nil {
			pending = append(pending, Test{ID: ID{Name: m[2]}, Status: statuses[m[1]]})
		} else if m := goPackage().FindStringSubmatch(line); m != nil {
			finish(m[2], m[1] == "FAIL")
		} else if strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ") {
			panicked = true
		}
	}
	finish("", false)
	return log
}
