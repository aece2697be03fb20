package verify

import (
	"context"
	"slices"
	"time"

	"twa/internal/verify/runner"
)

// testDependents runs the tests of the modules that are unchanged, but built on one that has changed.
func (p *pass) testDependents(ctx context.Context) {
	changed, start := pathsOf(p.changes), time.Now()
	for _, r := range p.runners {
		dependent, ok := r.(runner.Dependent)
		if !ok || len(p.feedback) > 0 || slices.ContainsFunc(changed, r.Owns) || !dependent.Uses(changed) {
			continue
		}
		if time.Since(start) > p.opts.Budget {
			p.doubt("ran out of time to test all that depends on the change; %s", verifyHint)
			return
		}
		if job, ok := r.Select(runner.Scope{Changed: changed}); ok {
			t := p.try(ctx, r, job)
			t.optional = true // it is enough that it builds
			p.judge(ctx, t)
		}
	}
}

// doubtUnbuilt keeps tests from speaking for a file that was not compiled with them.
func (p *pass) doubtUnbuilt(ctx context.Context) {
	changed := pathsOf(p.changes)
	for _, r := range p.runners {
		builder, ok := r.(runner.Builder)
		if !ok || len(p.feedback) > 0 {
			continue
		}
		command := builder.ListBuilt(changed)
		if command == "" {
			continue
		}
		if run := p.run(ctx, command, p.opts.Budget); !run.succeeded() {
			p.doubt("cannot tell whether the changed files were compiled: %s", run.trouble())
		} else if files := builder.LeftOut(changed, run.text()); len(files) > 0 {
			p.doubt("build constraints kept %s from being compiled; %s", list(files), verifyHint)
		}
	}
}
