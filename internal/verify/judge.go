package verify

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/runlog"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// judge gives the verdict on a trial in which only new failures block.
func (p *pass) judge(ctx context.Context, t trial) {
	fresh, doubt := p.sortFailures(ctx, &t)
	if t.unexplained() || t.endedWorse && len(fresh) == 0 {
		p.judgeCrash(ctx, t)
		return
	}
	if len(fresh) > 0 {
		if doubt = p.confirm(ctx, t, fresh); doubt == "" {
			return
		}
	}
	passed := len(t.log.With(testlog.Passed)) > 0 || t.job.Opaque && t.run.succeeded() && len(t.log.Tests) == 0
	idle := p.idleNamesakes(t)
	switch {
	case t.run.TimedOut && p.runJobOnOld(ctx, t, p.opts.Budget/2).finished():
		p.block(t.check, []string{t.run.trouble()}, describe(t.run, t.runner.Usage())+"\n"+hangText)
	case doubt != "":
		p.abstain(t.check, doubt)
	case !t.run.finished():
		p.abstain(t.check, "the tests did not finish: "+t.run.trouble())
	case t.log.Aborted:
		p.abstain(t.check, "a test panics with or without the change, so those after it did not run")
	case t.job.StopsEarly && len(t.check.OldFailures) > 0:
		p.abstain(t.check, "the test script stops at a failure that was there before, so later tests may not have run; "+verifyHint)
	case !passed && t.optional:
		p.record(t.check, runlog.NotVerified)
	case !passed && len(t.check.OldFailures) > 0:
		p.abstain(t.check, "no test passed: all failed before the change too")
	case !passed:
		p.abstain(t.check, "no test ran")
	case len(idle) > 0:
		p.abstain(t.check, "no test ran in "+list(idle))
	default:
		p.approve(t.check)
	}
}

// idleNamesakes returns the test files that are named after a changed file, if
// none of them ran a test. The change may be what made them skip.
func (p *pass) idleNamesakes(t trial) (idle []string) {
	ran := make(map[string]bool)
	for _, test := range t.log.Tests {
		ran[test.Suite] = ran[test.Suite] || test.Status != testlog.Skipped
	}
	if t.optional || p.goal.tests || !slices.ContainsFunc(p.project.Files, func(file string) bool { return ran[file] }) {
		return nil // only some runners say which file a test is in
	}
	for _, c := range p.changes {
		namesakes := lists.Keep(p.project.Files, func(file string) bool {
			return index.IsTestFile(file) && index.TestSubject(file) == index.TestSubject(c.path) && path.Ext(file) == path.Ext(c.path) &&
				t.runner.Owns(file) && (len(t.job.Targets) == 0 || slices.Contains(t.job.Targets, file))
		})
		if index.RoleOf(c.path) == index.Source && !slices.ContainsFunc(namesakes, func(file string) bool { return ran[file] }) {
			idle = append(idle, namesakes...)
		}
	}
	return idle
}

// runJobOnOld runs all of a trial's tests on the old code.
func (p *pass) runJobOnOld(ctx context.Context, t trial, timeout time.Duration) execution {
	return p.runOldWithin(ctx, timeout, func(string) string {
		// The job may name a test file that the old tree lacks.
		existed := lists.Keep(t.job.Targets, func(target string) bool { return !p.added(target) })
		if len(existed) == 0 || len(existed) == len(t.job.Targets) {
			return t.job.Command
		}
		job, _ := t.runner.Select(runner.Scope{Named: existed})
		return cmp.Or(job.Command, t.job.Command)
	})
}

// judgeCrash blocks if the runner worked on the old code.
func (p *pass) judgeCrash(ctx context.Context, t trial) {
	before := p.runJobOnOld(ctx, t, p.opts.Budget)
	log := parse(before, t.runner.Parse)
	if before.succeeded() || len(log.With(testlog.Passed)) > len(t.log.With(testlog.Passed)) {
		p.block(t.check, []string{t.run.trouble()}, describe(t.run, t.runner.Usage()))
	} else {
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
	if len(before.Tests) == 0 && !run.succeeded() && !run.foundNoTests() || run.TimedOut {
		return nil, fmt.Sprintf("cannot tell whether %s failed before: on the old code, %s", list(asStrings(failed)), run.trouble())
	}
	t.endedWorse = t.run.finished() && t.run.ExitCode > run.ExitCode
	changed := sync.OnceValue(p.changedNames) // it parses the changed files
	for _, id := range failed {
		switch {
		case before.Status(id) == testlog.Failed:
			t.check.OldFailures = append(t.check.OldFailures, id.String())
			if id.Name == "" && p.concerns(id.Suite) {
				doubt = id.Suite + " does not load, with or without the change"
			} else if namedAfter(id, changed()) {
				doubt = id.String() + " is named after the changed code, and still fails"
			}
		case before.Status(testlog.ID{Suite: id.Suite}) == testlog.Failed:
			doubt = id.String() + " fails, and could not run before the change"
		default:
			fresh = append(fresh, id)
			p.offerExcuse(id, before.Status(id))
		}
	}
	if len(t.check.OldFailures) > 0 && countMissing(run) > countMissing(t.run) {
		doubt = "cannot tell whether " + list(t.check.OldFailures) + " failed before: on the old code, something that the tests need is missing"
	}
	return fresh, doubt
}

// missing matches the complaints of a test that needs what the old tree lacks,
// such as a git repository or a folder beside the project. It would fail there
// whatever the code, and so pass off a regression as an old failure.
var missing = lazy.Regexp(`(?i)not a git repository|'git'.* exit status 128|no such file or directory|ENOENT|No module named|Cannot find module`)

func countMissing(run execution) int { return len(missing().FindAllStringIndex(run.text(), -1)) }

// concerns reports whether a suite is named after a changed file or its folder.
func (p *pass) concerns(suite string) bool {
	return slices.ContainsFunc(p.changes, func(c change) bool {
		stem := strings.TrimSuffix(path.Base(c.path), path.Ext(c.path))
		return strings.Contains(path.Base(suite), stem) || path.Base(suite) == path.Base(path.Dir(c.path))
	})
}

// sampleSize is how many new failures are shown in full. Many usually have one cause.
const sampleSize = 3

// confirm runs new failures by themselves, as they ran on the old code. That
// weeds out flaky ones, and makes for short output. It blocks on those that
// remain, or returns why none does.
func (p *pass) confirm(ctx context.Context, t trial, fresh []testlog.ID) (doubt string) {
	excused, fresh := lists.Split(fresh, p.excused)
	if len(excused) > 0 {
		doubt = "the model declared failing tests outdated: " + list(asStrings(excused))
		p.note("%s", doubt)
	}
	for size := sampleSize; len(fresh) > 0; size = len(fresh) {
		again := t
		if command := t.runner.Retry(t.job, fresh[:min(size, len(fresh))], p.project.Root); command != "" {
			again = p.try(ctx, t.runner, runner.Job{Command: command})
		}
		flaky, steady := lists.Split(fresh, func(id testlog.ID) bool { return again.log.Status(id) == testlog.Passed })
		confirmed := slices.ContainsFunc(steady, func(id testlog.ID) bool { return again.log.Status(id) == testlog.Failed })
		if len(flaky) > 0 {
			doubt = "failed once and passed when run again: " + list(asStrings(flaky))
		} else if !confirmed {
			again, confirmed = t, true // the second run said nothing, so the first stands
		}
		if confirmed {
			p.block(t.check, asStrings(steady), p.describeRegressions(again, steady, t.check.OldFailures))
			return ""
		}
		fresh = steady
	}
	return doubt
}
