package verify

import (
	"context"
	"fmt"
	"iter"

	"twa/internal/base/lists"
	"twa/internal/runlog"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// goalJobs yields the jobs that run the tests that the task is about.
func (p *pass) goalJobs() iter.Seq2[runner.Runner, runner.Job] {
	scope := runner.Scope{Named: p.goal.testPaths(p.project.Files)}
	return func(yield func(runner.Runner, runner.Job) bool) {
		for _, r := range p.runners {
			if job, ok := r.Select(scope); ok && !yield(r, job) {
				return
			}
		}
	}
}

// testGoal demands that the task's tests pass, and that they still run.
func (p *pass) testGoal(ctx context.Context) {
	seen := make(map[testlog.ID]testlog.Status)
	for r, job := range p.goalJobs() {
		t := p.try(ctx, r, job)
		p.recallWanted(ctx, t)
		failed := p.goal.failures(t.log)
		switch {
		case len(failed) > 0:
			p.block(t.check, asStrings(failed), describe(t.run, r.Usage()))
		case t.unexplained():
			p.block(t.check, []string{t.run.trouble()}, describe(t.run, r.Usage()))
		default:
			p.judge(ctx, t)
		}
		if len(p.feedback) > 0 || !t.run.finished() {
			return
		}
		for _, test := range t.log.Tests {
			seen[test.ID] = test.Status
		}
	}
	p.demandWanted(seen)
}

// recallWanted finds the task's failing tests on the old code, if Prepare has not.
func (p *pass) recallWanted(ctx context.Context, t trial) {
	if len(p.wanted) > 0 || !p.touchesTests() {
		return
	}
	if run := p.runOld(ctx, func(string) string { return t.job.Command }); run.finished() {
		p.wanted[t.job.Command] = p.goal.failures(parse(run, t.runner.Parse))
	}
}

// demandWanted blocks if a test that failed at the start no longer runs.
func (p *pass) demandWanted(seen map[testlog.ID]testlog.Status) {
	for command, tests := range p.wanted {
		missing := lists.Keep(tests, func(id testlog.ID) bool {
			return seen[id] != testlog.Passed && (id.Name != "" || !anyPassedIn(seen, id.Suite))
		})
		if gone := asStrings(missing); len(gone) > 0 {
			p.block(runlog.Check{Command: command}, gone, fmt.Sprintf(goneText, list(gone)))
		}
	}
}

// anyPassedIn reports whether a test passed in a suite that could not be loaded
// before. Runners name such a suite less exactly than its tests, or not at all.
func anyPassedIn(seen map[testlog.ID]testlog.Status, suite string) bool {
	for id, status := range seen {
		if status == testlog.Passed && (id.Suite == "" || hasWord(id.Suite, suite)) {
			return true
		}
	}
	return false
}
