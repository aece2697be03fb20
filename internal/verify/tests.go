package verify

import (
	"context"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/runlog"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// trial is one run of a job, and its results.
type trial struct {
	runner runner.Runner
	job    runner.Job
	run    execution
	log    testlog.Log
	check  runlog.Check
	// optional says that it is no cause for doubt if no test passes.
	optional bool
	// endedWorse says that the failing tests do not account for the exit status, as when a crash follows them.
	endedWorse bool
}

func (p *pass) try(ctx context.Context, r runner.Runner, job runner.Job) trial {
	p.announce(jobLabel(r, job))
	run := p.run(ctx, job.Command, p.opts.Budget)
	if run.succeeded() {
		p.successes = append(p.successes, run)
	}
	check := run.check()
	check.Label = jobLabel(r, job)
	return trial{runner: r, job: job, run: run, log: parse(run, r.Parse), check: check}
}

// jobLabel names a job's tests as a person would ask for them.
func jobLabel(r runner.Runner, job runner.Job) string {
	if len(job.Targets) == 0 {
		return r.Usage()
	}
	return strings.TrimSuffix(r.Usage(), " ./...") + " " + strings.Join(job.Targets, " ")
}

// unexplained reports whether the command failed although no test did, as when
// the code does not compile or the runner crashes.
func (t trial) unexplained() bool {
	return t.run.finished() && !t.run.succeeded() && !t.run.foundNoTests() && len(t.log.With(testlog.Failed)) == 0
}

// testChanges runs the tests that bear on the change.
func (p *pass) testChanges(ctx context.Context) {
	if len(p.changes) == 0 || p.goal.tests && (len(p.feedback) > 0 || slices.Contains(p.goal.testPaths(p.project.Files), ".")) {
		return
	}
	for _, r := range p.runners {
		if changes := lists.Keep(p.changes, func(c change) bool { return r.Owns(c.path) }); len(changes) > 0 {
			p.testRings(ctx, r, changes)
		}
	}
	p.testDependents(ctx)
}

const verifyHint = "name a check with --verify CMD"

// doubtUntested keeps the tests of one language from speaking for code in another.
func (p *pass) doubtUntested() {
	untested := lists.Keep(pathsOf(p.changes), func(file string) bool {
		return index.RoleOf(file) == index.Source && !slices.ContainsFunc(p.runners, func(r runner.Runner) bool { return r.Owns(file) })
	})
	if p.proven && !p.goal.tests && !p.goal.lint && len(untested) > 0 {
		p.doubt("found no tests to run for %s; %s", list(untested), verifyHint)
	}
}

// passedWithinAnother reports whether the tests of a workspace's member have all passed in a run from its root.
func (p *pass) passedWithinAnother(r runner.Runner) bool {
	member, ok := r.(runner.Member)
	return ok && slices.ContainsFunc(p.successes, func(run execution) bool { return allPassed(member.PartOf(run.text())) })
}

// quickRun is the time within which the nearest tests must end for more to be run.
const quickRun = 5 * time.Second

// testRings runs the nearest tests, and then the next nearest if that is cheap.
func (p *pass) testRings(ctx context.Context, r runner.Runner, changes []change) {
	settled := p.goal.lint // the linter speaks for such a change
	for ring := range p.relatedTests(ctx, changes) {
		job, ok := r.Select(runner.Scope{Changed: pathsOf(changes), Related: ring})
		if !ok || slices.ContainsFunc(p.checks, func(check runlog.Check) bool { return check.Command == job.Command }) {
			continue
		}
		if p.witness.sawJob(p.state, r, job) || p.passedWithinAnother(r) {
			p.approve(runlog.Check{Command: job.Command, Label: jobLabel(r, job)})
			settled = true
			continue
		}
		t := p.try(ctx, r, job)
		t.optional, settled = settled, true
		p.judge(ctx, t)
		if t.run.Duration > quickRun || p.checks[len(p.checks)-1].Verdict == runlog.Failed || !t.run.finished() || t.unexplained() {
			return
		}
	}
}
