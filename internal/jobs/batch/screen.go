package batch

import (
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/clipperhouse/displaywidth"

	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// maxLiveRows keeps the live table within a terminal, where it can be drawn over.
const maxLiveRows = 16

// Screen is the Display for a person: a row for each job that ends and, on a
// terminal, a live table of those that are running below them.
type Screen struct {
	Out   io.Writer
	Style term.Style
	Live  bool
	// Waits names the slow jobs if the screen is not Live.
	Waits *Waits
	// IDs are those of all the jobs.
	IDs []string

	mu      sync.Mutex
	running map[string]activity
	ended   []Result
	drawn   int // the rows of the live table
}

type activity struct {
	text string
	usd  float64
}

// Working implements Display.
func (s *Screen) Working(id, text string, usd float64) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.running == nil {
		s.running = map[string]activity{}
	}
	s.running[id] = activity{text, usd}
	if !s.Live {
		s.Waits.Now(id, text)
	}
	s.draw("")
}

// Ended implements Display. Of an earlier process's jobs, it repeats only the failures.
func (s *Screen) Ended(result Result, earlier bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.running, result.ID)
	s.Waits.Done(result.ID)
	s.ended = append(s.ended, result)
	if earlier && result.Status.OK() {
		return
	}
	paint, remark := s.Style.Bad, result.Reason
	if result.Status.OK() {
		paint = s.Style.Good
	}
	if result.Status == Validated {
		remark = strings.TrimSuffix(strings.TrimSuffix(result.Patch+", "+result.Branch, ", ")+"; "+result.Reason, "; ")
	}
	s.draw(s.row(paint(string(result.Status)), result.ID, result.Cost(), plain.Text(remark)) + "\n")
}

// Close takes the live table away.
func (s *Screen) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.Live = false
	s.draw("")
}

func (s *Screen) row(status, id, cost, remark string) string {
	const widestID = 40
	width := 0
	for _, other := range s.IDs {
		width = min(max(width, len(other)), widestID)
	}
	return JobRow(width, status, id, cost, remark)
}

// JobRow is the line of one job in a table that is printed as the jobs end.
func JobRow(idWidth int, status, id, cost, remark string) string {
	return term.Table{{Width: 10}, {Width: idWidth}, {Width: 8, AlignRight: true}, {}}.Row(status, id, cost, remark)
}

// draw prints text that stays, and the live table below it.
func (s *Screen) draw(text string) {
	if s.drawn > 0 {
		text = fmt.Sprintf("\r\x1b[%dA\x1b[J%s", s.drawn, text)
	}
	var rows []string
	if s.Live {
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
	total := sum(s.ended)
	for _, id := range slices.Sorted(maps.Keys(s.running)) {
		now := s.running[id]
		total.CostUSD += now.usd
		if len(rows) < maxLiveRows {
			rows = append(rows, s.row("running", id, term.Dollars(now.usd), plain.Visible(firstLine(now.text, 200))))
		}
	}
	return append(rows, fmt.Sprintf("%d of %d done, %d running, %s", len(s.ended), len(s.IDs), len(s.running), total.Cost()))
}

func sum(results []Result) (total Bill) {
	for _, result := range results {
		total.Calls += result.Calls
		total.CostUSD += result.CostUSD
		total.Unpriced = total.Unpriced || result.Unpriced
	}
	return total
}

// Summary counts the results, and sums their bills, in a line.
func Summary(results []Result) string {
	var parts []string
	counts, total := Count(results), sum(results)
	order := []Status{Validated, Unchanged, Failed, Errored, Unfinished}
	for _, status := range slices.Sorted(maps.Keys(counts)) { // a fleet has further ones
		if !slices.Contains(order, status) {
			order = append(order, status)
		}
	}
	for _, status := range order {
		if counts[status] > 0 {
			parts = append(parts, fmt.Sprint(counts[status], " ", status))
		}
	}
	return fmt.Sprintf("%s: %s; %s, %s",
		term.Plural(len(results), "job"), strings.Join(parts, ", "), term.Plural(total.Calls, "model call"), total.Cost())
}
