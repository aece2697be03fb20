package verify

import (
	"context"
	"errors"
	"maps"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/host/shell"
	"twa/internal/verify/coverage"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// Go measures a whole process, so each of its tests needs a run of its own.
const maxGoTests = 12 // that fail, and as many that pass

var errNoCoverage = errors.New("no failing test could be measured, which takes go test, or coverage.py 5 or later in the project's Python")

// Spectrum runs tests under coverage, and returns the lines that each ran. They
// are those that the task is about, or else those of the files near. Given a
// reproducer, that is the one failing test. The error says why no test counts as failing.
func (g *Gate) Spectrum(ctx context.Context, reproducer *Script, near []string) ([]coverage.Run, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.survey(ctx)
	defer p.end()
	probe, err := coverage.NewProbe(p.project.Root, p.project.GoModules())
	if err != nil {
		return nil, err
	}
	defer probe.Close()

	var runs []coverage.Run
	if reproducer != nil {
		_, measured := p.measure(ctx, probe, p.command(*reproducer))
		if len(measured) == 0 {
			return nil, errNoCoverage
		}
		runs = append(runs, coverage.Run{Failed: true, Lines: coverage.Lines{}})
		for _, lines := range measured {
			maps.Copy(runs[0].Lines, lines)
		}
	}
	for _, r := range p.runners {
		if job, ok := p.spectrumJob(r, near); ok {
			runs = append(runs, lists.Keep(p.measureTests(ctx, probe, r, job), func(run coverage.Run) bool {
				if reproducer == nil {
					return !run.Setup // the failing tests' own lines leave it out already
				}
				return !run.Failed // a test that fails anyway says nothing of the issue
			})...)
		}
	}
	if !slices.ContainsFunc(runs, func(run coverage.Run) bool { return run.Failed }) {
		return nil, errNoCoverage
	}
	return runs, nil
}

func (p *pass) spectrumJob(r runner.Runner, near []string) (runner.Job, bool) {
	if !slices.ContainsFunc(p.project.Files, func(file string) bool { return (path.Ext(file) == ".py" || path.Ext(file) == ".go") && r.Owns(file) }) {
		return runner.Job{}, false
	}
	if p.goal.tests {
		return r.Select(runner.Scope{Named: p.goal.testPaths(p.project.Files)})
	}
	var changes []index.Change
	for _, file := range near {
		changes = append(changes, index.Change{Path: file})
	}
	return r.Select(runner.Scope{Changed: lists.Keep(near, r.Owns), Related: p.ring(changes, nil, ringSize{files: 3, bytes: 80 << 10})})
}

func (p *pass) measure(ctx context.Context, probe *coverage.Probe, command string) (execution, map[string]coverage.Lines) {
	run := p.execute(ctx, shell.Command{Text: probe.Around(command), Dir: p.project.Root, Timeout: p.opts.Budget})
	return run, probe.Take()
}

func (p *pass) measureTests(ctx context.Context, probe *coverage.Probe, r runner.Runner, job runner.Job) (runs []coverage.Run) {
	run, measured := p.measure(ctx, probe, job.Command)
	log := parse(run, r.Parse)
	if !strings.HasSuffix(r.Usage(), "go test ./...") {
		for name, lines := range measured {
			failed := slices.ContainsFunc(log.With(testlog.Failed), func(id testlog.ID) bool { return isPythonTest(name, id) })
			runs = append(runs, coverage.Run{Failed: failed, Lines: lines, Setup: name == ""})
		}
		return runs
	}
	for _, status := range []testlog.Status{testlog.Failed, testlog.Passed} {
		tests := lists.Keep(log.With(status), func(id testlog.ID) bool { return id.Name != "" && !strings.Contains(id.Name, "/") })
		for _, id := range tests[:min(len(tests), maxGoTests)] {
			if _, measured := p.measure(ctx, probe, r.Retry(job, []testlog.ID{id}, p.project.Root)); len(measured) > 0 {
				runs = append(runs, coverage.Run{Failed: status == testlog.Failed, Lines: measured[""]})
			}
		}
	}
	return runs
}

// isPythonTest reports whether coverage.py's module.Class.name is a runner's test.
func isPythonTest(name string, id testlog.ID) bool {
	parts := strings.Split(name, ".")
	last := len(parts) - 1
	return last > 0 && parts[last] == runner.ShortName(id) && strings.Contains(id.Suite+id.Name, parts[last-1])
}
