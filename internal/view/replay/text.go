package replay

import (
	"slices"
	"strings"
	"time"

	"github.com/clipperhouse/displaywidth"

	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// Color is one of the terminal's own colours, by its code.
type Color string

// The colours.
const (
	Red     Color = "31"
	Green   Color = "32"
	Yellow  Color = "33"
	Blue    Color = "34"
	Magenta Color = "35"
	Cyan    Color = "36"
)

// Bold is the colour in bold type.
func (c Color) Bold() Color { return "1;" + c }

// Paint colours text, which may come from anywhere.
func (p *Player) Paint(color Color, text string) string {
	if text = plain.Text(text); !p.Style.Color {
		return text
	}
	return "\x1b[" + string(color) + "m" + text + "\x1b[0m"
}

// Pace is how text appears: so many characters, then a delay. The zero Pace is all at once.
type Pace struct {
	Chunk int
	Delay time.Duration
}

// Type shows a painted label, types a text after it, and ends the line. The text
// may come from anywhere: it loses its control sequences here.
func (p *Player) Type(label, text string, pace Pace) {
	text = p.fit(label, text)
	if p.Fast || pace.Delay <= 0 {
		p.Print(label + text)
		return
	}
	p.write(label)
	for chunk := range slices.Chunk([]rune(text), max(pace.Chunk, 1)) {
		p.write(string(chunk))
		p.Wait(pace.Delay)
	}
	p.write("\n")
}

// fit cleans a text, and wraps it to follow a label. The last column stays free,
// because a cursor that waits there to wrap cannot be saved.
func (p *Player) fit(label, text string) string {
	if text = strings.TrimRight(plain.Text(text), " \t\n"); p.Style.Width == 0 {
		return text
	}
	return term.Fold(text, p.Style.Width-1, displaywidth.String(plain.Text(label)))
}

// Shorten cuts a text to limit characters, and marks the cut.
func Shorten(text string, limit int) string {
	for at := range text {
		if limit--; limit < 0 {
			return text[:at] + "..."
		}
	}
	return text
}
