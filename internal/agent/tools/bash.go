package tools

import (
	"context"
	"fmt"
	"strings"
	"time"

	"twa/internal/agent"
	"twa/internal/host/shell"
	"twa/internal/model"
	"twa/internal/text/distill"
	"twa/internal/text/script"
)

var bashTool = define(Command, model.Tool{
	Name:        "bash",
	Description: "Run a command in the repository root, with pipefail.",
	Schema: []byte(`{"type":"object","properties":{"command":{"type":"string"},` +
		`"timeout":{"type":"integer","description":"seconds"}},"required":["command"]}`),
}, (*Set).bash)

// Ran is the Detail of a result whose command was not interrupted.
type Ran struct {
	Command string
	Result  shell.Result
}

type bashArgs struct {
	Command string `arg:"command,cmd"`
	Timeout int    `arg:"timeout"`
}

func (s *Set) bash(ctx context.Context, args bashArgs) (agent.Result, error) {
	if strings.TrimSpace(args.Command) == "" {
		return required("command")
	}
	if err := s.guardSecrets(ctx, args.Command); err != nil {
		return agent.Result{}, err
	}
	command := shell.Command{Text: args.Command, Timeout: commandTimeout(args.Timeout), Shown: true}
	// A lookup runs unasked, so a folder of the repository's must not be able to supply its programs.
	if s.Activation != nil && !script.Analyze(args.Command).Lookup() {
		command.Env = s.Activation()
	}
	ran, err := s.Shell.Run(ctx, command)
	result, err := s.commandResult(ctx, args.Command, ran, err, true)
	if result.IsError && strings.Contains(args.Command, "apply_patch") && strings.Contains(args.Command, patchStart) {
		result.Text += "\n[apply_patch is no command here; give the patch to smart_editor as diff]"
	}
	return result, err
}

// commandTimeout is at most an hour: a model that counts in milliseconds asks for days.
func commandTimeout(seconds int) time.Duration {
	return time.Duration(min(seconds, int(time.Hour.Seconds()))) * time.Second
}

// commandResult words how a command went, under a line that names it. ownShell says that
// it ran in a new shell, and so would do the same again.
func (s *Set) commandResult(ctx context.Context, command string, ran shell.Result, err error, ownShell bool) (agent.Result, error) {
	if err != nil && ctx.Err() == nil {
		return agent.Result{}, err
	}
	output, heldBack := s.shape(ctx, command, ran, ownShell)
	notes := commandNotes(ran, err != nil)
	if output == "" && len(notes) == 0 {
		output = "(no output)"
	}

	result := agent.Result{IsError: err != nil || ran.Failed()}
	result.Text = joinLines("$ "+firstLine(command), output, strings.Join(notes, "\n"))
	result.Outcome.HeldBack = heldBack
	if err == nil {
		result.Detail = Ran{Command: command, Result: ran}
	}
	return result, nil
}

// shape fits output to the cap, and says how many bytes that kept from the model.
func (s *Set) shape(ctx context.Context, command string, ran shell.Result, ownShell bool) (text string, heldBack int) {
	whole := ran.Open()
	defer whole.Close()

	var kept distill.Result
	var err error
	if s.Savings.Distill {
		options := distill.Options{Command: command, Root: s.Workspace.Root(), Budget: s.limit(resultCap), Succeeded: !ran.Failed()}
		options.Slack = s.limit(rangeCap) + s.slack() - options.Budget // sed may show as much as the reader would
		kept, err = distill.Output(whole, options)
		if kept.Omitted > 0 && ownShell {
			if shared, ok := s.shareOut(ctx, ran, options); ok {
				kept = shared
			}
		}
	} else {
		kept, err = distill.HeadTail(whole, s.limit(wholeFileCap))
	}
	if err != nil {
		return fmt.Sprintf("[the output could not be read: %v]", err), 0
	}

	text = strings.TrimRight(kept.Text, "\n")
	const worthALine = 200 // bytes
	if s.sentBefore(command+"\n"+text) && len(text) > worthALine {
		return "[the same output as before]", len(ran.Output) + int(ran.Dropped)
	}
	if kept.Omitted == 0 {
		return text, 0
	}
	heldBack = max(len(ran.Output)+int(ran.Dropped)-len(text), 0)
	if ran.File != "" {
		text += fmt.Sprintf("\n[whole output: %s]", ran.File)
	}
	return text, heldBack
}

func commandNotes(ran shell.Result, interrupted bool) []string {
	var notes []string
	switch {
	case interrupted:
		notes = append(notes, "[interrupted]")
	case ran.ExitCode == shell.StillRunning && !ran.TimedOut:
		notes = append(notes, "[still running]")
	case ran.TimedOut:
		notes = append(notes, fmt.Sprintf("[timed out after %s and was stopped]", ran.Duration.Round(time.Second)))
	case ran.ExitCode != 0:
		notes = append(notes, fmt.Sprintf("[exit status %d]", ran.ExitCode))
	}
	if ran.Denial != "" {
		notes = append(notes, "["+ran.Denial+"]")
	}
	if len(ran.Running) > 0 {
		first := ran.Running[0]
		notes = append(notes, fmt.Sprintf("[still running in the background: %s (pid %d)%s]",
			first.Name, first.PID, andMore(len(ran.Running)-1)))
	}
	return notes
}
