package testlog

import (
	"cmp"
	"io"

	"twa/internal/lazy"
)

var (
	cargoTarget  = lazy.Regexp(`^ +(?:Running .*\(.*/([^/]+)-[0-9a-f]+\)|(Doc-tests \S+))$`)
	cargoOutcome = lazy.Regexp(`^test (.+?)(?: \(line \d+\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b`)
)

// Cargo reads the output of cargo test. A documentation test is named without
// its line, which any edit above it would move.
func Cargo(r io.Reader) Log {
	statuses := map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
	var log Log
	target := ""
	for line := range lines(r) {
		if m := cargoTarget().FindStringSubmatch(line); m != nil {
			target = cmp.Or(m[1], m[2])
		} else if m := cargoOutcome().FindStringSubmatch(line); m != nil {
			log.add(Test{ID: ID{Suite: target, Name: m[1]}, Status: statuses[m[2]]})
		}
	}
	return log
}
