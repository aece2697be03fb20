package term

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	tickInterval = 250 * time.Millisecond

	// A stream that pauses within a line is given this long to go on, before
	// the line is ended to make room for the indicator.
	midLinePatience = 3 * time.Second

	// PlainPatience is how long a wait lasts before a screen that cannot redraw names it in a line.
	PlainPatience = 30 * time.Second
)

// EraseLine empties the cursor's line, and returns to its start.
const EraseLine = "\r\x1b[K"

// screen writes text, and keeps a waiting indicator on the line below it. It
// changes no mode of the terminal, so a killed twa leaves nothing to restore.
type screen struct {
	w     io.Writer
	style Style

	written   time.Time
	midLine   bool
	indicated bool

	waitingFor string // empty: no indicator
	since      time.Time
	named      bool // in a plain line
}

func (s *screen) write(text string) {
	if text == "" {
		return
	}
	s.erase()
	// A closed pipe must not stop a run that has been paid for.
	_, _ = io.WriteString(s.w, text)
	s.written, s.midLine = time.Now(), !strings.HasSuffix(text, "\n")
}

func (s *screen) endLine() {
	if s.midLine {
		s.write("\n")
	}
}

func (s *screen) lines(lines ...string) {
	if len(lines) > 0 {
		s.endLine()
		s.write(strings.Join(lines, "\n") + "\n")
	}
}

func (s *screen) wait(what string) {
	s.erase()
	s.waitingFor, s.since, s.named = what, time.Now(), false
}

func (s *screen) erase() {
	if s.indicated {
		_, _ = io.WriteString(s.w, EraseLine)
		s.indicated = false
	}
}

// Spinner is the nth frame of the sign that twa is waiting.
func Spinner(n int) string {
	frames := []rune("⠋⠙⠸⠴⠦⠇")
	return string(frames[n%len(frames)])
}

// tick redraws the indicator.
func (s *screen) tick() {
	quiet := time.Since(s.written)
	if s.waitingFor == "" || quiet < tickInterval || (s.midLine && quiet < midLinePatience) {
		return
	}
	elapsed := time.Since(s.since)
	if !s.style.Color {
		if min(quiet, elapsed) >= PlainPatience && !s.named {
			s.lines("… " + s.waitingFor)
			s.named = true
		}
		return
	}
	s.endLine()
	clock := " " + elapsed.Truncate(time.Second).String()
	// A line that reached the last column could wrap, and not be erased.
	label := s.style.clip(s.waitingFor, len(clock)+3)
	fmt.Fprint(s.w, EraseLine, s.style.Faint(Spinner(int(elapsed/tickInterval))+" "+label+clock))
	s.indicated = true
}
