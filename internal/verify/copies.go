package verify

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"twa/internal/host/disk"
	"twa/internal/host/sandbox"
	"twa/internal/host/shell"
	"twa/internal/verify/coverage"
	"twa/internal/verify/runner"
	"twa/internal/verify/scratch"
)

// cell is a place in the table of proof.Row: which code, with which tests.
type cell struct{ newCode, newTests bool }

var (
	oldCodeOldTests = cell{}
	oldCodeNewTests = cell{newTests: true}
	newCodeOldTests = cell{newCode: true}
	newCodeNewTests = cell{newCode: true, newTests: true}
)

// side names the copy in which a cell's runs take place.
func (c cell) side() string {
	if c.newCode {
		return "new"
	}
	return "old"
}

// copies are the trees in which the gate's own commands run. They are made when first needed.
type copies struct {
	dir    string
	remove func()
	err    error

	builds string // the folder for build products
	lock   *flock.Flock
	made   time.Time

	box       *sandbox.Sandbox
	plan      *scratch.Plan
	trees     map[string]*scratch.Tree // by side
	jobs      int
	approved  map[string]error
	snapshots map[string]disk.State // those that the new tests wrote
}

func (c *check) close() {
	if c.copies.remove != nil {
		c.copies.remove()
	}
	if c.copies.lock != nil {
		_ = c.copies.lock.Close()
	}
}

func (c *check) openCopies(ctx context.Context) error {
	cs := &c.copies
	if cs.dir != "" || cs.err != nil {
		return cs.err
	}
	if cs.dir, cs.remove, cs.err = c.opts.Shell.Scratch(); cs.err != nil {
		return cs.err
	}
	cs.box, cs.trees, cs.approved = c.opts.Shell.Sandbox().ForTests(), map[string]*scratch.Tree{}, map[string]error{}
	cs.snapshots = map[string]disk.State{}
	cs.builds = cmp.Or(c.lockCache(), filepath.Join(cs.dir, "cache"))
	cs.made = time.Now()
	cs.plan, cs.err = scratch.Survey(ctx, c.project.Root, c.project.Files, scratch.Options{Protected: cs.box.Protects(), Settings: localSettings})
	return cs.err
}

// overlay returns the files by which a cell may differ from the workspace.
func (c *check) overlay(at cell, withTests []string) map[string]disk.State {
	overlay := map[string]disk.State{}
	for _, change := range c.changes {
		isNew := at.newCode
		if isTestSide(change.Path) || slices.Contains(withTests, change.Path) {
			isNew = at.newTests
		}
		overlay[change.Path] = change.Before
		if isNew {
			overlay[change.Path] = change.After
		}
		if split, ok := c.splits[change.Path]; ok && at.newCode != at.newTests && !slices.Contains(withTests, change.Path) {
			overlay[change.Path] = split.With(at.newTests)
		}
	}
	for name, state := range c.copies.snapshots {
		if overlay[name] = (disk.State{}); at.newTests {
			overlay[name] = state
		}
	}
	return overlay
}

// prepare sets a copy up for one command. withTests names further files that count as tests.
func (c *check) prepare(ctx context.Context, at cell, watch coverage.Watch, withTests ...string) (runner.Job, *scratch.Tree, error) {
	if err := c.openCopies(ctx); err != nil {
		return runner.Job{}, nil, fmt.Errorf("copy the workspace: %w", err)
	}
	cs := &c.copies
	if cs.trees[at.side()] == nil {
		cs.trees[at.side()] = cs.plan.Tree(filepath.Join(cs.dir, at.side()))
	}
	tree := cs.trees[at.side()]
	cs.jobs++
	job := runner.Job{
		Probe:   coverage.Probe{Root: tree.Root, Dir: filepath.Join(cs.dir, fmt.Sprint("job", cs.jobs)), Watch: watch},
		Origins: tree.Origins(),
		Changed: pathsOf(c.changes),
		Copied:  cs.made,
		Cache:   filepath.Join(cs.builds, at.side()),
	}
	err := cmp.Or(tree.Reset(ctx, c.overlay(at, withTests)), os.Mkdir(job.Dir, 0o700), os.MkdirAll(job.Cache, 0o700))
	if err != nil {
		err = fmt.Errorf("copy the workspace: %w", err)
	}
	return job, tree, err
}

// cacheFolder returns the one for this workspace, or nothing.
func (c *check) cacheFolder() string {
	if c.opts.Cache == "" {
		return ""
	}
	return filepath.Join(c.opts.Cache, "gate", digest(c.project.Root))
}

// cacheLifetime is how long the build products of a workspace are kept after their last use.
const cacheLifetime = 7 * 24 * time.Hour

// lockCache returns the cache folder unless another check is using it, whose builds could pass for this one's.
func (c *check) lockCache() string {
	folder := c.cacheFolder()
	if folder == "" || os.MkdirAll(folder, 0o700) != nil {
		return ""
	}
	_ = os.Chtimes(folder, time.Now(), time.Now()) // at worst it is built again
	disk.RemoveOlder(filepath.Dir(folder), cacheLifetime)
	c.copies.lock = flock.New(filepath.Join(folder, "lock"))
	if locked, _ := c.copies.lock.TryLock(); !locked {
		return ""
	}
	return folder
}

// runInCopy runs a script that the user knows as usage. They are asked once for all its variants.
func (c *check) runInCopy(ctx context.Context, tree *scratch.Tree, usage, text string, timeout time.Duration) execution {
	refusal, asked := c.copies.approved[usage]
	if !asked {
		refusal = c.opts.Shell.Approve(ctx, usage)
		c.copies.approved[usage] = refusal
	}
	if refusal != nil {
		return execution{err: refusal}
	}
	return c.executeIn(ctx, tree, shell.Command{Text: text, Timeout: timeout, Sandbox: c.copies.box})
}

// executeIn keeps from a command what would lead it out of its copy.
func (c *check) executeIn(ctx context.Context, tree *scratch.Tree, command shell.Command) execution {
	command.Dir, command.Approved = tree.Root, true
	command.DropEnv = riskyVariables(c.opts.Shell.Environ())
	command.Env = append(redirectedVariables(tree, c.opts.Shell.Environ(), command.DropEnv), command.Env...)
	run := c.execute(ctx, command)
	run.relative = tree.Relative
	return run
}

// keepSnapshots saves those that new tests have written, so that the old code is held to the same ones.
func (c *check) keepSnapshots(tree *scratch.Tree) {
	for _, name := range tree.Written() {
		inside, _ := filepath.Glob(filepath.Join(tree.Root, name, "*.snap"))
		for _, file := range append(inside, filepath.Join(tree.Root, name)) {
			if state, err := disk.Load(file, 1<<20); err == nil && filepath.Ext(file) == ".snap" {
				c.copies.snapshots[tree.Relative(file)] = state
			}
		}
	}
}
