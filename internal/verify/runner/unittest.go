package runner

import (
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/verify/testlog"
)

// unittest is a runner that takes dotted labels and reports as Python's unittest does.
type unittest struct {
	python
	start   string
	options string // what makes it list each test and ask no questions
	probe   string
	base    string // the folder that labels start from, with its slash
	leftOut []string
}

var (
	// unittestStyle matches a class with a base, which may lead to TestCase.
	unittestStyle = lazy.Regexp(`TestCase|(?ms)^class \w+\(.* def test`)
	pytestStyle   = lazy.Regexp(`(?m)^(?:(?:import|from) pytest\b|(?:async )?def test_|class Test\w*:)`)
)

// newUnittest takes the tests that are written for plain unittest.
func newUnittest(py python) unittest {
	r := unittest{python: py, start: py.ownCallOf("unittest").prefix() + py.command + " -m unittest", options: " -v"}
	r.tests = nil
	for _, file := range py.tests {
		if text := py.read(file); unittestStyle().MatchString(text) && !strings.Contains(text, "import pytest") {
			r.tests = append(r.tests, file)
		} else if pytestStyle().MatchString(text) {
			r.leftOut = append(r.leftOut, file)
		}
	}
	return r
}

func (r unittest) LeftOut() []string { return r.leftOut }

// Usage names the folder of the tests if discovery would not enter it.
func (r unittest) Usage() string {
	usage := r.usage(r.start, r.base != "")
	if r.probe != "" {
		return usage
	}
	if dir := path.Dir(r.tests[0]); dir != r.dir && !r.has(dir+"/__init__.py") {
		return words(usage, r.local(dir)) + "/*test*.py"
	}
	return usage
}

func (r unittest) Probe() string {
	if r.probe == "" {
		return ""
	}
	return r.usage(r.probe, r.base != "")
}

// label returns the name by which a test file is imported.
func (r unittest) label(file string) string {
	return strings.ReplaceAll(strings.TrimSuffix(strings.TrimPrefix(r.local(file), r.base), ".py"), "/", ".")
}

// Command always names the files. Discovery would pass over a folder that is no package.
func (r unittest) Command(job Job) (string, error) {
	labels := collect(r.filesOf(job), r.label)
	if len(job.Tests) > 0 && !slices.ContainsFunc(job.Tests, func(id testlog.ID) bool { return id.Suite == "" }) {
		labels = collect(job.Tests, func(id testlog.ID) string {
			return r.label(id.Suite) + "." + strings.ReplaceAll(pythonFunction(id), "::", ".")
		})
	}
	return r.script(job, words(r.start+r.options, labels...))
}

func (r unittest) filesOf(job Job) []string {
	if len(job.Units) > 0 {
		return job.Units
	}
	all := slices.Concat(r.tests, collect(job.Changed, r.UnitOf))
	return lists.Keep(lists.Distinct(all), func(file string) bool { return exists(job.Root, file) })
}

var unittestSummary = lazy.Regexp(`(?m)^Ran \d+ tests? in `)

func (r unittest) Read(job Job, output Output) Report {
	files := map[string]string{} // by label, and by its last part, which is all that is said of a failed import
	for _, file := range r.filesOf(job) {
		files[r.label(file)], files[strings.TrimSuffix(path.Base(file), ".py")] = file, file
	}
	log := testlog.Log{Aborted: !unittestSummary().MatchString(output.Text)}
	for _, test := range testlog.Unittest(strings.NewReader(output.Text)).Tests {
		label, class := test.Suite, ""
		if dot := strings.LastIndexByte(label, '.'); files[label] == "" && dot >= 0 {
			label, class = label[:dot], label[dot+1:]
		}
		method, _, _ := strings.Cut(test.Name, " ")
		switch file := files[label]; {
		case file == "": // the class is defined outside the files that were named
			test.ID = testlog.ID{Name: test.String()}
		case method == "":
			test.ID = testlog.ID{Suite: file}
		default:
			test.ID = testlog.ID{Suite: file, Name: class + "::" + method}
		}
		log.Add(test)
	}
	return r.report(job, log)
}

func (r unittest) Plain(files []string) (command, logFormat string) {
	if files = r.among(files); len(files) == 0 {
		return "", ""
	}
	return words(r.usage(r.start+r.options, r.base != ""), collect(files, r.label)...), "unittest"
}
