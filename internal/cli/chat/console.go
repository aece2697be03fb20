package chat

import (
	"context"
	"io"
	"os"

	"twa/internal/cli/approval"
	"twa/internal/view/term"
)

// console is where a chat meets its user. It is safe for concurrent use, but has one reader at a time.
type console interface {
	style() term.Style

	// interactive reports whether a person is there to answer questions that they did not expect.
	interactive() bool

	// show prints lines for good, and below them the view if it can be redrawn.
	show(lines []string, v view)

	// read returns the next input, trimmed. The error is io.EOF if the user leaves.
	read(ctx context.Context, p prompt) (string, error)

	// typed removes and returns what take accepts of the input that was sent while nobody read.
	typed(take func(text string) bool) []string

	// busy names what Esc and Ctrl+C stop; nil if nothing is running.
	busy(stop func())

	close()
}

// view is the part of the screen that changes.
type view struct {
	pending []string // of the reply that is streaming
	waiting string
	folded  []folded // oldest first
	status  term.Status
	mode    approval.Mode
}

// prompt says what is being read. The zero prompt reads a message.
type prompt struct {
	question, hint string
	fallback       string // what Enter alone answers
	secret         bool
}

// label is what stands in front of the cursor.
func (p prompt) label(style term.Style, m approval.Mode) string {
	switch {
	case p.question != "":
		return style.Bold(p.question) + " "
	case m == "":
		return style.Accent("› ")
	case m == approval.Auto:
		return style.Accent(string(m) + " › ")
	}
	return style.Warn(string(m) + " › ")
}

// openConsole gives a terminal the editor. Plain lines have none.
func openConsole(in io.Reader, out io.Writer, editor input) (console, error) {
	if keyboard := term.TerminalOf(in); keyboard != nil && term.CanRedraw(out, os.Getenv) {
		return openTerminal(keyboard, term.TerminalOf(out), editor)
	}
	return newLines(in, out), nil
}
