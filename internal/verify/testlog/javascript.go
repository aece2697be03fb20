package testlog

import (
	"fmt"
	"io"
	"strings"

	"twa/internal/lazy"
)

var (
	tapOutcome  = lazy.Regexp(`^ *(ok|not ok) \d+ (?:- )?(.*?)(?: # ((?i:skip|todo))\b.*)?$`)
	markOutcome = lazy.Regexp(`^ *([✓✔✕✖×○↓﹣]) (?:skipped )?(.+?)(?: \(?[\d.]+ ?m?s\)?)?( # .*)?$`)
	jsFile      = lazy.Regexp(`^ ?(PASS|FAIL) +([^>]+?\.[cm]?[jt]sx?)( \[ .* \])?(?: \(.*\))?$`)
	jsFileName  = lazy.Regexp(`^\S+\.[cm]?[jt]sx?$`)
)

// JavaScript reads TAP and the verbose output of node:test, Jest and Vitest.
func JavaScript(r io.Reader) Log {
	var log jsLog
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
	file      string
	repeating bool // the runner is listing its failures for a second time
}

func (l *jsLog) read(line string) {
	if m := jsFile().FindStringSubmatch(line); m != nil {
		l.file = m[2]
		if m[3] == "" {
			return
		}
		line = "● Test suite failed to run" // Vitest's way to say so is "FAIL file [ file ]"
	}
	if strings.TrimSpace(line) == "● Test suite failed to run" {
		l.add(Test{ID: ID{Suite: l.file}, Status: Failed})
	} else if m := tapOutcome().FindStringSubmatch(line); m != nil {
		l.record(m[2], m[1] == "ok", m[3] != "")
	} else if m := markOutcome().FindStringSubmatch(line); m != nil {
		l.record(m[2], strings.Contains("✓✔", m[1]), strings.Contains("○↓﹣", m[1]) || m[3] != "")
	}
}

func (l *jsLog) record(name string, passed, skipped bool) {
	test := Test{ID: ID{Suite: l.file, Name: name}, Status: Failed}
	switch {
	case skipped:
		test.Status = Skipped
	case passed:
		test.Status = Passed
	}
	if file, rest, ok := strings.Cut(name, " > "); ok && jsFileName().MatchString(file) {
		test.ID = ID{Suite: file, Name: rest}
	} else if jsFileName().MatchString(name) && test.Status == Failed {
		test.ID = ID{Suite: name}
	}
	// Titles are free text and often repeat; a shared entry would let an old failure hide a new one.
	for n, title := 2, test.Name; title != "" && l.Status(test.ID) != Absent; n++ {
		test.Name = fmt.Sprintf("%s (%d)", title, n)
	}
	l.add(test)
}
