package chat

import (
	"strings"

	"twa/internal/runlog"
)

// past is what showing the events from before a resume has to remember.
type past struct {
	turn     string            // the id of the latest
	requests map[string]string // the first line of each, by id
}

// recall shows an event from before a resume, as it was shown then.
func (d *display) recall(event runlog.Event) {
	d.mu.Lock()
	defer d.mu.Unlock()
	style := d.console.style()
	switch {
	case event.Type == runlog.TypeNotice:
		return
	case event.Type == runlog.TypeTurn:
		d.past.turn = event.Text
	case event.Type == runlog.TypeMessage && event.Text != "":
		d.show(style.Said(d.past.said(event.Text, d.standing.Total.Start.Task)))
	case event.Type == runlog.TypeUndo:
		d.show(append(style.Remark("Undid “"+d.past.requests[event.Text]+"”"), ""))
	}
	if d.take(event); event.Type == runlog.TypeEnd {
		d.show([]string{""})
	}
}

// said returns the user's own words. A one-shot run has sent its task inside a template.
func (p *past) said(text, task string) string {
	if p.requests == nil {
		if p.requests = map[string]string{}; task != "" {
			text = task
		}
	}
	if p.requests[p.turn] == "" {
		p.requests[p.turn], _, _ = strings.Cut(text, "\n")
	}
	return text
}
