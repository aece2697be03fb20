package runner

import (
	"io"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/verify/testlog"
)

// unittest is a runner that takes dotted labels and reports as Python's unittest does.
type unittest struct {
	python
	usage   string
	options string // what makes it list each test and ask no questions
	probe   string
	base    string // the folder that labels start from, with its slash
}

// newUnittest returns nil if the tests are not written for plain unittest.
func newUnittest(py python) Runner {
	py.tests = lists.Keep(py.tests, func(file string) bool {
		text := py.read(file)
		return strings.Contains(text, "TestCase") && !strings.Contains(text, "import pytest")
	})
	if len(py.tests) == 0 {
		return nil
	}
	return unittest{python: py, usage: py.start() + " -m unittest", options: " -v"}
}

// Usage names the folder of the tests if discovery would not enter it.
func (r unittest) Usage() string {
	if dir := path.Dir(r.tests[0]); r.probe == "" && dir != "." && !r.has(dir+"/__init__.py") {
		return words(r.shorten(r.usage), dir) + "/*test*.py"
	}
	return r.shorten(r.usage)
}

func (r unittest) Probe() string { return r.probe }

func (r unittest) Select(scope Scope) (Job, bool) {
	files, _ := r.files(scope)
	labels := collect(files, func(file string) string {
		if local, ok := strings.CutPrefix(file, r.base); ok {
			return dotted(local)
		}
		return ""
	})
	return Job{Command: words(r.usage+r.options, labels...), Targets: labels}, len(labels) > 0
}

func (r unittest) Retry(job Job, tests []testlog.ID, root string) string {
	labels := collect(tests, func(id testlog.ID) string {
		label := strings.TrimSuffix(id.Suite+"."+ShortName(id), ".")
		// A module that cannot be imported is reported by the last part of its name alone.
		if i := slices.IndexFunc(job.Targets, func(target string) bool { return strings.HasSuffix(target, "."+label) }); i >= 0 {
			label = job.Targets[i]
		}
		if !r.defines(root, label) {
			return ""
		}
		return label
	})
	if len(labels) == 0 {
		return ""
	}
	return words(r.usage+r.options, labels...)
}

// defines reports whether the module that a label starts with is in the tree at root.
func (r unittest) defines(root, label string) bool {
	file := ""
	for part := range strings.SplitSeq(label, ".") {
		if file = path.Join(file, part); exists(root, r.base+file+".py") || exists(root, "src/"+file+".py") {
			return true
		}
	}
	return false
}

func (unittest) Parse(r io.Reader) testlog.Log { return testlog.Unittest(r) }

func (unittest) LogFormat() string { return "unittest" }
