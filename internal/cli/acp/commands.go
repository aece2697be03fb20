package acp

import (
	"context"
	"fmt"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"twa/internal/view/term"
)

// command is one of the chat's for which the protocol has no request.
type command struct {
	name, help string
	hint       string // what its argument is, if it takes one
	run        func(ctx context.Context, argument string) error
}

func (s *session) commands() []command {
	return []command{
		{"verify", "Run the project's checks on this conversation's changes", "", func(ctx context.Context, _ string) error {
			return s.chat.Verify(ctx)
		}},
		{"review", "Look for faults in the uncommitted change", "revision", func(ctx context.Context, revision string) error {
			report, err := s.chat.Review(ctx, revision)
			s.view.say(strings.Join(term.Style{}.Review(report, err == nil), "\n\n"))
			return err
		}},
		{"commit", "Commit twa's own changes, and none of yours", "message", func(ctx context.Context, message string) error {
			id, err := s.chat.Commit(ctx, message)
			if id != "" {
				s.view.say(fmt.Sprintf("Committed %.10s.", id))
			}
			return err
		}},
		{"compact", "Replace older messages by a summary", "", func(ctx context.Context, _ string) error { return s.chat.Compact(ctx) }},
		{"undo", "Take back the last turn's changes", "", func(ctx context.Context, _ string) error {
			report, err := s.chat.Undo(ctx, false)
			if err == nil {
				s.view.say(fenced("", strings.Join(term.Style{}.Undo(report), "\n")))
			}
			return err
		}},
	}
}

func (s *session) offeredCommands() sdk.SessionUpdate {
	var offered []sdk.AvailableCommand
	offer := func(name, help, hint string, takesInput bool) {
		command := sdk.AvailableCommand{Name: name, Description: help}
		if takesInput {
			command.Input = &sdk.AvailableCommandInput{Unstructured: &sdk.UnstructuredCommandInput{Hint: hint}}
		}
		offered = append(offered, command)
	}
	library := s.chat.Prompts()
	for _, command := range s.commands() {
		if _, replaced := library.Named(command.name); !replaced {
			offer(command.name, command.help, command.hint, command.hint != "")
		}
	}
	for _, prompt := range library.Prompts {
		offer(prompt.Name, prompt.Description, prompt.Hint, true)
	}
	return sdk.SessionUpdate{AvailableCommandsUpdate: &sdk.SessionAvailableCommandsUpdate{AvailableCommands: offered}}
}
