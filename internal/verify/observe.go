package verify

import (
	"context"
	"slices"
	"strings"

	"twa/internal/base/lazy"
	"twa/internal/base/lists"
	"twa/internal/base/subpath"
	"twa/internal/host/shell"
	"twa/internal/text/script"
	"twa/internal/verify/runner"
)

// witness holds the commands that the model has seen succeed on one state of the workspace.
type witness struct {
	state    string
	commands []string
	testRuns []string // those in which tests passed and none was left out
}

var (
	// passesTests matches a report of at least one test that passed. Go's "ok" is
	// none: it says the same if every test skips.
	passesTests = lazy.Regexp(`(?m)\b[1-9]\d* passed|^--- PASS: |^Ran [1-9]\d* tests?.*\s+OK$|^\S pass [1-9]|\bTests run: [1-9]`)
	// skipsTests matches a report of tests that did not run. Only the gate's own run tells whose they are.
	skipsTests = lazy.Regexp(`(?m)\b[1-9]\d* (skipped|deselected|ignored|todo|pending)|--- SKIP: |^\S (skipped|todo) [1-9]|, Skipped: [1-9]|Tests are skipped` +
		`|^\S pass 0|^No test(s| files) found`)
	// failsTests matches a report of failures, which a script or a setting may keep from the exit status.
	failsTests = lazy.Regexp(`(?m)\b[1-9]\d* failed|^\S fail [1-9]|, (Failures|Errors|Flakes): [1-9]`)
)

// allPassed reports whether output shows that tests ran, and that none failed or was left out.
func allPassed(output string) bool {
	return passesTests().MatchString(output) && !skipsTests().MatchString(output) && !failsTests().MatchString(output)
}

// Observe tells the gate of a command that the model has run, so that a check
// that has just passed is not run again, and one that may have stopped passing is.
func (g *Gate) Observe(ctx context.Context, command string, result shell.Result) {
	g.mu.Lock()
	defer g.mu.Unlock()
	command = strings.TrimPrefix(strings.TrimSpace(command), "cd "+script.Quote(g.opts.Shell.Dir())+" && ")
	isTestRun := slices.ContainsFunc(g.runners, func(r runner.Runner) bool {
		_, ok := argumentsAfter(r.Usage(), command)
		return ok
	}) && allPassed(execution{Result: result, root: g.opts.Shell.Dir()}.text())
	isOwn := slices.Contains(g.opts.Commands, command)
	if !isOwn && !isTestRun && script.Analyze(command).Lookup() {
		return
	}
	// The state covers only source files, and the command may have built, installed or removed anything.
	clear(g.runs)
	if result.ExitCode != 0 || result.TimedOut || !isOwn && !isTestRun || !standsAlone(command, isOwn) {
		g.witness = witness{}
		return
	}
	_, _, state, err := g.readChanges(ctx)
	if err != nil {
		return
	}
	if state != g.witness.state {
		g.witness = witness{state: state}
	}
	g.witness.commands = append(g.witness.commands, command)
	if isTestRun {
		g.witness.testRuns = append(g.witness.testRuns, command)
	}
}

// standsAlone reports whether a command's success is that of the check, and it did nothing else.
func standsAlone(command string, isOwn bool) bool {
	if isOwn {
		return script.Strict(command) == command
	}
	return !strings.ContainsAny(strings.ReplaceAll(command, "2>&1", ""), ";&\n")
}

func (w witness) sawCommand(state, command string) bool {
	return state == w.state && slices.Contains(w.commands, command)
}

// sawJob reports whether the model has run at least the tests of a job.
func (w witness) sawJob(state string, r runner.Runner, job runner.Job) bool {
	return state == w.state && slices.ContainsFunc(w.testRuns, func(command string) bool {
		args, ok := argumentsAfter(r.Usage(), command)
		return ok && covers(args, job.Targets)
	})
}

var (
	// harmlessOption changes how tests are reported, not which of them run.
	harmlessOption = lazy.Regexp(`^(-[qvxB]+|--tb=\w+|-r[fEsxXpPaAN]+|-race|-count=1|2>&1)$`)
	plainTarget    = lazy.Regexp(`^\w[\w./-]*$`)
)

// argumentsAfter returns what a command adds to a runner's usage, harmless options aside, if it starts with that.
func argumentsAfter(usage, command string) (args []string, ok bool) {
	start := slices.DeleteFunc(strings.Fields(usage), harmlessOption().MatchString)
	args = slices.DeleteFunc(strings.Fields(command), harmlessOption().MatchString)
	if len(args) < len(start) || !slices.Equal(args[:len(start)], start) {
		return nil, false
	}
	return args[len(start):], true
}

// covers reports whether a runner's arguments select at least the given targets.
func covers(args, targets []string) bool {
	if len(args) == 0 {
		return true
	}
	if len(targets) == 0 || len(lists.Keep(args, plainTarget().MatchString)) < len(args) {
		return false
	}
	return !slices.ContainsFunc(targets, func(target string) bool {
		return !slices.ContainsFunc(args, func(arg string) bool {
			return subpath.Within(target, strings.TrimSuffix(arg, "/")) || strings.HasPrefix(target, arg+".")
		})
	})
}
