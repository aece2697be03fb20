package formats

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

const (
	maxWarnings = 5

	// Events are held back to put them in order, but never more than this many.
	maxHeld = 256
)

// builder turns what a parser finds into events in twa's order: a start, and in
// each conversation an open, then spend, reply, and each call with its result.
type builder struct {
	yield   func(runlog.Event) bool
	stopped bool
	record  Record

	// A parser fills these in as it learns them.
	start  runlog.Start
	end    runlog.End
	totals totals
	now    time.Time

	started bool
	opening []runlog.Event // held until the first reply, so that the start can name task and model
	threads map[string]*thread
	seen    Seen
	history *Seen // shared with other runs, or nil
	copied  bool
}

// totals are the figures that a file states for a whole run.
type totals struct {
	calls int
	usage model.Usage
	cost  *float64
	ended time.Time
}

func newBuilder(format Format, yield func(runlog.Event) bool) *builder {
	return &builder{
		yield:   yield,
		record:  Record{Empty: true},
		start:   runlog.Start{Format: runlog.Format, Agent: string(format)},
		threads: map[string]*thread{},
	}
}

// at moves the clock, for formats that have one.
func (b *builder) at(t time.Time) {
	if !t.IsZero() {
		b.now = t
	}
}

// repeats reports whether the run has had the id before.
func (b *builder) repeats(id string) bool { return b.seen.repeats(id, 1<<18) }

// copies reports whether another run has had the id, which is unique together with its qualifier.
func (b *builder) copies(id, qualifier string) bool {
	copied := b.history != nil && id != "" && b.history.repeats(id+" "+qualifier, 1<<21)
	if copied && !b.copied {
		b.copied = true
		b.warn("history that was copied from another run is counted there")
	}
	return copied
}

func (b *builder) warn(format string, args ...any) {
	if len(b.record.Warnings) < maxWarnings {
		b.record.Warnings = append(b.record.Warnings, fmt.Sprintf(format, args...))
	}
}

func (b *builder) main() *thread { return b.thread(runlog.Main) }

func (b *builder) thread(name string) *thread {
	name = cmp.Or(name, runlog.Main)
	if b.threads[name] == nil {
		b.threads[name] = &thread{out: b, name: name}
	}
	return b.threads[name]
}

func (b *builder) emit(event runlog.Event) {
	if !b.started && event.Spend == nil && len(b.opening) < maxHeld {
		b.opening = append(b.opening, event)
		return
	}
	if event.Spend != nil {
		b.start.Model = cmp.Or(b.start.Model, event.Spend.Model)
		event.Spend.Model = cmp.Or(event.Spend.Model, b.start.Model)
	}
	b.begin(event.Time)
	b.send(event)
}

// begin sends the start and the events that waited for it.
func (b *builder) begin(now time.Time) {
	if b.started {
		return
	}
	b.started = true
	for _, event := range slices.Backward(b.opening) {
		now = cmp.Or(event.Time, now)
	}
	b.send(runlog.Event{Type: runlog.TypeStart, Time: now, Start: new(b.start)})
	for _, event := range b.opening {
		event.Time = cmp.Or(event.Time, now)
		b.send(event)
	}
	b.opening = nil
}

func (b *builder) send(event runlog.Event) {
	if !b.stopped {
		b.record.Apply(event)
		b.record.Empty = false
		b.stopped = !b.yield(event)
	}
}

// finish ends the run, which err has cut short if it is not nil.
func (b *builder) finish(err error) {
	if err != nil && !errors.Is(err, errStopped) {
		b.record.Warnings = append(b.record.Warnings, err.Error())
	}
	if len(b.threads) == 0 { // twa's own log needs no building
		return
	}
	for _, name := range slices.Sorted(maps.Keys(b.threads)) {
		b.threads[name].flush()
	}
	b.at(b.totals.ended)
	b.begin(b.now)
	if v := b.record.Verification; v != nil {
		b.send(runlog.Event{Type: runlog.TypeVerify, Time: b.now, Verification: v})
	}
	if b.end.Stop != "" {
		b.send(runlog.Event{Type: runlog.TypeEnd, Time: b.now, End: new(b.end)})
	}
	b.record.Start, b.record.Latest = b.start, b.now
	if b.record.Began.IsZero() {
		b.record.Began = b.now
	}
	b.totals.overrule(&b.record.Summary)
}

// overrule prefers a file's totals to the sum of its calls, which may leave
// out side calls and replies that could not be parsed.
func (t totals) overrule(run *runlog.Summary) {
	run.Calls = cmp.Or(t.calls, run.Calls)
	if !t.usage.Zero() {
		read, written := cmp.Or(t.usage.CacheRead, run.Usage.CacheRead), cmp.Or(t.usage.CacheWrite, run.Usage.CacheWrite)
		estimated, hour := run.Usage.Estimated, cmp.Or(t.usage.CacheWriteHour, run.Usage.CacheWriteHour)
		run.Usage = splitUsage(t.usage.Input(), read, written, t.usage.Output)
		run.Usage.Estimated, run.Usage.CacheWriteHour = estimated, min(hour, run.Usage.CacheWrite)
	}
	if t.cost != nil {
		run.CostUSD, run.Unpriced = *t.cost, false
	}
	// Other agents write zero for a model whose price they do not know.
	if run.CostUSD == 0 && run.Start.Agent != string(Log) && (t.cost == nil || !run.Usage.Zero()) {
		run.Unpriced = true
	}
}
