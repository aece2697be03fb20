// Package runner finds a project's test runners and linters by looking at its
// files, words the commands that drive them, and reads their reports. It starts
// no process.
package runner

import (
	"time"

	"twa/internal/verify/coverage"
	"twa/internal/verify/testlog"
)

// Runner drives the tests of one module of a project.
//
// A unit is the least that a runner can run by itself: a test file, or the
// folder of a Go package. It is a path from the project's root, and the Suite
// of its tests. An entry with no Name is a failure of the unit as a whole.
type Runner interface {
	// Module says where the tests are, and which code they may run.
	Module() Module
	// Usage is the plain command that a person would type.
	Usage() string
	// Units lists the units, those nearest to the changed files first if the
	// runner can tell. A runner that lists none always runs everything.
	Units(changed []string) []string
	// UnitOf returns the unit that a file of tests belongs to, even one that has
	// been deleted. It is empty for fixtures and helpers, which any test may use.
	UnitOf(file string) string
	// Command returns the script for a job. It starts in Job.Root.
	Command(Job) (string, error)
	// Read returns what came of that script.
	Read(Job, Output) Report
}

// Prober is a Runner whose files may leave a doubt whether Usage can start.
type Prober interface {
	// Probe is a quick command that succeeds if it can, or is empty.
	Probe() string
}

// Partial is a Runner that may be unable to run some of its module's tests.
type Partial interface {
	// LeftOut returns their files.
	LeftOut() []string
}

// Plain is a Runner that can also report in text alone, for a command that is stored and run elsewhere.
type Plain interface {
	// Plain returns the command for some test files, if any are the runner's,
	// and the name of its output in an instance's log_format.
	Plain(files []string) (command, logFormat string)
}

// Job is one run of tests, or of a linter, in a copy of the project.
type Job struct {
	// Probe has the copy, a folder for reports, and the files to measure, if any.
	coverage.Probe
	// Origins maps the folders that the copy stands in for to their copies.
	Origins map[string]string
	// Changed are the files that differ between the old code and the new.
	Changed []string
	// Cache is a folder for build products. It is kept between runs, and
	// belongs to this side of the change in this project.
	Cache string
	// Copied is when the copy was made. What Cache held by then was built from other code.
	Copied time.Time

	// Units are those to run. None means all, as the project's own settings choose them.
	Units []string
	// Tests narrows the run further, as far as the runner can.
	Tests []testlog.ID
}

// Output is how a command ended. Text has its paths relative to the project's root.
type Output struct {
	Text     string
	ExitCode int
}

// Report is what came of a Job.
type Report struct {
	// Log is Aborted if the run ended before its last test, or before its first.
	testlog.Log
	// Text, if set, takes the place of the output for a reader.
	Text string
	// Coverage is what ran, less what ByTest can assign to single tests.
	Coverage coverage.Files
	ByTest   map[testlog.ID]coverage.Files
}

// Runners returns the test runners that are installed and that the project uses.
func (p Project) Runners() []Runner {
	runners := p.pythonRunners()
	for _, kind := range []struct {
		manifests []string
		detect    func(module) Runner
	}{
		{[]string{"go.mod"}, newGoTest}, {[]string{"Cargo.toml"}, newCargo},
		{[]string{"pom.xml"}, newMaven}, {gradleFiles, newGradle}, {[]string{"CMakeLists.txt"}, newCMake},
	} {
		for _, dir := range p.foldersWith(kind.manifests...) {
			if runner := kind.detect(module{p, dir}); runner != nil {
				runners = append(runners, runner)
			}
		}
	}
	runners = append(runners, p.npmRunners()...)
	return append(runners, p.makeRunners(runners)...)
}

// readWhole is Read for a command that may not list its tests. If it lists none,
// it is one test itself. A failure that no test accounts for aborts the log.
func readWhole(name string, log testlog.Log, output Output) Report {
	failed := output.ExitCode != 0
	switch {
	case len(log.Tests) > 0:
		log.Aborted = log.Aborted || failed && len(log.With(testlog.Failed)) == 0
	case failed:
		log.Aborted = true
	default:
		log.Add(testlog.Test{ID: testlog.ID{Name: name}, Status: testlog.Passed})
	}
	return Report{Log: log}
}

// whole is part of a Runner that always runs all of its tests.
type whole struct{}

func (whole) Units([]string) []string { return nil }

func (whole) UnitOf(string) string { return "" }
