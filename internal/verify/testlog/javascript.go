package testlog

import (
	"io"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
)

var (
	tapOutcome  = lazy.Regexp(`^ *(ok|not ok) \d+ (?:- )?(.*?)(?: # ((?i:skip|todo))\b.*)?$`)
	markOutcome = lazy.Regexp(`^ *([✓✔✕✖×○↓﹣]) (?:skipped )?(.+?)(?: \(?[\d.]+ ?m?s\)?)?( # .*)?$`)
	jsFile      = lazy.Regexp(`^ ?(PASS|FAIL) +([^>]+?\.[cm]?[jt]sx?)( \[ .* \])?(?: \(.*\))?$`)
	nodeGroup   = lazy.Regexp(`^ *(?:# Subtest:|▶) (.+)$`)
	jsFileName  = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// GroupSeparator follows the title of each describe block in the name of a test.
const GroupSeparator = " › "

// JavaScript reads TAP and the verbose output of node:test, Jest and Vitest.
func JavaScript(r io.Reader) Log {
	log := jsLog{names: tally{}, titles: tally{}}
	for line := range lines(r) {
		switch text := strings.TrimSpace(line); {
		case text == "✖ failing tests:", text == "Summary of all failing tests":
			log.repeating = true
		case strings.HasPrefix(line, "> "):
			log.repeating = false // npm starts another script
		case !log.repeating:
			log.read(line)
		}
	}
	return log.Log
}

type jsLog struct {
	Log
	file          string
	groups        []jsGroup // those that are open, outermost first
	names, titles tally
	listing       bool // Jest is listing a file's tests, where a group's title has no mark
	repeating     bool // the runner is listing its failures for a second time
}

type jsGroup struct {
	title  string
	indent int
}

func (l *jsLog) read(line string) {
	if m := jsFile().FindStringSubmatch(line); m != nil {
		l.file, l.groups, l.listing = m[2], nil, m[3] == ""
		if l.listing {
			return
		}
		line = "● Test suite failed to run" // Vitest's way to say so is "FAIL file [ file ]"
	}
	text := strings.TrimLeft(line, " ")
	indent := len(line) - len(text)
	l.listing = l.listing && indent > 0
	if text == "● Test suite failed to run" {
		l.Add(Test{ID: ID{Suite: l.file}, Status: Failed})
	} else if m := tapOutcome().FindStringSubmatch(line); m != nil {
		l.record(m[2], indent, m[1] == "ok", m[3] != "")
	} else if m := markOutcome().FindStringSubmatch(line); m != nil {
		l.record(m[2], indent, strings.Contains("✓✔", m[1]), strings.Contains("○↓﹣", m[1]) || m[3] != "")
	} else if m := nodeGroup().FindStringSubmatch(line); m != nil {
		l.groups = append(l.around(indent), jsGroup{m[1], indent})
	} else if l.listing {
		l.groups = append(l.around(indent), jsGroup{text, indent})
	}
}

// around returns the groups that hold a line with the given indent.
func (l *jsLog) around(indent int) []jsGroup {
	return lists.Keep(l.groups, func(group jsGroup) bool { return group.indent < indent })
}

func (l *jsLog) record(title string, indent int, passed, skipped bool) {
	test := Test{ID: ID{Suite: l.file, Name: title}, Status: Failed}
	switch {
	case skipped:
		test.Status = Skipped
	case passed:
		test.Status = Passed
	}
	l.groups = l.around(indent)
	path := ""
	if file, rest, ok := strings.Cut(title, " > "); ok && jsFileName().MatchString(file) {
		test.ID = ID{Suite: file, Name: rest}
	} else if jsFileName().MatchString(title) && test.Status == Failed && len(l.groups) == 0 {
		test.ID = ID{Suite: title}
	} else {
		for _, group := range l.groups {
			path += group.title + GroupSeparator
		}
	}
	test.Title = l.titles.number(test.ID)
	test.Name = l.names.number(ID{Suite: test.Suite, Name: path + test.Name})
	l.Add(test)
}
