package verify

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/runlog"
	"twa/internal/verify/proof"
	"twa/internal/verify/runner"
)

// lint runs the project's compilers, type checkers and linters on the changed
// files, and on whatever a task about lint names.
func (c *check) lint(ctx context.Context) {
	paths := pathsOf(c.changes)
	if c.goal.lint {
		paths = slices.Concat(c.goal.paths, lists.Keep(paths, func(file string) bool { return !subpath.WithinAny(file, c.goal.paths) }))
	}
	for _, linter := range c.linters() {
		if !c.failed() {
			c.runLinter(ctx, linter, paths)
		}
	}
	if files := pathsOf(lists.Keep(c.changes, silencesLint)); c.goal.lint && len(files) > 0 {
		c.doubt("findings may have been silenced, not mended, in %s", list(files))
	}
}

// linters holds a project to a linter's default rules only if the task asks for that in words.
func (c *check) linters() []runner.Linter { return c.project.Linters(c.goal.lint && !c.opts.MendAll) }

// findings runs a linter in one cell. It has worked if it succeeded or found something.
func (c *check) findings(ctx context.Context, at cell, linter runner.Linter, paths []string) (found []runner.Finding, run execution, applies bool) {
	job, tree, err := c.prepare(ctx, at, nil)
	if err != nil {
		return nil, execution{err: err}, true
	}
	command := linter.Command(job, paths)
	if command == "" || linter.Missing {
		return nil, execution{}, command != ""
	}
	c.announce(linter.Name + " on the " + at.side() + " code")
	run = c.runInCopy(ctx, tree, linter.Name, command, 3*c.opts.Budget)
	return linter.Read(run.text()), run, true
}

func (c *check) runLinter(ctx context.Context, linter runner.Linter, paths []string) {
	found, run, applies := c.findings(ctx, newCodeNewTests, linter, paths)
	if !applies {
		return
	} else if linter.Missing {
		c.note("%s is configured, but not installed", linter.Name)
		return
	}
	entry := run.entry(linter.Name)
	if len(found) == 0 && run.succeeded() && (!c.goal.lint || linter.Weak) {
		c.record(entry, runlog.Passed)
		return
	}
	former := slices.Clone(paths)
	for i, file := range paths {
		former[i] = c.formerPath(file)
	}
	before, oldRun, ranBefore := c.findings(ctx, oldCodeOldTests, linter, former)
	workedBefore := len(before) > 0 || oldRun.succeeded()
	switch {
	case len(found) > 0 || run.succeeded():
	case workedBefore && ranBefore && run.finished():
		c.block(entry, []string{run.trouble()}, describe(run, linter.Name))
		return
	case run.finished():
		c.record(entry, runlog.NotVerified)
		c.note("%s cannot run: %s", linter.Name, run.trouble())
		return
	default:
		c.record(entry, runlog.NotVerified)
		c.doubt("%s %s", linter.Name, run.trouble())
		return
	}
	blocking, others := lists.Split(found, c.goal.covers)
	fresh, old := c.sortFindings(others, before)
	if !workedBefore && len(fresh) > 0 {
		c.doubt("cannot tell whether the findings of %s are new: on the old code, %s", linter.Name, oldRun.trouble())
		fresh = nil
	}
	entry.OldFailures = asStrings(old)
	if blocking = append(blocking, fresh...); len(blocking) > 0 {
		c.block(entry, asStrings(blocking), describeFindings(linter, blocking))
		return
	}
	c.record(entry, runlog.Passed)
	if mended := len(lists.Keep(before, c.goal.covers)); mended > 0 && !linter.Weak {
		c.evidence.Witnesses = append(c.evidence.Witnesses, proof.Testimony{Name: fmt.Sprintf("`%s`", linter.Name), IsLinter: true})
	}
}

// sortFindings tells new findings from those that were there before.
func (c *check) sortFindings(findings, before []runner.Finding) (fresh, old []runner.Finding) {
	counts := make(map[string]int)
	for _, finding := range before {
		counts[finding.Key()]++
	}
	// Of several that are alike, the old one is that which has kept its line.
	kept, moved := lists.Split(findings, func(finding runner.Finding) bool { return slices.Contains(before, finding) })
	findings = append(kept, moved...)
	// A file that did not parse showed none of its other faults.
	unparsed := lists.Keep(before, func(f runner.Finding) bool { return isSyntaxError(f.Message) })
	return lists.Split(findings, func(finding runner.Finding) bool {
		finding.File = c.formerPath(finding.File)
		if isSyntaxError(finding.Message) && isFixture(finding.File) ||
			!isSyntaxError(finding.Message) && slices.ContainsFunc(unparsed, func(f runner.Finding) bool { return f.File == finding.File }) {
			return false
		}
		counts[finding.Key()]--
		return counts[finding.Key()] < 0
	})
}

// isFixture reports whether a file is data for tests, which may be broken on purpose.
func isFixture(file string) bool { return isTestSide(file) && !index.IsTestFile(file) }

func isSyntaxError(text string) bool {
	return strings.Contains(text, "SyntaxError") || strings.Contains(text, "invalid-syntax")
}

var (
	suppression = lazy.Regexp(`(?i)\bnoqa\b|ruff: *(?:ignore|disable)|//go:build ignore|(?:type|pyright): *ignore|eslint-disable|` +
		`@ts-(?:ignore|nocheck|expect)`)
	lintSettings = lazy.Regexp(`(?m)^\[(?:tool\.)?(?:ruff|mypy|pyright).*(?:\n(?:[^\[\n].*)?)*`)
)

// silencesLint reports whether a change adds a suppression, or alters a linter's settings.
func silencesLint(change disk.Change) bool {
	before, after := change.Before.Data, change.After.Data
	settings := func(text string) string {
		return strings.TrimSpace(strings.Join(lintSettings().FindAllString(text, -1), ""))
	}
	return lists.AnyIn(path.Base(change.Path), []string{"ruff.toml", "eslint", "pyrightconfig", "tsconfig"}) ||
		settings(after) != settings(before) || len(suppression().FindAllString(after, -1)) > len(suppression().FindAllString(before, -1))
}
