// Package term shows a run to a person. It reads the run log's events and never
// drives a run. Whatever a model or a command wrote is neutralised here, so
// callers pass text in as it came.
package term

import (
	"io"
	"os"

	xterm "golang.org/x/term"
)

// Style is what an output can show. The zero Style is plain text, as for a pipe.
//
// It uses the terminal's own red, green, magenta and cyan, which every theme keeps
// readable, so it need not ask whether the background is light or dark.
type Style struct {
	Color bool // also: a line may be redrawn
	Width int  // in columns; 0 if there is no edge

	// ExpandKey, if set, names the key that shows what a preview leaves out.
	ExpandKey string
}

// StyleFor looks at w and the environment. It sends the terminal no query.
func StyleFor(w io.Writer, getenv func(string) string) Style {
	file := TerminalOf(w)
	if file == nil {
		return Style{}
	}
	width, _, err := xterm.GetSize(int(file.Fd()))
	if err != nil || width <= 0 {
		width = 80
	}
	return Style{Color: getenv("NO_COLOR") == "" && CanRedraw(w, getenv), Width: width}
}

// CanRedraw reports whether w can erase what it has shown. NO_COLOR has no say in that.
func CanRedraw(w io.Writer, getenv func(string) string) bool {
	return TerminalOf(w) != nil && getenv("TERM") != "dumb"
}

// TerminalOf returns nil unless stream is a terminal.
func TerminalOf(stream any) *os.File {
	if file, ok := stream.(*os.File); ok && xterm.IsTerminal(int(file.Fd())) {
		return file
	}
	return nil
}

// Bold marks what the eye should find first.
func (s Style) Bold(text string) string { return s.paint("1", text) }

// Faint marks detail.
func (s Style) Faint(text string) string { return s.paint("2", text) }

// Bad marks failures and removed lines.
func (s Style) Bad(text string) string { return s.paint("31", text) }

// Good marks passes and added lines.
func (s Style) Good(text string) string { return s.paint("32", text) }

// Warn marks what needs attention. Yellow would vanish on a light background.
func (s Style) Warn(text string) string { return s.paint("35", text) }

// Accent marks code in prose, and the user's own place on the screen.
func (s Style) Accent(text string) string { return s.paint("36", text) }

func (s Style) paint(code, text string) string {
	if !s.Color || text == "" {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}
