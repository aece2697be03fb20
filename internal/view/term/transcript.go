package term

import (
	"strings"

	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// Transcript turns a chat's events into lines that never change once they are
// shown. Its zero value is ready.
type Transcript struct {
	// Waiting is what the chat is now waiting for, if it is at work.
	Waiting string

	events   events
	reply    markdown
	streamed bool
	last     runlog.Type // of the event that gave the latest lines
	turn     runlog.Summary
}

// Apply returns the lines that an event adds.
func (t *Transcript) Apply(s Style, event runlog.Event) []string {
	if event.Type == runlog.TypeTurn {
		t.turn, t.last = runlog.Summary{}, ""
	} else if event.Type == runlog.TypeMessage && event.Text != "" {
		t.last = "" // the user's words have been shown
	}
	t.turn.Apply(event)
	t.Waiting = waitingAfter(event, t.Waiting)
	switch event.Type {
	case runlog.TypeDelta:
		t.streamed = true
		return t.spaced(runlog.TypeReply, t.reply.write(s, event.Text))
	case runlog.TypeReply:
		var lines []string
		if !t.streamed {
			lines = t.reply.write(s, event.Message.Text)
		}
		t.streamed = false
		return append(t.spaced(event.Type, lines), t.endReply(s)...)
	case runlog.TypeSpend: // the stream has ended, and after a failure the reply starts afresh
		t.streamed = t.streamed && !event.Spend.Failed
		return t.endReply(s)
	case runlog.TypeEnd:
		t.streamed = false
		return append(t.endReply(s), t.spaced(event.Type, s.turnEnd(t.turn))...)
	}
	return t.spaced(event.Type, t.events.lines(s, event))
}

// Pending is the part of the streaming reply that may yet change.
func (t *Transcript) Pending(s Style) []string {
	lines := t.reply.pending(s)
	if len(lines) > 0 && t.last != runlog.TypeReply {
		return append([]string{""}, lines...)
	}
	return lines
}

func (t *Transcript) endReply(s Style) []string {
	lines := t.reply.pending(s)
	t.reply = markdown{}
	return t.spaced(runlog.TypeReply, lines)
}

// spaced sets the model's words apart from what is around them.
func (t *Transcript) spaced(kind runlog.Type, lines []string) []string {
	if len(lines) == 0 {
		return nil
	}
	last := t.last
	t.last = kind
	if last == "" || (last == runlog.TypeReply) != (kind == runlog.TypeReply) {
		return append([]string{""}, lines...)
	}
	return lines
}

// turnEnd says what a turn cost, and why it stopped if it is not done.
func (s Style) turnEnd(turn runlog.Summary) (lines []string) {
	switch end := turn.End; {
	case end.Stop == runlog.Submitted:
		lines = splitLines(plain.Text(end.Answer))
	case end.Stop == runlog.Interrupted:
		lines = s.Notice("Interrupted. The conversation is kept.")
	case !end.Stop.Done():
		lines = splitLines(s.outcome(end))
	}
	if turn.Calls == 0 {
		return lines
	}
	return append(lines, s.Faint(strings.Join([]string{
		Plural(turn.Calls, "call"),
		Tokens(turn.Usage.Input()) + " in",
		Tokens(turn.Usage.Output) + " out",
		cost(turn),
		Duration(turn.Duration()),
	}, " · ")))
}

// Said shows a message of the user.
func (s Style) Said(text string) (rows []string) {
	lead := s.Accent("› ")
	for _, line := range splitLines(expandTabs(plain.Text(text))) {
		rows, lead = append(rows, s.Wrap(s.words(line, ";1"), lead, indent)...), indent
	}
	return rows
}
