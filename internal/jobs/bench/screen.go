package bench

import (
	"fmt"
	"io"
	"strings"
	"sync"

	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// Screen is the Display for a person: a line for each attempt that ends, and
// either the agent's trace or a progress bar.
type Screen struct {
	Out   io.Writer
	Style term.Style
	// Trace shows what agents do. It suits one job at a time.
	Trace bool
	// Bar keeps a progress bar on the last line. It needs a terminal, and no Trace.
	Bar bool

	mu  sync.Mutex
	bar string
}

// Watch implements Display.
func (s *Screen) Watch(attempt Result) (runlog.Listener, func()) {
	if !s.Trace {
		return func(runlog.Event) {}, func() {}
	}
	s.print("\n" + s.Style.Bold(attempt.name()+" ("+attempt.Arm+")") + "\n")
	trace := term.NewTrace(s.Out, s.Style)
	return trace.Apply, trace.Close
}

// Progress implements Display.
func (s *Screen) Progress(p Progress, ended *Result) {
	if s.Bar {
		const width = 20
		filled := width * p.Done / max(1, p.Total)
		s.setBar(fmt.Sprintf("[%s%s] %d/%d, %d passed, %s", strings.Repeat("#", filled), strings.Repeat("-", width-filled), p.Done, p.Total, p.Passed, term.Dollars(p.SpentUSD)))
	}
	if ended == nil {
		return
	}
	paint := s.Style.Warn
	switch ended.Status {
	case Pass, Ungraded:
		paint = s.Style.Good
	case Fail, NotSubmitted:
		paint = s.Style.Bad
	}
	line := fmt.Sprintf("%d/%d %s %s (%s), %s so far", p.Done, p.Total, paint(ended.Status.label()), ended.name(), ended.Arm, term.Dollars(p.SpentUSD))
	s.print(strings.TrimSuffix(line+": "+ended.remark(), ": ") + "\n")
}

// Warn implements Display.
func (s *Screen) Warn(text string) { s.print("twa: " + plain.Text(text) + "\n") }

// Close takes the bar away.
func (s *Screen) Close() { s.setBar("") }

func (s *Screen) setBar(bar string) {
	s.mu.Lock()
	s.bar = bar
	s.mu.Unlock()
	s.print("")
}

func (s *Screen) print(text string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Bar {
		text = term.EraseLine + text + s.bar
	}
	fmt.Fprint(s.Out, text)
}
