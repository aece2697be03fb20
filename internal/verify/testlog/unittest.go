package testlog

import (
	"io"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

var (
	unittestStart   = lazy.Regexp(`^(` + identifier + `) \((` + dottedName + `)\)(?:$| \.\.\.)`)
	unittestOutcome = lazy.Regexp(`(?:^|\.\.\. )(ok|FAIL|ERROR|skipped|expected failure|unexpected success)(?: ['"].*)?$`)
	unittestFailure = lazy.Regexp(`^(?:FAIL|ERROR|UNEXPECTED SUCCESS): (` + dottedName + `) \((` + dottedName + `)\)(?: ([\[(].*))?`)
)

// Unittest reads the verbose output of Python's unittest, which Django's
// runners share. Names have the form "test_x (module.Class)" in every version.
func Unittest(r io.Reader) Log {
	var log Log
	var running *Test
	for line := range lines(r) {
		if m := unittestFailure().FindStringSubmatch(line); m != nil {
			log.Add(Test{ID: unittestID(m[1], m[2]), Status: Failed, FailedCases: lists.Distinct(m[3:])})
			running = nil
			continue
		}
		// A test whose subtests fail ends no line, so the next one starts on it.
		for part := range strings.SplitAfterSeq(line, " ... ") {
			if m := unittestStart().FindStringSubmatch(part); m != nil {
				if running != nil {
					log.Add(*running)
				}
				running = &Test{ID: unittestID(m[1], m[2])}
			} else if title, ok := strings.CutSuffix(strings.TrimSpace(part), " ..."); ok && running != nil && running.Title == "" {
				running.Title = title
			}
		}
		if m := unittestOutcome().FindStringSubmatch(line); m != nil && running != nil {
			running.Status = unittestStatus(m[1])
			log.Add(*running)
			running = nil
		}
	}
	return log
}

func unittestID(method, class string) ID {
	class = strings.TrimSuffix(class, "."+method)
	switch {
	case strings.HasPrefix(class, "unittest.loader."):
		return ID{Suite: method} // the module that could not be imported
	case strings.HasPrefix(method, "setUp"), strings.HasPrefix(method, "tearDown"):
		return ID{Suite: class}
	}
	return ID{Suite: class, Name: method + " (" + class + ")"}
}

func unittestStatus(word string) Status {
	switch word {
	case "ok":
		return Passed
	case "skipped":
		return Skipped
	case "expected failure":
		return ExpectedFailure
	}
	return Failed
}
