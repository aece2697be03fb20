package verify

import (
	"context"
	"path/filepath"
	"slices"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/code/index"
	"twa/internal/host/disk"
	"twa/internal/verify/runner"
)

// Fixes is what the project's formatters and safe lint fixes would change in the workspace.
type Fixes struct {
	Changes []disk.Change
	By      []string // the names of those that changed anything
}

// Fix runs them in a copy, on the changed files. It leaves out a file that they
// would have changed before too, since most of that would be no part of the change.
// The files within whole are fixed whatever their state.
func (g *Gate) Fix(ctx context.Context, whole ...string) (fixes Fixes) {
	if g.opts.NoDetect {
		return fixes
	}
	g.mu.Lock()
	defer g.mu.Unlock()
	c := g.newCheck(ctx)
	defer c.close()
	changes, err := g.opts.Changes(ctx)
	if err != nil || c.files == nil {
		return fixes // the check that follows says why
	}
	fixers := c.project.Fixers()
	c.changes = slices.Clone(changes.Files)
	changed := pathsOf(c.changes)
	for _, file := range c.project.Files {
		wanted := subpath.WithinAny(file, whole) && slices.ContainsFunc(fixers, func(f runner.Fixer) bool { return f.Owns(file) })
		if wanted && !slices.Contains(changed, file) {
			state, _ := disk.Load(filepath.Join(c.project.Root, file), maxFileSize)
			c.changes = append(c.changes, disk.Change{Path: file, Before: state, After: state})
		}
	}
	found := slices.Clone(c.changes)
	for _, fixer := range fixers {
		if c.fix(ctx, fixer, whole) {
			fixes.By = lists.Distinct(append(fixes.By, fixer.Name))
		}
	}
	for i, change := range c.changes {
		if change.After != found[i].After {
			fixes.Changes = append(fixes.Changes, disk.Change{Path: change.Path, Before: found[i].After, After: change.After})
		}
	}
	return fixes
}

// fix takes what one fixer does into c.changes, and reports whether it did anything.
func (c *check) fix(ctx context.Context, fixer runner.Fixer, whole []string) bool {
	fixed := c.rewritten(ctx, fixer, newCodeNewTests, lists.Keep(c.changes, func(change disk.Change) bool {
		isOthers := index.RoleOf(change.Path) >= index.Vendored || isFixture(change.Path) && filepath.Base(change.Path) != "conftest.py"
		return fixer.Owns(change.Path) && change.After.Exists && !change.After.IsLink() && !isOthers
	}))
	for file := range c.rewritten(ctx, fixer, oldCodeOldTests, lists.Keep(c.changes, func(change disk.Change) bool {
		return fixed[change.Path] != "" && change.Before.Exists && !subpath.WithinAny(change.Path, whole)
	})) {
		delete(fixed, file)
	}
	for i, change := range c.changes {
		if text := fixed[change.Path]; text != "" {
			c.changes[i].After.Data = text
		}
	}
	return len(fixed) > 0
}

// rewritten returns the new text of those of the files that a fixer alters in one cell.
func (c *check) rewritten(ctx context.Context, fixer runner.Fixer, at cell, files []disk.Change) map[string]string {
	rewrite := func(_, text string) string { return fixer.Rewrite(text) }
	if fixer.Rewrite == nil && len(files) > 0 {
		_, tree, err := c.prepare(ctx, at, nil)
		if err != nil {
			return nil
		}
		c.announce(fixer.Name + " on the " + at.side() + " code")
		if !c.runInCopy(ctx, tree, fixer.Name, fixer.Script(pathsOf(files)), c.opts.Budget).finished() {
			return nil
		}
		rewrite = func(file, _ string) string {
			state, _ := disk.Load(filepath.Join(tree.Root, file), maxFileSize)
			return state.Data
		}
	}
	texts := map[string]string{}
	for _, file := range files {
		text := file.Before.Data
		if at.newCode {
			text = file.After.Data
		}
		if after := rewrite(file.Path, text); after != text && after != "" {
			texts[file.Path] = after
		}
	}
	return texts
}
