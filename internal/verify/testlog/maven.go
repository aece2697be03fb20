package testlog

import (
	"io"
	"strings"

	"twa/internal/lazy"
)

var (
	mavenClass   = lazy.Regexp(`^(?:\[\w+\] )?Running (` + dottedName + `)$`)
	mavenOutcome = lazy.Regexp(`^(?:\[\w+\] +)?(` + dottedName + `)(?:[(\[{].*?)?(?: +--)? +Time elapsed: .*?(<<< \w+!)?$`)
	mavenSkip    = lazy.Regexp(`^(?:\[\w+\] +)?(` + dottedName + `)(?:[(\[{].*)? skipped$`)
)

// Maven reads the output of Surefire. It lists the tests that pass only under
// -Dsurefire.reportFormat=plain -Dsurefire.useFile=false.
func Maven(r io.Reader) Log {
	var log Log
	class := ""
	add := func(name string, status Status) {
		id := ID{Suite: class}
		if name != class {
			id.Name = name[strings.LastIndex(name, ".")+1:]
		}
		log.add(Test{ID: id, Status: status})
	}
	for line := range lines(r) {
		if m := mavenClass().FindStringSubmatch(line); m != nil {
			class = m[1]
		} else if m := mavenSkip().FindStringSubmatch(line); m != nil {
			add(m[1], Skipped)
		} else if m := mavenOutcome().FindStringSubmatch(line); m != nil && m[2] == "" {
			add(m[1], Passed)
		} else if m != nil {
			add(m[1], Failed)
		}
	}
	return log
}
