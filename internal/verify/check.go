package verify

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/runlog"
	"twa/internal/verify/coverage"
	"twa/internal/verify/proof"
	"twa/internal/verify/runner"
)

const verifyHint = "name a check with --verify CMD"

// check is the state of one pass through the gate.
type check struct {
	*Gate
	files   *index.Snapshot // nil, with no project files, if the workspace could not be listed
	project runner.Project
	goal    goal

	changes []disk.Change
	code    []codeChange // those of changes that alter source code, not just its comments
	state   string       // is the same for the same changes, and empty if they are unknown
	copies  copies
	splits  map[string]runner.Split // the changed files that hold both code and tests

	deadline time.Time      // when the budget for tests is spent
	covered  coverage.Files // by tests and checks that passed
	mixed    []*testRun     // runs whose coverage may be that of tests that failed

	evidence     proof.Evidence
	gathered     bool // the evidence is that of tests
	checks       []runlog.Check
	expectations []runlog.Expectation
	feedback     []string
	notes        []string
}

func (g *Gate) newCheck(ctx context.Context) *check {
	c := &check{Gate: g, project: runner.Project{Root: g.opts.Shell.Dir(), Getenv: os.Getenv}}
	files, err := g.opts.Index.Snapshot(ctx)
	if err != nil {
		c.doubt("cannot list the project's files: %v", err)
	} else {
		c.files = files
		for _, file := range files.Files {
			c.project.Files = append(c.project.Files, file.Path)
		}
	}
	if c.goal = readGoal(g.opts.Task, c.project); g.opts.MendAll {
		c.goal = goal{tests: true, lint: true, paths: []string{"."}}
	}
	return c
}

// gather goes from the cheapest evidence to the dearest, and stops at a failure.
// A linter says in a line what tests say in pages.
func (c *check) gather(ctx context.Context) {
	if c.files == nil {
		return
	}
	c.checkSyntax()
	if !c.failed() {
		c.lint(ctx)
	}
	if c.failed() {
		return
	}
	c.gathered, c.deadline = true, time.Now().Add(c.opts.Budget)
	suites := c.suites()
	for _, s := range suites {
		c.testNearest(ctx, s)
	}
	c.replayChecks(ctx)
	for _, s := range suites {
		c.testRest(ctx, s)
	}
	c.measurePassingTests(ctx)
	c.evidence.Reach = c.reach()
	c.doubtUntested(suites)
	c.doubtDanglingUses(ctx)
}

// wantsProof reports whether more evidence could still earn a pass.
func (c *check) wantsProof() bool { return !c.failed() && len(c.evidence.Witnesses) == 0 }

func (c *check) failed() bool { return len(c.evidence.Failures) > 0 }

// block records a check that failed, and what the model is told of it.
func (c *check) block(entry runlog.Check, failures []string, feedback string) {
	entry.Failures = failures
	c.record(entry, runlog.Failed)
	c.evidence.Failures = append(c.evidence.Failures, failures...)
	c.feedback = append(c.feedback, feedback)
}

func (c *check) record(entry runlog.Check, verdict runlog.Verdict) {
	entry.Verdict = verdict
	c.checks = append(c.checks, entry)
}

// doubt keeps the change from passing, and note does not.
func (c *check) doubt(format string, args ...any) { addOnce(&c.evidence.Doubts, format, args...) }

func (c *check) note(format string, args ...any) { addOnce(&c.notes, format, args...) }

func addOnce(texts *[]string, format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(*texts, text) {
		*texts = append(*texts, text)
	}
}

func (c *check) result() Result {
	verdict, missing := c.evidence.Verdict()
	v := runlog.Verification{Verdict: verdict, Checks: c.checks, Notes: slices.Concat(missing, c.notes), Expectations: c.expectations}
	switch {
	case verdict == runlog.Failed:
	case c.gathered:
		v.Evidence = c.evidence.Summary()
	default: // what kept the gate from running is all that there is to say
		v.Notes = slices.Concat(c.evidence.Doubts, c.notes)
	}
	return Result{Verification: v, Feedback: strings.Join(c.feedback, "\n\n")}
}
