package testlog

import (
	"io"
	"strings"

	"twa/internal/base/lazy"
)

// mavenTest captures a name, and the parameters and index that tell a method's cases apart.
const mavenTest = `^(?:\[\w+\] +)?(` + dottedName + `)([(\[{].*?)?`

var (
	mavenClass   = lazy.Regexp(`^(?:\[\w+\] )?Running (` + dottedName + `)$`)
	mavenOutcome = lazy.Regexp(mavenTest + `(?: +--)? +Time elapsed: .*?(<<< \w+!)?$`)
	mavenSkip    = lazy.Regexp(mavenTest + ` skipped$`)
)

// Maven reads the output of Surefire. It lists the tests that pass only under
// -Dsurefire.reportFormat=plain -Dsurefire.useFile=false.
func Maven(r io.Reader) Log {
	var log Log
	class, started := "", map[string]bool{}
	add := func(name, variant string, status Status) {
		if started[name] {
			log.Add(Test{ID: ID{Suite: name}, Status: status})
			return
		}
		dot := strings.LastIndex(name, ".")
		suite, method := name[:max(dot, 0)], name[dot+1:]
		if !started[suite] { // only newer versions put the class before the method
			suite = class
		}
		log.Add(Test{ID: ID{Suite: suite, Name: method + strings.TrimSuffix(variant, "("+suite+")")}, Title: method, Status: status})
	}
	for line := range lines(r) {
		if m := mavenClass().FindStringSubmatch(line); m != nil {
			class, started[m[1]] = m[1], true
		} else if m := mavenSkip().FindStringSubmatch(line); m != nil {
			add(m[1], m[2], Skipped)
		} else if m := mavenOutcome().FindStringSubmatch(line); m != nil && m[3] == "" {
			add(m[1], m[2], Passed)
		} else if m != nil {
			add(m[1], m[2], Failed)
		}
	}
	return log
}
