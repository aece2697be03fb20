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

	"twa/internal/base/lazy"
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

// replayChecks runs the user's checks on both sides of the change, and then the model's latest commands while
// they could add to the evidence. One that failed when the model ran it comes last: it may have shown the fault before the fix.
func (c *check) replayChecks(ctx context.Context) {
	for _, command := range c.opts.Checks {
		switch run := c.replay(ctx, command); {
		case run.err != nil:
			c.doubt("`%s` %s", command, run.trouble())
		case !holds(run):
			c.block(run.entry(command), []string{run.trouble()}, describe(run, command))
		default:
			c.record(run.entry(command), runlog.Passed)
		}
	}
	latest := slices.Clone(c.observed)
	slices.Reverse(latest)
	passed, failed := lists.Split(latest, func(o observation) bool { return o.passed })
	for _, o := range append(passed, failed...)[:min(len(latest), maxReplays)] {
		if len(c.code) == 0 || (!c.wantsProof() || c.evidence.Refactor) && !c.wantsReach() {
			return
		}
		if run := c.replay(ctx, o.command); run.err != nil && ctx.Err() == nil {
			c.note("the model's checks were not replayed: %v", run.err)
		}
	}
}

// crash matches how Python, Node and Go report an uncaught error.
var crash = lazy.Regexp(`(?m)^(?:Traceback \(most recent call last\):|Node\.js v\d+\.|panic: )`)

// holds does not go by the exit status alone, which "; echo done" or "|| true" would hide.
func holds(run execution) bool { return run.succeeded() && !crash().MatchString(run.text()) }

// replay takes in what a command proves, and returns its run on the new code.
func (c *check) replay(ctx context.Context, command string) execution {
	scripts := c.scriptsOf(command)
	isChanged := func(word string) bool {
		return slices.ContainsFunc(c.code, func(code codeChange) bool { return word == "." || path.Base(word) == path.Base(code.path) })
	}
	// That the new text holds what the model wrote proves nothing, and a command that made the edit must not make it again.
	text := script.WithoutEditing(script.WithoutReading(command, isChanged), isChanged)
	// The old code goes first, so that a check which passes only once is no witness.
	var before execution
	if c.wantsProof() {
		before, _ = c.runSealed(ctx, oldCodeNewTests, text, nil, scripts, c.opts.Budget/2)
	}
	after, covered := c.runSealed(ctx, newCodeNewTests, text, c.watch(), scripts, c.opts.Budget)
	if !holds(after) {
		return after
	}
	c.covered = coverage.Merge(c.covered, covered)
	failedBefore := before.err == nil && !holds(before) && (!before.TimedOut || after.Duration < before.Duration/10)
	if failedBefore && (c.runsChangedFunction(covered, scripts...) || c.loadsChangedCode(covered, scripts...)) {
		first, _, more := strings.Cut(command, "\n")
		if runes := []rune(first); more || len(runes) > 80 {
			first = string(runes[:min(len(runes), 80)]) + " …"
		}
		c.evidence.Witnesses = append(c.evidence.Witnesses, proof.Testimony{Name: fmt.Sprintf("the check `%s`", first)})
	}
	return after
}

// scriptsOf returns the added files that a command runs as programs. They are part of its check, and no part of the fix.
func (c *check) scriptsOf(command string) []string {
	return pathsOf(lists.Keep(c.changes, func(change disk.Change) bool {
		module := strings.ReplaceAll(strings.TrimSuffix(change.Path, ".py"), "/", ".")
		named := hasWord(command, path.Base(change.Path)) || hasWord(command, "-m "+module)
		imported := slices.ContainsFunc([]string{"from " + module, "import " + module}, func(words string) bool { return hasWord(command, words) }) ||
			lists.AnyIn(command, []string{"('./" + change.Path, `("./` + change.Path, "from './" + change.Path, `from "./` + change.Path})
		return !change.Before.Exists && named && !imported
	}))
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
	c.announce("a check on the " + at.side() + " code")
	run := c.executeIn(ctx, tree, shell.Command{Text: command, Timeout: timeout, Sandbox: box, Env: []string{"TMPDIR=" + temporary}})
	if at.newCode && slices.ContainsFunc(c.changes, func(change disk.Change) bool {
		if !isCode(change.Path) || slices.Contains(scripts, change.Path) {
			return false
		}
		now, _ := disk.Load(filepath.Join(tree.Root, change.Path), int64(len(change.After.Data)))
		return now.Data != change.After.Data
	}) {
		return run, nil // it has edited the code, so what ran is not what is being judged
	}
	return run, c.project.Replayed(job)
}
