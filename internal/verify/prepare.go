package verify

import (
	"context"
	"strings"
)

// Briefing is what the gate knows before the first model call.
type Briefing struct {
	// TestCommand runs the project's tests. It is empty if none is known to start.
	TestCommand string
	// Failures is the distilled output of the checks that the task must mend.
	Failures string
}

// Prepare runs the user's commands, or else the check that the task is about,
// if there is one. Call it before anything has changed. The only error is that of ctx.
func (g *Gate) Prepare(ctx context.Context) (Briefing, error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.survey(ctx)
	defer p.end()
	p.state = startState

	var failures []string
	if len(g.opts.Commands) > 0 {
		p.runCommands(ctx)
		failures = p.feedback
	} else if !g.opts.NoDetect {
		failures = append(p.lintFailures(ctx), p.testFailures(ctx)...)
	}
	return Briefing{TestCommand: p.testCommand(ctx), Failures: strings.Join(failures, "\n\n")}, ctx.Err()
}

// lintFailures returns the findings that the task asks to have mended.
func (p *pass) lintFailures(ctx context.Context) []string {
	if !p.goal.lint {
		return nil
	}
	var texts []string
	for _, linter := range p.project.Linters(true) {
		command := linter.Command(p.goal.paths, p.project.Root)
		if command == "" {
			continue
		}
		if findings := p.goal.findings(parse(p.run(ctx, command, p.opts.Budget), linter.Parse)); len(findings) > 0 {
			texts = append(texts, describeFindings(linter, findings))
		}
	}
	return texts
}

// testFailures runs the tests that the task is about, and remembers which fail.
func (p *pass) testFailures(ctx context.Context) []string {
	if !p.goal.tests {
		return nil
	}
	var texts []string
	for r, job := range p.goalJobs() {
		p.announce(jobLabel(r, job))
		run := p.run(ctx, job.Command, p.opts.Budget)
		failed := p.goal.failures(parse(run, r.Parse))
		if run.finished() {
			p.wanted[job.Command] = failed
		}
		if run.started() && (len(failed) > 0 || !run.succeeded()) {
			texts = append(texts, describe(run, r.Usage()))
		}
	}
	return texts
}
