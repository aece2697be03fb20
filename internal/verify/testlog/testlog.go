// Package testlog reads the outcome of each test from the output of a test
// runner. The parsers accept output that was cut off, and return what it holds.
package testlog

import (
	"bufio"
	"fmt"
	"io"
	"iter"
	"strings"
)

// Names in Python and Java may be in any script, and \w is ASCII.
const (
	identifier = `[\pL\pM\pN_$]+`
	dottedName = identifier + `(?:\.` + identifier + `)*`
)

// Status is the outcome of a test.
type Status uint8

// The outcomes, from best to worst.
const (
	Absent Status = iota // the log does not mention the test
	Passed
	ExpectedFailure
	Skipped
	Failed
)

// ID identifies a test.
type ID struct {
	// Suite is the file, class or package that holds the test, as the runner spells it.
	Suite string
	// Name is empty if the suite as a whole failed, as when it does not compile.
	Name string
}

// String names the test for a reader.
func (id ID) String() string {
	if strings.Contains(id.Name, id.Suite) {
		return id.Name
	}
	return strings.TrimSpace(id.Suite + " " + id.Name)
}

// Test is one entry of a Log.
type Test struct {
	ID
	// Title is another name that a benchmark may know the test by: the line of
	// documentation that unittest prints, or the name without its groups or case.
	Title  string
	Status Status
	// FailedCases names the subtests that failed, where the runner reports only those.
	FailedCases []string
}

// Log holds each test once, in the order of the output. A test that is reported
// twice, like one that passes and then fails its teardown, has the worse status.
type Log struct {
	Tests []Test
	// Aborted says that the run ended early, as when a test takes its process down.
	Aborted bool

	place map[ID]int
}

// Add records a test.
func (l *Log) Add(test Test) {
	if i, ok := l.place[test.ID]; ok {
		l.Tests[i].FailedCases = append(l.Tests[i].FailedCases, test.FailedCases...)
		l.Tests[i].Status = max(l.Tests[i].Status, test.Status)
		return
	}
	if l.place == nil {
		l.place = make(map[ID]int)
	}
	l.place[test.ID] = len(l.Tests)
	l.Tests = append(l.Tests, test)
}

// tally counts the uses of names.
type tally map[ID]int

// number returns the name of id, with a count from its second use on. Tests that
// shared an entry would let an old failure hide a new one.
func (t tally) number(id ID) string {
	if t[id]++; t[id] == 1 || id.Name == "" {
		return id.Name
	}
	return t.number(ID{id.Suite, fmt.Sprintf("%s (%d)", id.Name, t[id])}) // a test may have that very name
}

// Status returns the outcome of one test.
func (l Log) Status(id ID) Status {
	if i, ok := l.place[id]; ok {
		return l.Tests[i].Status
	}
	return Absent
}

// With returns the tests that had an outcome.
func (l Log) With(status Status) []ID {
	var ids []ID
	for _, test := range l.Tests {
		if test.Status == status {
			ids = append(ids, test.ID)
		}
	}
	return ids
}

// ByName returns the outcomes under every name that SWE-bench may list a test
// by: its name, its title, and a pytest name cut at its first space.
func (l Log) ByName() map[string]Status {
	statuses := make(map[string]Status, len(l.Tests))
	for _, test := range l.Tests {
		names := []string{test.Name, test.Title}
		if cut, _, _ := strings.Cut(test.Name, " "); strings.Contains(cut, "::") {
			names = append(names, cut)
		}
		for _, name := range names {
			if name != "" {
				statuses[name] = max(statuses[name], test.Status)
			}
		}
	}
	return statuses
}

// lines yields the lines of r until it ends or fails, with long ones clipped.
func lines(r io.Reader) iter.Seq[string] {
	return func(yield func(string) bool) {
		reader := bufio.NewReaderSize(r, 16<<10)
		for {
			start, more, err := reader.ReadLine()
			if err != nil || !yield(strings.TrimRight(string(start), " \t\r")) {
				return
			}
			for more {
				_, more, _ = reader.ReadLine()
			}
		}
	}
}
