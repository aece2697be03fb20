package jobs

import (
	"fmt"
	"io"
	"sync"
	"time"

	"twa/internal/text/plain"
	"twa/internal/view/term"
)

// Waits names slow work in plain lines, where no live table shows it.
type Waits struct {
	Out io.Writer

	mu    sync.Mutex
	waits map[string]*wait
}

type wait struct {
	activity string
	timer    *time.Timer // nil once the activity has been named
}

// Now says what id is doing. A change does not start the clock again, or a
// hundred short runs of a check would go unnamed.
func (w *Waits) Now(id, activity string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.waits == nil {
		w.waits = map[string]*wait{}
	}
	now := w.waits[id]
	if now == nil {
		now = &wait{}
		w.waits[id] = now
	}
	if now.timer == nil && activity != now.activity {
		now.timer = time.AfterFunc(term.PlainPatience, func() { w.name(id) })
	}
	now.activity = activity
}

func (w *Waits) name(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now := w.waits[id]; now != nil {
		fmt.Fprintln(w.Out, plain.Visible("… "+id+": "+FirstLine(now.activity, 200)))
		now.timer = nil
	}
}

// Done says that id has ended.
func (w *Waits) Done(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if now := w.waits[id]; now != nil && now.timer != nil {
		now.timer.Stop()
	}
	delete(w.waits, id)
}
