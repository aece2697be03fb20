package term

import (
	"cmp"
	"io"
	"strings"
	"sync"
	"time"

	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// Trace shows a run as it happens. Its Apply is a runlog.Listener.
type Trace struct {
	mu     sync.Mutex
	style  Style
	screen screen
	ticker *time.Timer // set while the indicator needs redrawing

	events       events
	total        runlog.Summary
	conversation string // whose events were shown last

	stream   plain.Stream
	streamed bool   // some of the coming reply is on the screen
	held     string // white space that counts only if more text follows
	said     string // the latest reply
}

// NewTrace returns a trace that writes to w. Close it before writing to w again.
func NewTrace(w io.Writer, style Style) *Trace {
	return &Trace{style: style, screen: screen{w: w, style: style}, conversation: runlog.Main}
}

// Apply shows one event.
func (t *Trace) Apply(event runlog.Event) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.total.Apply(event)
	switch event.Type {
	case runlog.TypeStart:
		t.screen.lines(t.style.Faint(plain.Visible(cmp.Or(event.Start.Model, "twa") + " in " + event.Start.Workspace)))
		t.wait("starting")
	case runlog.TypeDelta:
		t.delta(event)
	case runlog.TypeSpend:
		t.spend(event)
	case runlog.TypeReply:
		t.reply(event)
	case runlog.TypeEnd:
		t.finish()
	default:
		t.show(event, t.events.lines(t.style, event)...)
	}
	if what := waitingAfter(event, t.screen.waitingFor); what != t.screen.waitingFor {
		t.wait(what)
	}
}

// Close takes the waiting indicator away and ends the last line.
func (t *Trace) Close() {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.finish()
}

// Unshown returns a run's totals less the answer and the checks that the trace ends on,
// so that a summary on the same screen does not repeat them.
func (t *Trace) Unshown(run runlog.Summary) runlog.Summary {
	t.mu.Lock()
	defer t.mu.Unlock()
	if strings.TrimSpace(run.End.Answer) == strings.TrimSpace(t.said) {
		run.End.Answer = ""
	}
	if run.Verification != nil && t.events.verdict != nil {
		run.Verification = &runlog.Verification{Verdict: run.Verification.Verdict}
	}
	return run
}

func (t *Trace) finish() {
	t.endStream()
	t.wait("")
}

// show writes whole lines, under a heading if they are from another conversation than the last.
func (t *Trace) show(event runlog.Event, lines ...string) {
	if len(lines) > 0 {
		t.endStream()
		t.enter(event.Conversation)
		t.screen.lines(lines...)
	}
}

func (t *Trace) enter(conversation string) {
	if conversation != "" && conversation != t.conversation {
		t.conversation = conversation
		t.screen.lines(t.style.Bold("[" + plain.Visible(conversation) + "]"))
	}
}

// delta streams the main conversation alone. Others may run side by side, so
// their replies are shown whole.
func (t *Trace) delta(event runlog.Event) {
	if event.Conversation != runlog.Main {
		return
	}
	text := t.held + t.stream.Clean(event.Text)
	words := strings.TrimRight(text, " \t\n")
	t.held = text[len(words):]
	if words == "" {
		return
	}
	if !t.screen.midLine { // the reply starts here, or something has broken its line
		words = strings.TrimLeft(words, "\n")
	}
	t.enter(event.Conversation)
	t.screen.write(words)
	t.streamed = true
}

func (t *Trace) endStream() {
	t.screen.write(t.stream.Flush())
	t.screen.endLine()
	t.held = ""
}

func (t *Trace) spend(event runlog.Event) {
	t.show(event, t.style.Spend(*event.Spend, t.total))
	if event.Spend.Failed && event.Conversation == runlog.Main {
		t.streamed = false // what was streamed is no part of the next attempt
	}
}

func (t *Trace) reply(event runlog.Event) {
	t.said = event.Message.Text
	if event.Conversation == runlog.Main && t.streamed {
		t.endStream()
		t.streamed = false
		return
	}
	t.show(event, splitLines(plain.Text(event.Message.Text))...)
}

// wait names what the indicator shows; "" takes it away.
func (t *Trace) wait(what string) {
	t.screen.wait(what)
	if what != "" && t.ticker == nil {
		t.ticker = time.AfterFunc(tickInterval, t.tick)
	}
}

func (t *Trace) tick() {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.screen.waitingFor == "" {
		t.ticker = nil
		return
	}
	t.screen.tick()
	t.ticker.Reset(tickInterval)
}
