package testlog

import (
	"cmp"
	"io"
	"slices"
	"strconv"
	"strings"

	"twa/internal/base/lazy"
)

var (
	cargoTarget  = lazy.Regexp(`^ +(?:Running (?:unittests )?(.*)\(.*/([^/]+)-[0-9a-f]+\)|(Doc-tests \S+))$`)
	cargoOutcome = lazy.Regexp(`^test (.+?)(?: \(line (\d+)\))?(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|FAILED|ignored)\b`)
)

// Cargo reads the output of cargo test. A suite is a target and its root file,
// since a crate's library and program share a name.
func Cargo(r io.Reader) Log {
	statuses := map[string]Status{"ok": Passed, "FAILED": Failed, "ignored": Skipped}
	var log Log
	var examples []docTest
	target, targets := "", tally{}
	for line := range lines(r) {
		if m := cargoTarget().FindStringSubmatch(line); m != nil {
			target = targets.number(ID{Name: cmp.Or(m[3], strings.TrimSpace(m[2]+" "+m[1]))})
		} else if m := cargoOutcome().FindStringSubmatch(line); m != nil {
			test := Test{ID: ID{Suite: target, Name: m[1]}, Status: statuses[m[3]]}
			if at, err := strconv.Atoi(m[2]); err == nil {
				examples = append(examples, docTest{test, at})
			} else {
				log.Add(test)
			}
		}
	}
	log.addDocTests(examples)
	return log
}

type docTest struct {
	Test
	line int
}

// addDocTests numbers the examples of each item from the top. Their lines would
// move with any edit above them, and they end in no fixed order.
func (l *Log) addDocTests(examples []docTest) {
	slices.SortStableFunc(examples, func(a, b docTest) int { return a.line - b.line })
	names := tally{}
	for _, example := range examples {
		example.Title, example.Name = example.Name, names.number(example.ID)
		l.Add(example.Test)
	}
}
