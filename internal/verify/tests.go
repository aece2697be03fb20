package verify

import (
	"context"
	"fmt"
	"iter"
	"path"
	"slices"
	"strings"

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
}

func (p *pass) try(ctx context.Context, r runner.Runner, job runner.Job) trial {
	run := p.run(ctx, job.Command, p.opts.Budget)
	return trial{runner: r, job: job, run: run, log: parse(run, r.Parse), check: run.check()}
}

// unexplained reports whether the command failed although no test did, as when
// the code does not compile or the runner crashes.
func (t trial) unexplained() bool {
	return t.run.finished() && t.run.ExitCode != 0 && len(t.log.With(testlog.Failed)) == 0
}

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
		failed := p.goal.among(t.log.With(testlog.Failed))
		switch {
		case len(failed) > 0:
			p.block(t.check, asStrings(failed), describe(t.run, r.Usage()))
		case t.unexplained() && t.run.ExitCode != pytestFoundNothing:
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

// pytestFoundNothing is pytest's status when there is no test to run.
const pytestFoundNothing = 5

// recallWanted finds the task's failing tests on the old code, if Prepare has not.
func (p *pass) recallWanted(ctx context.Context, t trial) {
	if len(p.wanted) > 0 || !p.touchesTests() {
		return
	}
	if run := p.runOld(ctx, func(string) string { return t.job.Command }); run.finished() {
		p.wanted[t.job.Command] = p.goal.among(parse(run, t.runner.Parse).With(testlog.Failed))
	}
}

// demandWanted blocks if a test that failed at the start no longer runs.
func (p *pass) demandWanted(seen map[testlog.ID]testlog.Status) {
	for command, tests := range p.wanted {
		missing := keep(tests, func(id testlog.ID) bool {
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

// testChanges runs the tests that bear on the change.
func (p *pass) testChanges(ctx context.Context) {
	if len(p.changes) == 0 || p.goal.tests && (len(p.feedback) > 0 || slices.Contains(p.goal.testPaths(p.project.Files), ".")) {
		return
	}
	for _, r := range p.runners {
		changes := keep(p.changes, func(c change) bool { return r.Owns(c.path) })
		if len(changes) == 0 {
			continue
		}
		job, ok := r.Select(runner.Scope{Changed: pathsOf(changes), Related: p.relatedTests(changes)})
		switch {
		case !ok, slices.ContainsFunc(p.checks, func(check runlog.Check) bool { return check.Command == job.Command }):
		case p.witness.sawJob(p.state, r, job):
			p.approve(runlog.Check{Command: strings.Join(append([]string{r.Usage()}, job.Targets...), " ")})
		default:
			p.judge(ctx, p.try(ctx, r, job))
		}
	}
}

// judge gives the verdict on a trial in which only new failures block.
func (p *pass) judge(ctx context.Context, t trial) {
	if t.unexplained() {
		p.judgeCrash(ctx, t)
		return
	}
	fresh, doubt := p.sortFailures(ctx, &t)
	if len(fresh) > 0 {
		if doubt = p.confirm(ctx, t, fresh); doubt == "" {
			return
		}
	}
	passed := len(t.log.With(testlog.Passed)) > 0 || t.job.Opaque && t.run.succeeded() && len(t.log.Tests) == 0
	switch {
	case doubt != "":
		p.abstain(t.check, doubt)
	case !t.run.finished():
		p.abstain(t.check, "the tests did not finish: "+t.run.trouble())
	case !passed && len(t.check.OldFailures) > 0:
		p.abstain(t.check, "no test passed: all failed before the change too")
	case !passed:
		p.abstain(t.check, "no test ran")
	default:
		p.approve(t.check)
	}
}

// judgeCrash blocks if the runner worked on the old code.
func (p *pass) judgeCrash(ctx context.Context, t trial) {
	before := p.runOld(ctx, func(string) string {
		// The job may name a test file that the old tree lacks.
		existed := keep(t.job.Targets, func(target string) bool { return !p.added(target) })
		if len(existed) == 0 || len(existed) == len(t.job.Targets) {
			return t.job.Command
		}
		job, _ := t.runner.Select(runner.Scope{Named: existed})
		return job.Command
	})
	log := parse(before, t.runner.Parse)
	worked := before.succeeded() || len(log.With(testlog.Passed)) > len(t.log.With(testlog.Passed))
	switch {
	case t.run.ExitCode == pytestFoundNothing:
		p.abstain(t.check, "no test ran")
	case worked && before.command != "":
		p.block(t.check, []string{t.run.trouble()}, describe(t.run, t.runner.Usage()))
	default:
		p.abstain(t.check, "the test command fails with or without the change: "+t.run.trouble())
	}
}

// sortFailures runs a trial's failing tests on the old code. It notes the old
// failures in the check and returns the new ones, and any cause for doubt.
func (p *pass) sortFailures(ctx context.Context, t *trial) (fresh []testlog.ID, doubt string) {
	failed := t.log.With(testlog.Failed)
	if len(failed) == 0 {
		return nil, ""
	}
	run := p.runOld(ctx, func(root string) string { return t.runner.Retry(t.job, failed, root) })
	before := parse(run, t.runner.Parse)
	if len(before.Tests) == 0 && !run.succeeded() && run.ExitCode != pytestFoundNothing || run.TimedOut {
		return nil, fmt.Sprintf("cannot tell whether %s failed before: on the old code, %s", list(asStrings(failed)), run.trouble())
	}
	for _, id := range failed {
		switch {
		case before.Status(id) == testlog.Failed:
			t.check.OldFailures = append(t.check.OldFailures, id.String())
			if id.Name == "" && p.concerns(id.Suite) {
				doubt = id.Suite + " does not load, with or without the change"
			}
		case before.Status(testlog.ID{Suite: id.Suite}) == testlog.Failed:
			doubt = id.String() + " fails, and could not run before the change"
		default:
			fresh = append(fresh, id)
			p.offerExcuse(id, before.Status(id))
		}
	}
	return fresh, doubt
}

// concerns reports whether a suite is named after a changed file or its folder.
func (p *pass) concerns(suite string) bool {
	return slices.ContainsFunc(p.changes, func(c change) bool {
		stem := strings.TrimSuffix(path.Base(c.path), path.Ext(c.path))
		return strings.Contains(path.Base(suite), stem) || path.Base(suite) == path.Base(path.Dir(c.path))
	})
}

// confirm runs new failures by themselves, as they ran on the old code. That
// weeds out flaky ones, and leaves the model no old failure to chase. It blocks
// on those that remain, or returns why none does.
func (p *pass) confirm(ctx context.Context, t trial, fresh []testlog.ID) (doubt string) {
	excused, fresh := split(fresh, p.excused)
	if len(excused) > 0 {
		doubt = "the model declared failing tests outdated: " + list(asStrings(excused))
		p.note("%s", doubt)
	}
	if len(fresh) == 0 {
		return doubt
	}
	shown := t.run
	if command := t.runner.Retry(t.job, fresh, p.project.Root); command != "" {
		again := p.run(ctx, command, p.opts.Budget)
		log := parse(again, t.runner.Parse)
		flaky, steady := split(fresh, func(id testlog.ID) bool { return log.Status(id) == testlog.Passed })
		if len(steady) == 0 {
			return "failed once and passed when run again: " + list(asStrings(flaky))
		}
		if fresh = steady; log.Status(fresh[0]) == testlog.Failed {
			shown = again
		}
	}
	p.block(t.check, asStrings(fresh), p.describeRegressions(shown, fresh))
	return ""
}
