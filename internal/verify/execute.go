package verify

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"twa/internal/host/shell"
	"twa/internal/runlog"
)

// execution is a command that the gate ran.
type execution struct {
	shell.Result
	command string
	root    string // the tree that it ran in
	reused  bool   // it ran in an earlier pass
	err     error  // why it did not run, or was cancelled
}

// runKey says when a command would give the same result again.
type runKey struct{ state, command string }

// run runs a command in the workspace, unless it has already on the same files.
func (p *pass) run(ctx context.Context, command string, timeout time.Duration) execution {
	key := runKey{p.state, command}
	if run, ok := p.runs[key]; ok && p.state != "" && (run.succeeded() || p.reuseFailures) {
		run.reused = true
		return run
	}
	run := p.execute(ctx, shell.Command{Text: command, Dir: p.project.Root, Timeout: timeout})
	if run.finished() {
		p.runs[key] = run
	}
	return run
}

func (p *pass) execute(ctx context.Context, command shell.Command) execution {
	command.Env = append(command.Env, "PYTHONDONTWRITEBYTECODE=1", "RUFF_NO_CACHE=true")
	result, err := p.opts.Shell.Run(ctx, command)
	return execution{Result: result, command: command.Text, root: command.Dir, err: err}
}

func (p *pass) announce(what string) {
	if p.opts.Waiting != nil {
		p.opts.Waiting("running " + what)
	}
}

// started is false if the shell refused the command or could not find its program.
func (e execution) started() bool { return e.err == nil && e.ExitCode != 126 && e.ExitCode != 127 }

func (e execution) finished() bool { return e.started() && !e.TimedOut }

func (e execution) succeeded() bool { return e.finished() && e.ExitCode == 0 }

// foundNoTests recognises the status by which pytest and unittest say so.
func (e execution) foundNoTests() bool { return e.ExitCode == 5 && strings.Contains(e.command, "test") }

func (e execution) check() runlog.Check {
	if e.reused {
		return runlog.Check{Command: e.command}
	}
	return runlog.Check{Command: e.command, Seconds: e.Duration.Seconds()}
}

// trouble says in a line why a command did not succeed.
func (e execution) trouble() string {
	switch {
	case e.err != nil:
		return "did not run: " + e.err.Error()
	case e.TimedOut:
		return "timed out after " + e.Duration.Round(time.Second).String()
	}
	output := strings.TrimSpace(e.Output)
	last := output[strings.LastIndexByte(output, '\n')+1:]
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %.160s", e.ExitCode, last), ": ")
}

// text returns the whole output with paths made relative, so that it reads the same from either tree.
func (e execution) text() string {
	output := e.Open()
	defer output.Close()
	data, err := io.ReadAll(output)
	if err != nil {
		return e.Output
	}
	return strings.ReplaceAll(string(data), e.root+"/", "")
}

func parse[T any](e execution, parser func(io.Reader) T) T {
	return parser(strings.NewReader(e.text()))
}
