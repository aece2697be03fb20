package replay

import (
	"io"
	"strings"

	"twa/internal/view/term"
)

const (
	eraseBelow = "\x1b[J"

	// To write a note: make sure of a line below, save the cursor, go there and stop wrapping.
	enterNote = "\x1bD\x1bM\x1b7\x1b[B\r\x1b[?7l"
	leaveNote = "\x1b[?7h\x1b8"
)

// screen is an output that can keep a note on the line below the cursor.
type screen struct {
	out     io.Writer
	redraw  bool
	note    string
	midLine bool
	err     error
}

func (s *screen) write(text string) {
	if text != "" {
		s.midLine = !strings.HasSuffix(text, "\n") && text != term.EraseLine
		s.draw(text, s.note)
	}
}

func (s *screen) setNote(note string) {
	if s.redraw && note != s.note {
		s.draw("", note)
	}
}

// draw uses one write, so that the note does not flicker.
func (s *screen) draw(text, note string) {
	if s.note != "" {
		text = eraseBelow + text
	}
	if s.note = note; note != "" {
		text += enterNote + note + leaveNote
	}
	if s.err == nil {
		_, s.err = io.WriteString(s.out, text)
	}
}

func (s *screen) clean() {
	s.setNote("")
	if s.midLine {
		s.write("\n")
	}
}
