package verify

import (
	"context"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/runlog"
	"twa/internal/verify/runner"
)

// lint checks the changed files, and whatever a task about lint names.
func (p *pass) lint(ctx context.Context) {
	paths := pathsOf(p.changes)
	if p.goal.lint {
		paths = slices.Concat(p.goal.paths, lists.Keep(paths, func(file string) bool { return !subpath.WithinAny(file, p.goal.paths) }))
	}
	settled := false
	for _, linter := range p.project.Linters(p.goal.lint) {
		if command := linter.Command(paths, p.project.Root); command != "" {
			ran := p.runLinter(ctx, linter, command, paths)
			settled = settled || ran && !linter.SyntaxOnly
		}
	}
	switch {
	case p.goal.lint && settled:
		p.proven = true // for any other task, only tests can speak
		if files := pathsOf(lists.Keep(p.changes, change.silencesLint)); len(files) > 0 {
			p.doubt("findings may have been silenced, not mended, in %s", list(files))
		}
	case p.goal.lint:
		p.doubt("the task is about lint, but neither ruff nor go vet could check it")
	}
}

var (
	suppression  = lazy.Regexp(`(?i)\bnoqa\b|ruff: *(?:ignore|disable)|//go:build ignore`)
	ruffSettings = lazy.Regexp(`(?m)^\[tool\.ruff.*(?:\n(?:[^\[\n].*)?)*`)
)

// silencesLint reports whether a change adds a suppression, or alters ruff's settings.
func (c change) silencesLint() bool {
	settings := func(text string) string {
		return strings.TrimSpace(strings.Join(ruffSettings().FindAllString(text, -1), ""))
	}
	return strings.HasSuffix(c.path, "ruff.toml") || settings(c.after) != settings(c.before) ||
		len(suppression().FindAllString(c.after, -1)) > len(suppression().FindAllString(c.before, -1))
}

// runLinter reports whether the linter did its work.
func (p *pass) runLinter(ctx context.Context, linter runner.Linter, command string, paths []string) bool {
	p.announce(linter.Name)
	run := p.run(ctx, command, p.opts.Budget)
	all := parse(run, linter.Parse)
	check := run.check()
	check.Label = linter.Name
	if linter.SyntaxOnly {
		check.Command = linter.Name
	}
	if len(all) == 0 && !run.succeeded() {
		p.record(check, runlog.NotVerified)
		p.note("%s could not run: %s", linter.Name, run.trouble())
		return false
	}
	blocking, others := lists.Split(lists.Keep(all, func(f runner.Finding) bool { return subpath.WithinAny(f.File, paths) }), p.goal.covers)
	fresh, old := p.sortFindings(ctx, linter, others)
	check.OldFailures = asStrings(old)
	if blocking = append(blocking, fresh...); len(blocking) > 0 {
		p.block(check, asStrings(blocking), describeFindings(linter, blocking))
	} else {
		p.record(check, runlog.Passed)
	}
	return true
}

// sortFindings tells new findings from those that the same files had before.
func (p *pass) sortFindings(ctx context.Context, linter runner.Linter, findings []runner.Finding) (fresh, old []runner.Finding) {
	if len(findings) == 0 {
		return nil, nil
	}
	var files []string
	for _, finding := range findings {
		files = append(files, p.formerPath(finding.File))
	}
	slices.Sort(files)
	run := p.runOld(ctx, func(root string) string { return linter.Command(slices.Compact(files), root) })
	before := parse(run, linter.Parse)
	if len(before) == 0 && !run.succeeded() {
		p.doubt("cannot tell whether the findings of %s are new: on the old code, %s", linter.Name, run.trouble())
		return nil, nil
	}
	counts := make(map[string]int)
	for _, finding := range before {
		counts[finding.Key()]++
	}
	// A file that did not parse showed none of its other faults.
	unparsed := lists.Keep(before, func(f runner.Finding) bool { return isSyntaxError(f.Message) })
	return lists.Split(findings, func(finding runner.Finding) bool {
		finding.File = p.formerPath(finding.File)
		if !isSyntaxError(finding.Message) && slices.ContainsFunc(unparsed, func(f runner.Finding) bool { return f.File == finding.File }) {
			return false
		}
		counts[finding.Key()]--
		return counts[finding.Key()] < 0
	})
}

func isSyntaxError(text string) bool {
	return strings.Contains(text, "SyntaxError") || strings.Contains(text, "invalid-syntax")
}

// hasSyntaxError reports whether a check has failed on one.
func (p *pass) hasSyntaxError() bool {
	return slices.ContainsFunc(p.checks, func(check runlog.Check) bool { return slices.ContainsFunc(check.Failures, isSyntaxError) })
}
