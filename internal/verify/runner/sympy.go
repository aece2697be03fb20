package runner

import (
	"io"

	"twa/internal/verify/testlog"
)

// sympy is the runner of SymPy's own test suite.
type sympy struct{ python }

const sympyScript = " -W ignore bin/test --no-subprocess"

func (r sympy) Usage() string { return r.shorten(r.start()) + sympyScript }

func (r sympy) Probe() string { return r.start() + " -W ignore -c 'import mpmath'" }

func (r sympy) Select(scope Scope) (Job, bool) { return r.job(r.run(), scope) }

func (r sympy) Retry(_ Job, tests []testlog.ID, root string) string {
	files := suitesIn(root, tests)
	if len(files) == 0 {
		return ""
	}
	// Older versions take one keyword.
	if names := shortNames(tests); len(names) == 1 {
		files = append(files, "-k", names[0])
	}
	return words(r.run(), files...)
}

// run fixes the seeds, so that a random test does the same before and after a change.
func (r sympy) run() string {
	return "PYTHONHASHSEED=0 " + r.start() + sympyScript + " --verbose --no-colors --seed 1"
}

func (sympy) Parse(r io.Reader) testlog.Log { return testlog.SymPy(r) }

func (sympy) LogFormat() string { return "sympy" }
