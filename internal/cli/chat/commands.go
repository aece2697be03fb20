package chat

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/cli/approval"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// command is something that the user can do with a slash.
type command struct {
	name, argument, help string
	run                  func(c *chat, ctx context.Context, argument string) error
}

// yields reports whether a prompt of the user's with the same name goes first. Many have these two.
func (c command) yields() bool { return c.name == "/review" || c.name == "/commit" }

// onlyShows reports whether the command can be used in the middle of a turn.
func (c command) onlyShows() bool {
	return slices.Contains([]string{"/help", "/diff", "/cost", "/context"}, c.name)
}

func commands() []command {
	return []command{
		{"/help", "", "list the commands and keys", (*chat).help},
		{"/auto", "", "edit and run commands without asking", switchTo(approval.Auto, "Edits and commands go ahead unasked.")},
		{"/confirm", "", "ask before edits and commands", switchTo(approval.Confirm, "Edits and commands need your approval; lookups do not.")},
		{"/plan", "[MESSAGE]", "look and propose, change nothing; again to leave", (*chat).plan},
		{"/diff", "", "show what has changed in this chat, since its last commit", (*chat).diff},
		{"/verify", "", "run the linter and tests on those changes", (*chat).verify},
		{"/review", "[REV]", "look for faults in the uncommitted change, or since REV", (*chat).reviewChange},
		{"/commit", "[MESSAGE]", "commit twa's own changes, and none of yours", (*chat).commitChange},
		{"/undo", "", "take back the last turn's changes", (*chat).undo},
		{"/cost", "", "show calls, tokens and cost", (*chat).cost},
		{"/context", "", "show what fills the window", (*chat).context},
		{"/compact", "", "replace older messages by a summary", (*chat).compact},
		{"/clear", "", "start a new conversation", (*chat).clear},
		{"/model", "[ID [URL]]", "show or change the model", (*chat).model},
		{"/exit", "", "leave; so do exit, quit, q and Ctrl+D", nil},
	}
}

func isExit(text string) bool {
	return slices.Contains([]string{"exit", "quit", "q", "/exit", "/quit"}, strings.ToLower(text))
}

// isShell is false for a pasted issue that starts with a Markdown image.
func isShell(text string) bool { return strings.HasPrefix(text, "!") && !strings.HasPrefix(text, "![") }

// findCommand takes text for a message unless it is a command as the help writes it.
func findCommand(text string) (_ command, argument string, ok bool) {
	name := text
	if end := strings.IndexAny(text, " \t\n"); end >= 0 {
		name, argument = text[:end], strings.TrimSpace(text[end:])
	}
	for _, found := range commands() {
		if strings.EqualFold(name, found.name) && found.run != nil {
			if argument != "" && found.argument == "" {
				found.run = func(*chat, context.Context, string) error { return errors.New(found.name + " takes no argument.") }
			}
			return found, argument, true
		}
	}
	return command{}, "", false
}

func (c *chat) help(context.Context, string) error {
	style := c.console.style()
	var rows [][]string
	for _, command := range c.allCommands() {
		rows = append(rows, []string{strings.TrimSpace(style.Accent(command.name) + " " + command.argument), command.help})
	}
	rows = append(rows,
		[]string{style.Accent("!") + "COMMAND", "run a command yourself; the model sees its output"},
		[]string{style.Accent("@") + "PATH", "send a file along, or @PATH::Name, or @PATH:10-40"},
		nil,
		[]string{"Enter", "send; during a turn, it reaches the model's next call"},
		[]string{"Ctrl+J, Alt+Enter", `new line; so does \ before Enter`},
		[]string{"Tab", "complete a /command or an @path"},
		[]string{"Up, Down", "earlier messages"},
		[]string{"Ctrl+O", "show the last shortened output whole; again for the one before"},
		[]string{"Esc, Ctrl+C", "stop the turn and keep the conversation"},
	)
	c.print(style.Columns(rows)...)
	return nil
}

func switchTo(to approval.Mode, remark string) func(*chat, context.Context, string) error {
	return func(c *chat, _ context.Context, _ string) error {
		c.setMode(to)
		c.remark(remark)
		return nil
	}
}

func (c *chat) plan(ctx context.Context, message string) error {
	if c.approver.Mode() == approval.Plan && message == "" {
		return switchTo(c.approver.BeforePlan(), "Plan mode is over.")(c, ctx, "")
	}
	c.setMode(approval.Plan)
	c.remark("The model can only look until /plan, /auto or /confirm.")
	if message == "" {
		return nil
	}
	return c.turn(ctx, message)
}

func (c *chat) diff(ctx context.Context, _ string) error {
	patch, omitted, err := c.Diff(ctx)
	if err != nil {
		return err
	}
	c.print(c.console.style().Patch(patch)...)
	for _, left := range omitted {
		c.remark(fmt.Sprintf("Not shown: %s (%s).", left.Path, left.Reason))
	}
	if patch == "" && len(omitted) == 0 {
		c.remark("Nothing has changed in this chat.")
	}
	return nil
}

func (c *chat) verify(ctx context.Context, _ string) error { return c.Verify(ctx) }

func (c *chat) reviewChange(ctx context.Context, revision string) error {
	report, err := c.Review(ctx, revision)
	c.print(c.console.style().Review(report, err == nil)...)
	return err
}

func (c *chat) commitChange(ctx context.Context, message string) error {
	id, err := c.Commit(ctx, message)
	if id != "" {
		c.remark(fmt.Sprintf("Committed %.10s.", id))
	}
	return err
}

func (c *chat) undo(ctx context.Context, _ string) error {
	report, err := c.Undo(ctx, false)
	if err != nil {
		return err
	}
	c.print(c.console.style().Undo(report)...)
	if len(report.Unclaimed) == 0 {
		return nil
	}
	answer, _ := c.console.read(ctx, prompt{question: "Take those back too?", fallback: "no", hint: "y does · Enter keeps them"})
	if !isYes(answer) {
		return nil
	}
	if report, err = c.Undo(ctx, true); err == nil {
		c.print(c.console.style().Undo(report)...)
	}
	return err
}

func (c *chat) cost(context.Context, string) error {
	c.print(c.console.style().Bill(c.display.status())...)
	return nil
}

func (c *chat) context(context.Context, string) error {
	c.print(c.console.style().Context(c.Conversation(), c.Window())...)
	return nil
}

func (c *chat) compact(ctx context.Context, _ string) error {
	before := c.display.status().Used
	if err := c.Compact(ctx); err != nil {
		return err
	}
	c.remark(fmt.Sprintf("From %s tokens to %s.", term.Tokens(before), term.Tokens(c.display.status().Used)))
	return nil
}

func (c *chat) clear(context.Context, string) error {
	c.Clear()
	c.approver.Forget()
	c.remark("The model starts afresh. The bill, /diff and /undo go on.")
	return nil
}

func (c *chat) model(ctx context.Context, argument string) error {
	words := append(strings.Fields(argument), "")
	switch {
	case argument == "":
		c.print(c.modelName())
		c.remark("To change it: /model ID, with a URL if it is on another server.")
		return nil
	case len(words) > 3:
		return errors.New("/model takes an id and at most a URL")
	}
	if err := c.SetModel(ctx, words[0], words[1]); err != nil {
		return err
	}
	c.display.setLimits(c.Window(), c.CostLimit())
	c.remark(c.modelName() + " takes over. Its first call finds nothing in the cache.")
	return nil
}

func (c *chat) modelName() string {
	start := c.display.status().Total.Start
	return plain.Visible(strings.TrimSuffix(start.Model+" at "+start.BaseURL, " at "))
}

// shell runs a `!command`, and shows each line of its output as it comes.
func (c *chat) shell(ctx context.Context, text string) error {
	if text == "" {
		return errors.New("give a command, as in !git status")
	}
	unfinished := ""
	ran, err := c.Command(ctx, text, func(output string) {
		lines := strings.Split(unfinished+plain.Text(output), "\n")
		unfinished = lines[len(lines)-1]
		c.print(lines[:len(lines)-1]...)
	})
	if unfinished != "" {
		c.print(unfinished)
	}
	c.warn(ran.Denial)
	if err == nil && ran.ExitCode != 0 {
		c.warn(fmt.Sprintf("Exit status %d.", ran.ExitCode))
	}
	return err
}
