package verify

import (
	"context"
	"fmt"
	"os"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/code/index"
	"twa/internal/runlog"
	"twa/internal/text/script"
	"twa/internal/verify/runner"
)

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

	successes []execution // the runs of tests that ended well
	checks    []runlog.Check
	feedback  []string
	notes     []string
	proven    bool // something passed that speaks for the change
	doubted   bool // something that should have been checked was not
}

func (g *Gate) begin(ctx context.Context) *pass {
	p := g.survey(ctx)
	var unread []string
	var err error
	p.changes, unread, p.state, err = g.readChanges(ctx)
	if len(p.changes) > 0 { // large data beside a change is most often what its tests wrote
		unread = lists.Keep(unread, func(file string) bool { return index.RoleOf(file) == index.Source })
	}
	switch {
	case err != nil:
		p.doubt("cannot tell what changed: %v", err)
	case len(unread) > 0 && len(g.opts.Commands) == 0:
		p.doubt("cannot choose tests for %s: unreadable, or beyond a snapshot's limits; %s", list(unread), verifyHint)
	case len(p.changes)+len(unread) == 0:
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
		run := p.run(ctx, script.Strict(command), commandTimeout)
		run.command = command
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
	p.doubtUnbuilt(ctx)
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
