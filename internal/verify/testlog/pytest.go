package testlog

import (
	"io"
	"strings"

	"twa/internal/base/lazy"
)

var (
	pytestProgress = lazy.Regexp(`^(\S[^:]*::.+?)(?: <- \S+)? (PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)(?: \(.*\))?(?: +\[ *\d+%\])?$`)
	pytestSummary  = lazy.Regexp(`^(PASSED|FAILED|ERROR|XFAIL|XPASS|SUBFAILED)(?:\[.*?\]|\(.*?\))* ([^:]+?\.\w+::[^ \[]+(?:\[.*?\])?|` +
		`[^ :]+|[^:]+?\.py)(?: - .*)?$`)
	pytestSection = lazy.Regexp(`^=+ (.+?) =+$`)
)

// Pytest reads the output of pytest with -v, -rA or both. Names are node ids.
func Pytest(r io.Reader) Log {
	// Tests that run pytest themselves print whole sessions of their own. The
	// outer session has the first progress lines and the last summary.
	var log Log
	var summary []Test
	section, sections := "", 0
	for line := range lines(r) {
		if m := pytestSection().FindStringSubmatch(line); m != nil {
			section = m[1]
			sections++
			if section == "short test summary info" || section == "test session starts" {
				summary = nil
			}
			continue
		}
		if section == "short test summary info" {
			if m := pytestSummary().FindStringSubmatch(line); m != nil {
				summary = append(summary, pytestTest(m[2], m[1]))
			}
		} else if sections == 0 || sections == 1 && section == "test session starts" {
			if m := pytestProgress().FindStringSubmatch(line); m != nil {
				log.Add(pytestTest(m[1], m[2]))
			}
		}
	}
	for _, test := range summary {
		log.Add(test)
	}
	return log
}

func pytestTest(node, word string) Test {
	file, _, isTest := strings.Cut(node, "::")
	test := Test{ID: ID{Suite: file}, Status: Failed}
	if isTest {
		test.Name = node
	}
	switch word {
	case "PASSED", "XPASS":
		test.Status = Passed
	case "SKIPPED":
		test.Status = Skipped
	case "XFAIL":
		test.Status = ExpectedFailure
	}
	return test
}
