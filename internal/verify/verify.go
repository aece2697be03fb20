// Package verify is the gate that a change passes before a run counts as done.
// It runs the user's commands, or else the project's own linter and tests, and
// tells the failures that the change caused from those that were there before.
package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"twa/internal/code/index"
	"twa/internal/runlog"
	"twa/internal/shell"
	"twa/internal/verify/runner"
	"twa/internal/verify/testlog"
	"twa/internal/workspace/snapshot"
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

// pass is the state of one Prepare or Check.
type pass struct {
	*Gate
	files   *index.Snapshot // nil, with no runners, if the workspace could not be listed
	project runner.Project
	goal    goal
	changes []change
	// state identifies the content of the workspace. It is empty if that is unknown.
	state string
	// reuseFailures lets a failed run stand while the files are the same. As a
	// rule it does not, since the cause may lie outside them.
	reuseFailures bool

	old    oldTree
	litter []string

	checks   []runlog.Check
	feedback []string
	notes    []string
	proven   bool // something passed that speaks for the change
	doubted  bool // something that should have been checked was not
}

func (g *Gate) begin(ctx context.Context) *pass {
	p := g.survey(ctx)
	var err error
	if p.changes, p.state, err = g.readChanges(ctx); err != nil {
		p.doubt("cannot tell what changed: %v", err)
	} else if len(p.changes) == 0 {
		p.doubt("nothing changed")
	}
	return p
}

// survey starts a pass by looking at the project's files.
func (g *Gate) survey(ctx context.Context) *pass {
	p := &pass{Gate: g, project: runner.Project{Root: g.opts.Shell.Dir(), Getenv: os.Getenv}}
	files, err := g.opts.Index.Snapshot(ctx)
	if err != nil {
		p.doubt("cannot list the project's files: %v", err)
	} else {
		p.files = files
		for _, file := range files.Files {
			p.project.Files = append(p.project.Files, file.Path)
		}
	}
	p.goal = readGoal(g.opts.Task, p.project)
	p.litter = absentLitter(p.project)
	g.runners = p.project.Runners()
	return p
}

func (p *pass) end() {
	p.old.remove()
	for _, path := range p.litter {
		_ = os.RemoveAll(path) // a cache that stays is no reason to fail
	}
}

// runCommands runs the user's commands up to the first that fails.
func (p *pass) runCommands(ctx context.Context) {
	for _, command := range p.opts.Commands {
		if p.witness.sawCommand(p.state, command) {
			p.approve(runlog.Check{Command: command})
			continue
		}
		p.announce(command)
		run := p.run(ctx, command, commandTimeout)
		switch {
		case run.err != nil:
			p.abstain(run.check(), run.trouble())
		case run.succeeded():
			p.approve(run.check())
		default:
			p.block(run.check(), []string{run.trouble()}, describe(run, command))
			return
		}
	}
}

// runDetected lints first: a syntax error says more in a line than in the failures that follow from it.
func (p *pass) runDetected(ctx context.Context) {
	p.lint(ctx)
	if p.hasSyntaxError() {
		return
	}
	if p.goal.tests {
		p.testGoal(ctx)
	}
	p.testChanges(ctx)
	p.doubtUntested()
	if !p.proven && !p.doubted && len(p.feedback) == 0 {
		p.doubt("found no tests to run for this change; %s", verifyHint)
	}
}

// approve records a check that passed and speaks for the change.
func (p *pass) approve(check runlog.Check) {
	p.record(check, runlog.Passed)
	p.proven = true
}

// abstain records a check that settled nothing.
func (p *pass) abstain(check runlog.Check, reason string) {
	p.record(check, runlog.NotVerified)
	p.doubt("%s", reason)
}

// block records a check that failed, and what the model is told of it.
func (p *pass) block(check runlog.Check, failures []string, feedback string) {
	check.Failures = failures
	p.record(check, runlog.Failed)
	p.feedback = append(p.feedback, feedback)
}

func (p *pass) record(check runlog.Check, verdict runlog.Verdict) {
	check.Verdict = verdict
	p.checks = append(p.checks, check)
}

func (p *pass) doubt(format string, args ...any) {
	p.doubted = true
	p.note(format, args...)
}

func (p *pass) note(format string, args ...any) {
	if note := fmt.Sprintf(format, args...); !slices.Contains(p.notes, note) {
		p.notes = append(p.notes, note)
	}
}

func (p *pass) verification() runlog.Verification {
	verdict := runlog.NotVerified
	switch {
	case len(p.feedback) > 0:
		verdict = runlog.Failed
	case p.proven && !p.doubted:
		verdict = runlog.Passed
	}
	return runlog.Verification{Verdict: verdict, Checks: p.checks, Notes: p.notes}
}
