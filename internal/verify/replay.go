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
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/runlog"
	"twa/internal/text/script"
	"twa/internal/verify/coverage"
	"twa/internal/verify/proof"
)

// maxReplays is how many of the model's commands are tried as witnesses.
const maxReplays = 4

// observation is a command that the model has run.
type observation struct {
	command string
	passed  bool
}

// Observe tells the gate of a command that the model has run. It may be a check that proves the change.
func (g *Gate) Observe(ctx context.Context, command string, result shell.Result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	command = strings.TrimPrefix(strings.TrimSpace(command), "cd "+script.Quote(g.opts.Shell.Dir())+" && ")
	isOwn := slices.Contains(g.opts.Commands, command) && script.Strict(command) == command
	if !isOwn && script.Analyze(command).Lookup() {
		return
	}
	g.observe(command, result)
	if !isOwn || result.ExitCode != 0 || result.TimedOut {
		clear(g.passing)
	} else if changes, err := g.opts.Changes(ctx); err == nil {
		g.passing[[2]string{changes.state(), command}] = changes.state() != ""
	}
}

func (g *Gate) observe(command string, result shell.Result) {
	clear(g.settled) // the command may have built, installed or removed anything
	g.observed = slices.DeleteFunc(g.observed, func(o observation) bool { return o.command == command })
	if result.Duration < g.opts.Budget && len(result.Running) == 0 {
		g.observed = append(g.observed, observation{command, result.ExitCode == 0})
	}
}

// replayChecks runs the model's latest commands on both sides of the change, while they could add to the evidence.
// One that failed when the model ran it comes last: it may have shown the fault before the fix.
func (c *check) replayChecks(ctx context.Context) {
	latest := slices.Clone(c.observed)
	slices.Reverse(latest)
	passed, failed := lists.Split(latest, func(o observation) bool { return o.passed })
	for _, o := range append(passed, failed...)[:min(len(latest), maxReplays)] {
		if len(c.code) > 0 && (c.wantsProof() && !c.evidence.Refactor || c.wantsReach()) {
			c.replay(ctx, o.command)
		}
	}
}

func (c *check) replay(ctx context.Context, command string) {
	// A script that the model added and then ran is part of its check, and no part of the fix.
	scripts := pathsOf(lists.Keep(c.changes, func(change disk.Change) bool {
		module := "-m " + strings.ReplaceAll(strings.TrimSuffix(change.Path, ".py"), "/", ".")
		return !change.Before.Exists && (hasWord(command, path.Base(change.Path)) || hasWord(command, module))
	}))
	// That the new text holds what the model wrote proves nothing.
	text := script.WithoutReading(command, func(word string) bool {
		return slices.ContainsFunc(c.code, func(code codeChange) bool { return word == "." || path.Base(word) == path.Base(code.path) })
	})
	after, covered := c.runSealed(ctx, cellD, text, c.watch(), scripts, c.opts.Budget)
	if after.err != nil && ctx.Err() == nil {
		c.note("the model's checks were not replayed: %v", after.err)
	}
	if !after.succeeded() {
		return
	}
	c.covered = coverage.Merge(c.covered, covered)
	if !c.wantsProof() || !c.runsChangedFunction(covered, scripts...) && !c.loadsChangedCode(covered, scripts...) {
		return
	}
	before, _ := c.runSealed(ctx, cellB, text, nil, scripts, max(10*after.Duration, 10*time.Second))
	if before.err == nil && !before.succeeded() {
		first, _, more := strings.Cut(command, "\n")
		if runes := []rune(first); more || len(runes) > 80 {
			first = string(runes[:min(len(runes), 80)]) + " …"
		}
		c.evidence.Witnesses = append(c.evidence.Witnesses, proof.Testimony{Name: fmt.Sprintf("the check `%s`", first)})
		c.record(after.entry(command), runlog.Passed)
	}
}

// runSealed runs a command of the model's again. It was meant to run once, so it
// gets no network and can write only to its copy.
func (c *check) runSealed(
	ctx context.Context, at cell, command string, watch coverage.Watch, scripts []string, timeout time.Duration,
) (execution, coverage.Files) {
	job, tree, err := c.prepare(ctx, at, watch, scripts...)
	if err != nil {
		return execution{err: err}, nil
	}
	box, err := c.opts.Shell.Sandbox().Sealed(c.project.Root, c.copies.dir)
	if err == nil {
		command, err = tree.Adopt(ctx, command)
	}
	if err == nil {
		command, err = c.project.Replay(job, command)
	}
	temporary := filepath.Join(job.Dir, "tmp")
	if err == nil {
		err = os.Mkdir(temporary, 0o700)
	}
	if err != nil {
		return execution{err: err}, nil
	}
	c.announce("the model's check on the " + at.side() + " code")
	run := c.executeIn(ctx, tree, shell.Command{Text: command, Timeout: timeout, Sandbox: box, Env: []string{"TMPDIR=" + temporary}})
	return run, c.project.Replayed(job)
}
