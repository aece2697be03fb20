// Package verify is the gate that a change passes before a run counts as done.
//
// It runs the user's commands, or else gathers evidence in copies of the
// workspace: linters (lint.go), tests on the old and the new code (suite.go,
// table.go), and replays of the model's own checks (replay.go). Package proof
// turns that evidence into the verdict.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"time"

	"twa/internal/code/index"
	"twa/internal/host/shell"
	"twa/internal/runlog"
)

// The defaults of Options.
const (
	DefaultBudget      = time.Minute
	DefaultMaxFailures = 4
)

// Options describe a Gate. Shell, Changes and Index are required.
type Options struct {
	Shell *shell.Shell
	// Changes returns the change to judge.
	Changes func(context.Context) (Changes, error)
	Index   *index.Index
	Task    string
	// MendAll makes every test and every finding of the project's linters the goal, whatever Task says.
	MendAll bool
	// Cache is a folder for build products, and for how long suites take. It may be empty.
	Cache string
	// Commands must pass outright. They take the place of the detected checks.
	Commands []string
	// Checks are the user's candidates for a witness. Each must pass on the new code.
	Checks []string
	// NoDetect switches the detected checks off. Commands still run.
	NoDetect bool
	// Budget is the time after which no further tests are started.
	Budget time.Duration
	// MaxFailures is the number of failed checks at which Result.Final is set.
	MaxFailures int
	// Waiting, if set, is told what is about to run, in words for the user.
	Waiting func(text string)
}

// Gate verifies the work on one task. It is safe for concurrent use.
type Gate struct {
	opts Options

	mu       sync.Mutex
	observed []observation       // the model's commands, oldest first
	baseline map[string]*testRun // runs of the old tests on the old code, which no edit outdates
	settled  map[string]Result   // by state of the files, the checks that need no repeating
	passing  map[[2]string]bool  // by state of the files, the user's commands that have passed
	seen     *index.Snapshot     // the files as those runs found them
	refactor bool
	failures int
	latest   string // the feedback on the last of them
}

// New returns a Gate. It runs and reads nothing.
func New(opts Options) *Gate {
	opts.Budget = cmp.Or(opts.Budget, DefaultBudget)
	opts.MaxFailures = cmp.Or(opts.MaxFailures, DefaultMaxFailures)
	return &Gate{opts: opts, baseline: map[string]*testRun{}, settled: map[string]Result{}, passing: map[[2]string]bool{}}
}

// Result is the outcome of a Check.
type Result struct {
	Verification runlog.Verification
	// Feedback tells the model what failed. It is empty unless the verdict is Failed.
	Feedback string
	// Final says that the check has failed too often for the run to go on.
	Final bool
}

// Declare says whether the change is meant to keep behaviour, and so can have no witness.
func (g *Gate) Declare(refactor bool) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.refactor = refactor
}

// Check verifies the workspace as it is now. Whatever keeps a check from
// running is a reason for "not verified"; the only error is that of ctx.
func (g *Gate) Check(ctx context.Context) (Result, error) {
	if g.opts.NoDetect && len(g.opts.Commands) == 0 {
		return Result{Verification: runlog.Verification{Verdict: runlog.NotVerified, Notes: []string{"verification is switched off"}}}, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.newCheck(ctx)
	defer c.close()
	c.evidence.Refactor = g.refactor
	changed := c.readChanges(ctx)
	c.forgetOutdatedRuns()
	key := fmt.Sprint(c.state, g.refactor)
	if result, ok := g.settled[key]; ok {
		return result, nil
	}
	if len(g.opts.Commands) > 0 {
		c.runCommands(ctx)
		c.noteEditedTests()
	} else if changed || c.goal.tests || c.goal.lint {
		c.gather(ctx)
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}

	result := c.result()
	if result.Verification.Verdict == runlog.Failed { // the cause may lie outside the files, so this is never reused
		g.failures++
		g.latest, result.Final = result.Feedback, g.failures >= g.opts.MaxFailures
	} else if c.state != "" {
		g.settled[key] = result
	}
	return result, nil
}

// Allow starts the count of failed checks again, with a new MaxFailures.
func (g *Gate) Allow(failures int) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.failures, g.opts.MaxFailures = 0, failures
}

// LatestFailure returns the Feedback of the last check that failed, if one has.
func (g *Gate) LatestFailure() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.latest
}
