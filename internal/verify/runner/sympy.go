package runner

import (
	"path"
	"strings"

	"twa/internal/verify/testlog"
)

// sympy is the runner of SymPy's own test suite.
type sympy struct{ python }

const (
	sympyScript = " -W ignore bin/test --no-subprocess"
	// The seed is fixed, so that a random test does the same before and after a change.
	sympyOptions = " --verbose --no-colors --seed 1"
)

func (r sympy) Usage() string { return r.usage(r.command+sympyScript, false) }

func (r sympy) Probe() string { return r.command + " -W ignore -c 'import mpmath'" }

func (r sympy) Command(job Job) (string, error) {
	args := collect(job.Units, r.local)
	if names := collect(job.Tests, pythonFunction); len(names) == 1 { // older versions take one keyword
		args = append(args, "-k", names[0])
	}
	return r.script(job, words(r.command+sympyScript+sympyOptions, args...))
}

func (r sympy) Read(job Job, output Output) Report {
	log := testlog.Log{Aborted: !strings.Contains(output.Text, " tests finished: ")}
	for _, test := range testlog.SymPy(strings.NewReader(output.Text)).Tests {
		if !strings.HasPrefix(test.Suite, r.dir+"/") {
			test.Suite = path.Join(r.dir, test.Suite)
		}
		log.Add(test)
	}
	return r.report(job, log)
}

func (r sympy) Plain(files []string) (command, logFormat string) {
	if files = r.among(files); len(files) == 0 {
		return "", ""
	}
	return words(r.usage("PYTHONHASHSEED=0 "+r.command+sympyScript+sympyOptions, false), files...), "sympy"
}
