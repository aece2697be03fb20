package tools

import (
	"cmp"
	"context"

	"twa/internal/agent"
	"twa/internal/host/shell"
	"twa/internal/model"
)

var sessionTool = define(Command, model.Tool{
	Name: "bash_session",
	Description: "Run a command in a terminal that keeps its folder and variables. An empty command collects more output; C-c, C-d " +
		"and C-z press those keys.",
	Schema: []byte(`{"type":"object","properties":{"command":{"type":"string"},` +
		`"is_input":{"type":"boolean","description":"type it into the running program"},` +
		`"timeout":{"type":"number","description":"seconds"},"reset":{"type":"boolean"}},"required":["command"]}`),
}, (*Set).session)

type sessionArgs struct {
	Command string `arg:"command,cmd"`
	IsInput bool   `arg:"is_input"`
	Timeout int    `arg:"timeout"`
	Reset   bool   `arg:"reset"`
}

func (s *Set) session(ctx context.Context, args sessionArgs) (agent.Result, error) {
	if err := s.guardSecrets(ctx, args.Command); err != nil {
		return agent.Result{}, err
	}
	if s.terminal == nil {
		s.terminal = s.Shell.Session()
	}
	reply, err := s.terminal.Send(ctx, shell.Input{
		Text: args.Command, IsInput: args.IsInput, Reset: args.Reset, Timeout: commandTimeout(args.Timeout),
	})
	result, err := s.commandResult(ctx, cmp.Or(args.Command, "(more output)"), reply.Result, err, false)
	if err == nil && reply.StateLost {
		result.Text += "\n[the shell ended; a new one starts in the repository root, without its variables]"
	}
	return result, err
}
