package run

import (
	"context"
	"fmt"
	"strings"

	"twa/internal/agent/skills"
	"twa/internal/config"
	"twa/internal/host/shell"
	"twa/internal/text/script"
)

// UntrustedError refuses a repository's own prompt that would run commands.
type UntrustedError struct {
	File     config.Project
	Commands []string
}

func (e UntrustedError) Error() string {
	return fmt.Sprintf("this prompt runs commands, and is not trusted: read it, then run `twa trust %s`", script.Quote(e.File.Path))
}

// Prompts reads the user's skills and commands, as they are now.
func (s *session) Prompts() skills.Library {
	return skills.Find(s.env.Workspace.Root(), s.settings.Folders.Home)
}

// CallsPrompt reports whether text is a call of one of them.
func (s *session) CallsPrompt(text string) bool {
	if !strings.HasPrefix(text, "/") {
		return false
	}
	_, _, ok := s.Prompts().Call(text)
	return ok
}

// listSkills is called as a conversation opens, so that a chat's prompt does not wait for it.
func (s *session) listSkills() string {
	library := s.Prompts()
	for _, problem := range library.Problems {
		s.log.Notice(problem)
	}
	return library.Listing()
}

// expand replaces a call of one of the user's prompts by its text. Any other text stays.
func (s *session) expand(ctx context.Context, t *task, text string) (string, error) {
	if !strings.HasPrefix(text, "/") {
		return text, nil
	}
	prompt, arguments, ok := s.Prompts().Call(text)
	if !ok {
		return text, nil
	}
	file := config.Project{Path: prompt.Path, Text: prompt.Text}
	if commands := prompt.Commands(); len(commands) > 0 && prompt.InRepository && !s.settings.Folders.Trusts(file) {
		return "", UntrustedError{file, commands}
	}
	return prompt.Expand(arguments, func(command string) (string, error) {
		s.log.Waiting("running /" + prompt.Name)
		ran, err := s.env.Shell.Run(byUser(ctx), shell.Command{Text: command})
		if err != nil {
			return "", err
		}
		output := strings.TrimRight(ran.Output, "\n")
		if ran.Failed() {
			output += fmt.Sprintf("\n[exit status %d]", ran.ExitCode)
		}
		return s.fit(t, "The output in /"+prompt.Name, output), nil
	})
}
