package chat

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"twa/internal/agent/skills"
	"twa/internal/config"
	"twa/internal/run"
	"twa/internal/text/plain"
	"twa/internal/text/spelling"
)

// ownPrompts returns the user's commands and skills that no built-in command hides, for
// the help and the menu. It needs no open run.
func (c *chat) ownPrompts() (own []command) {
	for _, p := range skills.Find(c.paths.workspace.Root(), config.FindFolders(os.Getenv).Home).Prompts {
		if builtin, _, taken := findCommand("/" + p.Name); !taken || builtin.yields() {
			help := []rune(p.Description)
			own = append(own, command{name: "/" + p.Name, argument: p.Hint, help: string(help[:min(len(help), 60)])})
		}
	}
	return own
}

// allCommands returns the built-in commands and then the user's own.
func (c *chat) allCommands() []command {
	own := c.ownPrompts()
	return append(slices.DeleteFunc(commands(), func(builtin command) bool {
		return slices.ContainsFunc(own, func(o command) bool { return strings.EqualFold(o.name, builtin.name) })
	}), own...)
}

// meantCommand returns the command of which text is a misspelling, or "", so that a slip is not paid for.
func (c *chat) meantCommand(text string) string {
	if !strings.HasPrefix(text, "/") || strings.ContainsAny(text[1:], "/ \t\n") || c.CallsPrompt(text) {
		return ""
	}
	var names []string
	for _, command := range c.allCommands() {
		names = append(names, command.name)
	}
	return cmp.Or(spelling.Nearest(text, names)...)
}

// trustPrompt asks for the trust that cause says is missing, if it says that. It returns nil once that is given.
func (c *chat) trustPrompt(ctx context.Context, cause error) error {
	untrusted, ok := errors.AsType[run.UntrustedError](cause)
	if !ok || !c.console.interactive() {
		return cause
	}
	style := c.console.style()
	c.print("", style.Bold(plain.Visible(untrusted.File.Path))+" runs:")
	c.print(style.Code("bash", strings.Join(untrusted.Commands, "\n"))...)
	answer, _ := c.console.read(ctx, prompt{question: "Trust it?", fallback: "no", hint: "y trusts it until it changes · Enter sends nothing"})
	if !isYes(answer) {
		return errors.New("nothing was sent")
	}
	return config.FindFolders(os.Getenv).Trust(untrusted.File, os.Getenv)
}
