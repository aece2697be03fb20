// Package verify is the gate that a change passes before a run counts as done.
// It runs the user's commands, or else the project's own linter and tests, and
// tells the failures that the change caused from those that were there before.
package verify

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"twa/internal/code/index"
	"twa/internal/host/shell"
	"twa/internal/host/snapshot"
	"twa/internal/runlog"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
)

// The defaults of Options.
const (
	DefaultBudget      = 3 * time.Minute
	DefaultMaxFailures = 4
)

// commandTimeout bounds each of the user's own commands, which may be a whole build.
const commandTimeout = 30 * time.Minute

// Options describe a Gate. Shell, Start and Index are required.
type Options struct {
	Shell *shell.Shell
	// Start is the workspace as it was before the task.
	Start *snapshot.Snapshot
	Index *index.Index
	Task  string
	// Cache is a folder in which to remember that the tests can start, if any.
	Cache string
	// Commands must pass outright. They take the place of the detected checks.
	Commands []string
	// NoDetect switches the detected checks off. Commands still run.
	NoDetect bool
	// Budget bounds each detected check.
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
	runners  []runner.Runner             // as last detected
	runs     map[runKey]execution        // what need not run again
	witness  witness                     // what the model itself has seen pass
	wanted   map[string][]testlog.ID     // by command, the task's failing tests at the start
	excuses  map[testlog.ID]excuseStatus // failures that the model may call outdated
	failures int
	latest   string // the feedback on the last of them
}

// New returns a Gate. It runs and reads nothing.
func New(opts Options) *Gate {
	opts.Budget = cmp.Or(opts.Budget, DefaultBudget)
	opts.MaxFailures = cmp.Or(opts.MaxFailures, DefaultMaxFailures)
	return &Gate{
		opts:    opts,
		runs:    make(map[runKey]execution),
		wanted:  make(map[string][]testlog.ID),
		excuses: make(map[testlog.ID]excuseStatus),
	}
}

// Result is the outcome of a Check.
type Result struct {
	Verification runlog.Verification
	// Feedback tells the model what failed. It is empty unless the verdict is Failed.
	Feedback string
	// Final says that the check has failed too often for the run to go on.
	Final bool
}

// Check verifies the workspace as it is now. The explanation is the model's,
// and may declare a failing test outdated. Whatever keeps a check from running
// is a reason for "not verified"; the only error is that of ctx.
func (g *Gate) Check(ctx context.Context, explanation string) (Result, error) {
	if g.opts.NoDetect && len(g.opts.Commands) == 0 {
		return Result{Verification: runlog.Verification{Verdict: runlog.NotVerified, Notes: []string{"verification is switched off"}}}, nil
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.begin(ctx)
	defer p.end()
	p.reuseFailures = g.acceptExcuses(explanation)
	if len(g.opts.Commands) > 0 {
		p.runCommands(ctx)
	} else {
		p.runDetected(ctx)
	}
	if err := ctx.Err(); err != nil {
		return Result{}, err
	}
	p.reportTestEdits()

	result := Result{Verification: p.verification()}
	if result.Verification.Verdict == runlog.Failed {
		g.failures++
		result.Feedback = strings.Join(p.feedback, "\n\n")
		g.latest = result.Feedback
		result.Final = g.failures >= g.opts.MaxFailures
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
