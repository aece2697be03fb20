package verify

import (
	"context"
	"slices"
	"strings"

	"twa/internal/base/lists"
	"twa/internal/runlog"
	"twa/internal/verify/testlog"
)

// Briefing is what the gate knows before the first model call.
type Briefing struct {
	// TestCommand runs the project's tests. It is empty if none is known to start.
	TestCommand string
	// WantsTest says that the gate will look for a witness, and would run a new test.
	WantsTest bool
	// Failures is the distilled output of the checks that the task must mend.
	Failures string
	// Passed names those that ran to their end, and found nothing to mend.
	Passed []string
}

// Prepare runs the user's commands, or else the check that the task is about,
// if there is one. Call it before anything has changed. The only error is that of ctx.
func (g *Gate) Prepare(ctx context.Context) (Briefing, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.newCheck(ctx)
	defer c.close()
	c.state = startState
	c.forgetOutdatedRuns()

	var failures []string
	if len(g.opts.Commands) > 0 {
		c.runCommands(ctx)
		failures = c.feedback
	} else if !g.opts.NoDetect && c.files != nil {
		failures = append(c.lintFailures(ctx), c.testFailures(ctx)...)
	}
	briefing := Briefing{TestCommand: c.testCommand(ctx), Failures: strings.Join(failures, "\n\n")}
	briefing.WantsTest = briefing.TestCommand != "" && len(g.opts.Commands) == 0 && !g.opts.NoDetect && !c.goal.tests && !c.goal.lint
	for _, entry := range c.checks {
		if entry.Verdict == runlog.Passed {
			briefing.Passed = append(briefing.Passed, entry.Command)
		}
	}
	return briefing, ctx.Err()
}

// lintFailures returns the findings that the task asks to have mended.
func (c *check) lintFailures(ctx context.Context) (texts []string) {
	if !c.goal.lint {
		return nil
	}
	for _, linter := range c.linters() {
		found, run, applies := c.findings(ctx, oldCodeOldTests, linter, c.goal.paths)
		if found = lists.Keep(found, c.goal.covers); len(found) > 0 {
			texts = append(texts, describeFindings(linter, found))
		} else if applies && !linter.Missing && run.succeeded() {
			c.record(run.entry(linter.Name), runlog.Passed)
		}
	}
	return texts
}

// testFailures runs the tests that the task is about.
func (c *check) testFailures(ctx context.Context) (texts []string) {
	if !c.goal.tests {
		return nil
	}
	for _, s := range c.suites() {
		if units, wanted := c.nearest(s); wanted {
			run := c.runBaseline(ctx, request{suite: s, units: units, timeout: longRun})
			if run.TimedOut || slices.ContainsFunc(c.goal.among(table{c: run}.tests()), run.fails) {
				texts = append(texts, describeTests(run))
			} else if len(run.With(testlog.Passed)) > 0 {
				c.record(run.entry(run.label()), runlog.Passed)
			}
		}
	}
	return texts
}
