package jobs

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"sync"

	"github.com/clipperhouse/displaywidth"

	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// maxLiveRows keeps the live table within a terminal, where it can be drawn over.
const maxLiveRows = 16

// Screen shows a line for each job that ends. On a terminal, a live table of the running jobs
// follows them, and elsewhere the slow ones are named. It is safe for concurrent use.
type Screen struct {
	Out   io.Writer
	Style term.Style
	// Trace shows all that agents do instead. It suits one job at a time.
	Trace bool

	mu            sync.Mutex
	live          bool
	waits         Waits
	jobs, idWidth int
	running       map[string]activity
	done          int
	bill          Bill // of the jobs that are done
	drawn         int  // the rows of the live table
}

type activity struct {
	text string
	usd  float64
}

// NewScreen returns a screen on out that names slow jobs on errOut.
func NewScreen(out, errOut io.Writer) *Screen {
	return &Screen{
		Out: out, Style: term.StyleFor(out, os.Getenv), live: term.CanRedraw(out, os.Getenv),
		waits: Waits{Out: errOut}, running: map[string]activity{},
	}
}

// Expect makes room for a job. It is called for all before the first starts.
func (s *Screen) Expect(id string) {
	const widestID = 40
	s.jobs, s.idWidth = s.jobs+1, min(max(s.idWidth, len(id)), widestID)
}

// Working says what a job is doing now, and what it has cost.
func (s *Screen) Working(id, text string, usd float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.Trace {
		return
	}
	s.running[id] = activity{text, usd}
	if !s.live {
		s.waits.Now(id, text)
	}
	s.draw("")
}

// Follow returns who shows the events of a job's agent, until done. Each activity begins with label.
func (s *Screen) Follow(id, label string, usd float64) (show runlog.Listener, done func()) {
	if s.Trace {
		s.Print("\n" + s.Style.Bold(id))
		trace := term.NewTrace(s.Out, s.Style)
		return trace.Apply, trace.Close
	}
	s.Working(id, label, usd)
	return func(event runlog.Event) {
		switch event.Type {
		case runlog.TypeSpend:
			usd += *cmp.Or(event.Spend.CostUSD, new(0.0))
		case runlog.TypeCall:
			s.Working(id, label+": "+event.Call.Name, usd)
		case runlog.TypeWait:
			s.Working(id, label+": "+event.Text, usd)
		case runlog.TypeMessage, runlog.TypeResult:
			s.Working(id, label+": thinking", usd)
		}
	}, func() {}
}

// Ended takes a job out of the live table, and returns how many are done and what they cost.
func (s *Screen) Ended(id string, bill Bill) (done int, total Bill) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, id)
	s.waits.Done(id)
	s.done, s.bill = s.done+1, s.bill.Plus(bill)
	return s.done, s.bill
}

// Print shows a line that stays.
func (s *Screen) Print(line string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.draw(line + "\n")
}

// Warn shows a line about no one job.
func (s *Screen) Warn(text string) { s.Print("twa: " + plain.Text(text)) }

// Close takes the live table away.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.live = false
	s.draw("")
}

// Row is the line of a job, in the columns of the live table.
func (s *Screen) Row(status, id, cost, remark string) string {
	return Row(s.idWidth, status, id, cost, remark)
}

// Row is the line of one job in a table that is printed as the jobs end.
func Row(idWidth int, status, id, cost, remark string) string {
	return term.Table{{Width: 10}, {Width: idWidth}, {Width: 8, AlignRight: true}, {}}.Row(status, id, cost, remark)
}

// draw prints text that stays, and the live table below it.
func (s *Screen) draw(text string) {
	if s.drawn > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J%s", s.drawn, text)
	}
	var rows []string
	if s.live && len(s.running) > 0 {
		rows = s.liveRows()
	}
	for _, row := range rows {
		if s.Style.Width > 0 {
			row = displaywidth.TruncateString(row, s.Style.Width-1, "…")
		}
		text += s.Style.Faint(row) + "\n"
	}
	if s.drawn = len(rows); text != "" {
		fmt.Fprint(s.Out, text)
	}
}

func (s *Screen) liveRows() (rows []string) {
	total := s.bill
	for _, id := range slices.Sorted(maps.Keys(s.running)) {
		now := s.running[id]
		total.CostUSD += now.usd
		if len(rows) < maxLiveRows {
			rows = append(rows, s.Row("running", id, term.Dollars(now.usd), plain.Visible(FirstLine(now.text, 200))))
		}
	}
	return append(rows, fmt.Sprintf("%d of %d done, %d running, %s", s.done, s.jobs, len(s.running), total.Cost()))
}

// FirstLine is the start of a text, short enough for a table or a title.
func FirstLine(text string, limit int) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	if runes := []rune(line); len(runes) > limit {
		return string(runes[:limit-1]) + "…"
	}
	return line
}
