package chat

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"twa/internal/cli/approval"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/view/term"
)

// display derives all that the console shows from the run's events. It is safe for concurrent use.
type display struct {
	console  console
	stateDir string

	mu             sync.Mutex
	transcript     term.Transcript
	conversation   runlog.Conversation
	standing       term.Status
	mode           approval.Mode
	firstCostLimit float64
	seenDiffs      map[string]bool // shown whole for approval, and so not again
	folded         []folded
	call           model.Call // the latest
	past           past
}

func newDisplay(console console, stateDir string) *display {
	return &display{
		console: console, stateDir: stateDir, conversation: runlog.Conversation{Name: runlog.Main}, seenDiffs: map[string]bool{},
	}
}

// apply is the run's listener.
func (d *display) apply(event runlog.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.take(event)
	if event.Type != runlog.TypeDelta {
		d.measure()
	}
}

func (d *display) take(event runlog.Event) {
	d.standing.Total.Apply(event)
	d.conversation.Apply(event)
	if event.Type == runlog.TypeResult && d.seenDiffs[approval.ChangedLines(event.Outcome.Diff)] {
		delete(d.seenDiffs, approval.ChangedLines(event.Outcome.Diff))
		outcome := *event.Outcome
		outcome.Diff, event.Outcome = "", &outcome
	}
	lines := d.transcript.Apply(d.console.style(), event)
	if event.Type == runlog.TypeCall {
		d.call = *event.Call
	} else if event.Type == runlog.TypeResult && slices.ContainsFunc(lines, func(line string) bool { return strings.Contains(line, "…") }) {
		d.folded = append(d.folded, folded{d.call, event, savedOutput(event.Message.Text, d.stateDir)})
	}
	d.show(lines)
}

func (d *display) measure() {
	if d.conversation.Open != nil {
		d.standing.Used = d.conversation.Tokens()
	}
	d.show(nil)
}

func (d *display) show(lines []string) {
	d.console.show(lines, view{
		pending: d.transcript.Pending(d.console.style()),
		waiting: d.transcript.Waiting,
		folded:  d.folded,
		status:  d.standing,
		mode:    d.mode,
	})
}

// change alters the display, and shows it with the given lines.
func (d *display) change(lines []string, alter func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	alter()
	d.show(lines)
}

func (d *display) print(lines []string) { d.change(lines, func() {}) }

// rest says that nothing is being waited for.
func (d *display) rest() { d.change(nil, func() { d.transcript.Waiting = "" }) }

func (d *display) setMode(to approval.Mode) { d.change(nil, func() { d.mode = to }) }

func (d *display) omitDiff(diff string) {
	d.change(nil, func() { d.seenDiffs[approval.ChangedLines(diff)] = true })
}

func (d *display) setLimits(window int, cost float64) {
	d.change(nil, func() {
		d.standing.Window, d.standing.CostLimit = window, cost
		d.firstCostLimit = cmp.Or(d.firstCostLimit, cost)
	})
}

func (d *display) status() term.Status {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.standing
}
