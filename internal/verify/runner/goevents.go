package runner

import (
	"fmt"
	"strings"

	"twa/internal/verify/testlog"
)

// goEvent is a line of go test -json.
type goEvent struct{ Action, Package, Test, Output string }

// goEvents gathers a log, and the output of what failed.
type goEvents struct {
	log  testlog.Log
	text strings.Builder

	running map[testlog.ID]string // the output so far
	ends    map[testlog.ID]int    // a package and its external tests may use the same name
	failing map[string]bool       // the packages with a failure
}

func (e *goEvents) apply(event goEvent, id testlog.ID) {
	statuses := map[string]testlog.Status{"pass": testlog.Passed, "fail": testlog.Failed, "skip": testlog.Skipped}
	status, ended := statuses[event.Action]
	switch {
	case event.Action == "build-output":
		e.text.WriteString(event.Output)
	case !ended:
		e.running[id] += event.Output
	case id.Name != "":
		e.end(id, status)
	case status == testlog.Failed:
		e.failPackage(id)
	}
}

func (e *goEvents) end(id testlog.ID, status testlog.Status) {
	output := e.running[id]
	delete(e.running, id)
	if status == testlog.Failed {
		e.failing[id.Suite] = true
		e.text.WriteString(output)
		e.log.Aborted = e.log.Aborted || strings.Contains(output, "\npanic: ")
	}
	if e.ends[id]++; e.ends[id] > 1 {
		id.Name = fmt.Sprintf("%s (%d)", id.Name, e.ends[id])
	}
	e.log.Add(testlog.Test{ID: id, Status: status})
}

// failPackage fails the tests that a crash cut short, or else the package if none of its tests failed.
func (e *goEvents) failPackage(pkg testlog.ID) {
	for id := range e.running {
		if id.Suite == pkg.Suite && id.Name != "" {
			e.end(id, testlog.Failed)
			e.log.Aborted = true
		}
	}
	if !e.failing[pkg.Suite] {
		e.end(pkg, testlog.Failed)
	}
}
