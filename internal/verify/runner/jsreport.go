package runner

import (
	"encoding/json"
	"os"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/verify/testlog"
)

// jsFileResult is one test file in Jest's JSON report. Vitest and the hooks for Mocha and Node write the same.
type jsFileResult struct {
	Name, Status     string
	AssertionResults []struct {
		AncestorTitles []string
		Title, Status  string
	}
}

// log reads the call's report. It is aborted if there is none, or if the runner failed and no test did.
func (r testRun) log() (log testlog.Log) {
	var report struct{ TestResults []jsFileResult }
	data, _ := os.ReadFile(r.prefix + ".report")
	if json.Unmarshal(data, &report) != nil {
		return testlog.Log{Aborted: !exists(r.prefix+".idle", "")}
	}
	for _, result := range report.TestResults {
		file, _ := subpath.Rel(r.job.Root, result.Name)
		for _, test := range testlog.Numbered(result.tests(file)).Tests {
			log.Add(test)
		}
	}
	log.Aborted = exists(r.prefix+".failed", "") && len(log.With(testlog.Failed)) == 0
	return log
}

func (f jsFileResult) tests(file string) (tests []testlog.Test) {
	explained := false
	for _, result := range f.AssertionResults {
		groups := lists.Keep(result.AncestorTitles, func(title string) bool { return title != "" })
		test := testlog.Test{ID: testlog.ID{Suite: file, Name: strings.Join(append(groups, result.Title), testlog.GroupSeparator)}}
		if test.Name == "" { // a script that passes by ending well, or a test without a title
			test.Name = file
		}
		switch result.Status {
		case "passed":
			test.Status = testlog.Passed
		case "failed":
			test.Status, explained = testlog.Failed, true
		default:
			test.Status = testlog.Skipped
		}
		tests = append(tests, test)
	}
	if f.Status == "failed" && !explained {
		tests = append(tests, testlog.Test{ID: testlog.ID{Suite: file}, Status: testlog.Failed})
	}
	return tests
}
