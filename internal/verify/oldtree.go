package verify

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/shell"
)

const (
	scratchPrefix = "twa-old-tree-"
	// scratchLife is the age at which a scratch folder is taken for that of a killed process.
	scratchLife = 24 * time.Hour
)

// oldTree is a scratch copy of the workspace as it was. It is made when first
// needed, and nothing in the workspace or its git state is touched to make it.
type oldTree struct {
	scratch string
	root    string
	env     []string
	err     error
}

// runOld runs a command on the old code. An empty command succeeds.
func (p *pass) runOld(ctx context.Context, commandFor func(root string) string) execution {
	return p.runOldWithin(ctx, p.opts.Budget, commandFor)
}

func (p *pass) runOldWithin(ctx context.Context, timeout time.Duration, commandFor func(root string) string) execution {
	if p.old.root == "" && p.old.err == nil {
		p.old.err = p.makeOldTree(ctx)
	}
	if p.old.err != nil {
		return execution{err: p.old.err}
	}
	command := commandFor(p.old.root)
	if command == "" {
		return execution{root: p.old.root}
	}
	key := runKey{oldState, command}
	run, ok := p.runs[key]
	if !ok {
		p.announce("the same check on the old code")
		run = p.execute(ctx, shell.Command{Text: command, Dir: p.old.root, Env: p.old.env, Timeout: timeout})
	}
	if run.finished() {
		p.runs[key] = run
	}
	return run
}

func (p *pass) makeOldTree(ctx context.Context) error {
	removeStaleScratch()
	scratch, err := os.MkdirTemp("", scratchPrefix)
	if err != nil {
		return err
	}
	p.old.scratch = scratch
	if scratch, err = filepath.EvalSymlinks(scratch); err != nil {
		return err
	}
	p.old.root = filepath.Join(scratch, filepath.Base(p.project.Root))
	if err := p.opts.Start.WriteTree(ctx, p.old.root); err != nil {
		return err
	}
	lender := lender{from: p.project.Root, to: p.old.root}
	for _, name := range p.opts.Start.Ignored() {
		if err := lender.lend(strings.TrimSuffix(name, "/")); err != nil {
			return fmt.Errorf("copy ignored files: %w", err)
		}
	}
	// A shared build folder would serve the old tree the new code, and the other way round.
	p.old.env = []string{"CARGO_TARGET_DIR=" + filepath.Join(scratch, "cargo"), "PYTHONPATH=" + p.oldPythonPath(ctx)}
	return nil
}

// oldPythonPath returns a search path on which the old tree comes before
// whatever leads Python to the workspace: PYTHONPATH or an editable install.
func (p *pass) oldPythonPath(ctx context.Context) string {
	current := filepath.SplitList(os.Getenv("PYTHONPATH"))
	var dirs []string
	sources := lists.Keep(pathsOf(p.changes), func(file string) bool { return path.Ext(file) == ".py" })
	if command := p.project.SearchPathCommand(); command != "" && len(sources) > 0 {
		for line := range strings.Lines(p.run(ctx, command, probeTimeout).Output) {
			resolved, _ := filepath.EvalSymlinks(strings.TrimSpace(line))
			if dir, err := filepath.Rel(p.project.Root, resolved); err == nil && slices.ContainsFunc(sources, func(file string) bool { return subpath.Within(file, dir) }) {
				dirs = append(dirs, filepath.Join(p.old.root, dir))
			}
		}
	}
	// Some editable installs use an import hook, which the search path does not show but overrules.
	for _, file := range sources {
		if dir := p.project.ImportRoot(file); dir != "" {
			dirs = append(dirs, filepath.Join(p.old.root, dir))
		}
	}
	return strings.Join(append(slices.Compact(dirs), current...), string(filepath.ListSeparator))
}

func (t *oldTree) remove() {
	if t.scratch != "" {
		_ = os.RemoveAll(t.scratch) // removeStaleScratch tries again
	}
}

func removeStaleScratch() {
	dirs, _ := filepath.Glob(filepath.Join(os.TempDir(), scratchPrefix+"*"))
	for _, dir := range dirs {
		if info, err := os.Lstat(dir); err == nil && time.Since(info.ModTime()) > scratchLife {
			_ = os.RemoveAll(dir) // it may be another user's
		}
	}
}
