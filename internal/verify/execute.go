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
	err      error               // why it did not run, or was cancelled
	relative func(string) string // makes the paths in its output relative
}

func (c *check) execute(ctx context.Context, command shell.Command) execution {
	result, err := c.opts.Shell.Run(ctx, command)
	return execution{result, err, strings.NewReplacer(c.project.Root+"/", "").Replace}
}

func (c *check) announce(what string) {
	if c.opts.Waiting != nil {
		c.opts.Waiting("running " + what)
	}
}

// finished is false if the shell refused the command, could not find its program or ran out of time.
func (e execution) finished() bool {
	return e.err == nil && e.ExitCode != 126 && e.ExitCode != 127 && !e.TimedOut
}

func (e execution) succeeded() bool { return e.finished() && e.ExitCode == 0 }

// entry is the command's line in the verdict.
func (e execution) entry(command string) runlog.Check {
	return runlog.Check{Command: command, Seconds: e.Duration.Seconds()}
}

// trouble says in a line why a command did not succeed.
func (e execution) trouble() string {
	switch {
	case e.err != nil:
		return "did not run: " + e.err.Error()
	case e.TimedOut:
		return "timed out after " + e.Duration.Round(time.Second).String()
	}
	output := strings.TrimSpace(e.relative(e.Output))
	last := output[strings.LastIndexByte(output, '\n')+1:]
	return strings.TrimSuffix(fmt.Sprintf("exit status %d: %.160s", e.ExitCode, last), ": ")
}

// text returns the whole output, which reads the same from any copy.
func (e execution) text() string {
	if e.relative == nil {
		return ""
	}
	output := e.Open()
	defer output.Close()
	data, err := io.ReadAll(output)
	if err != nil {
		return e.relative(e.Output)
	}
	return e.relative(string(data))
}
