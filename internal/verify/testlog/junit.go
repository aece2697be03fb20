package testlog

import (
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"
)

// JUnitCase is one test of a JUnit report. Runners differ in what they put in its names.
type JUnitCase struct {
	// Suites are the names of the groups around it, outermost first.
	Suites            []string
	Class, Name, File string
	Status            Status
	// Reason is the message of a failure or a skip. Detail is a failure's trace, and Output what the test printed.
	Reason, Detail, Output string
}

type junitNote struct {
	Message string `xml:"message,attr"`
	Text    string `xml:",chardata"`
}

type junitCase struct {
	Class    string      `xml:"classname,attr"`
	Name     string      `xml:"name,attr"`
	File     string      `xml:"file,attr"`
	Status   string      `xml:"status,attr"`
	Failures []junitNote `xml:"failure"`
	Errors   []junitNote `xml:"error"`
	Skips    []junitNote `xml:"skipped"`
	Output   string      `xml:"system-out"`
}

// JUnit reads a report in JUnit's XML. If that is cut off, it returns the cases so far, and an error.
func JUnit(report []byte) (cases []JUnitCase, err error) {
	// Runners copy what tests print, even the bytes that XML forbids.
	decoder := xml.NewDecoder(strings.NewReader(strings.Map(func(r rune) rune {
		if r < ' ' && r != '\t' && r != '\n' || r == 0xFFFE || r == 0xFFFF {
			return -1
		}
		return r
	}, string(report))))
	var suites []string
	for {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return cases, nil
		} else if err != nil {
			return cases, err
		}
		if end, ok := token.(xml.EndElement); ok && end.Name.Local == "testsuite" {
			suites = suites[:len(suites)-1]
		}
		switch start, _ := token.(xml.StartElement); start.Name.Local {
		case "testsuite":
			suites = append(suites, attribute(start, "name"))
		case "testcase":
			var c junitCase
			if err := decoder.DecodeElement(&c, &start); err != nil {
				return cases, err
			}
			cases = append(cases, c.within(suites))
		}
	}
}

func attribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

func (c junitCase) within(suites []string) JUnitCase {
	found := JUnitCase{Suites: slices.Clone(suites), Class: c.Class, Name: c.Name, File: c.File, Status: Passed, Output: c.Output}
	switch failures := slices.Concat(c.Failures, c.Errors); {
	case len(failures) > 0:
		found.Status, found.Reason = Failed, failures[0].Message
		found.Detail = cmp.Or(strings.TrimSpace(failures[0].Text), found.Reason)
	case len(c.Skips) > 0:
		found.Status, found.Reason = Skipped, c.Skips[0].Message
	case c.Status == "disabled" || c.Status == "notrun":
		found.Status = Skipped
	}
	return found
}

// Numbered returns a log of tests in which each has a name of its own, by a count after those that repeat.
func Numbered(tests []Test) (log Log) {
	names := tally{}
	for _, test := range tests {
		test.Name = names.number(test.ID)
		log.Add(test)
	}
	return log
}
