package runlog

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"twa/internal/base/rawjson"
	"twa/internal/text/secret"
)

// Listener receives every event of a log, in order, one at a time. It must not
// append to that log.
type Listener func(Event)

// Log writes a run's events as they happen. It is safe for concurrent use. The
// zero Log hides no secrets. A Log tells its listeners, but stores nothing until Create.
type Log struct {
	mu        sync.Mutex
	file      *os.File
	listeners []Listener
	masker    *masker // nil in the zero Log
	err       error
}

// New returns a log that hides secrets in every event that enters it.
func New(secrets *secret.Masker) *Log {
	return &Log{masker: &masker{secrets: secrets, streams: map[string]*secret.Stream{}}}
}

// Create stores all later events in a new file, readable by its owner alone.
func (l *Log) Create(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return fmt.Errorf("create run log: %w", err)
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL|os.O_APPEND, 0o600)
	if err != nil {
		return fmt.Errorf("create run log: %w", err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.file = file
	return lock(file)
}

// Listen adds a listener for all later events.
func (l *Log) Listen(listener Listener) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.listeners = append(l.listeners, listener)
}

// Append masks the event, stores it and then tells the listeners. A failure
// to store is kept for Err, so that callers need not check each event.
func (l *Log) Append(event Event) { l.Record(event) }

// Record is Append, and returns the event as it was logged.
func (l *Log) Record(event Event) Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	if event.Time.IsZero() {
		event.Time = time.Now()
	}
	switch {
	case l.masker == nil:
	case event.Type == TypeDelta:
		if event = l.masker.delta(event); event.Text == "" {
			return event
		}
	default:
		for _, rest := range l.masker.flush(event) {
			l.publish(rest)
		}
		event = l.masker.event(event)
	}
	l.publish(event)
	return event
}

func (l *Log) publish(event Event) {
	if l.file != nil && l.err == nil && event.Type != TypeDelta && event.Type != TypeWait {
		// One write a line, unbuffered: a killed process loses at most its last event.
		if err := rawjson.NewEncoder(l.file).Encode(event); err != nil {
			l.err = fmt.Errorf("write run log: %w", err)
		}
	}
	for _, listener := range l.listeners {
		listener(event)
	}
}

// Notice tells the user something that the model need not know. Empty text is dropped.
func (l *Log) Notice(text string) {
	if text != "" {
		l.Append(Event{Type: TypeNotice, Text: text})
	}
}

// Waiting tells the user what the run is now waiting for.
func (l *Log) Waiting(text string) { l.Append(Event{Type: TypeWait, Text: text}) }

// Err returns the first failure to store an event. Nothing should be spent after one.
func (l *Log) Err() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.err
}

// Close flushes the log to disk and returns any failure to store it.
func (l *Log) Close() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.file != nil {
		l.err = errors.Join(l.err, l.file.Sync(), l.file.Close())
		l.file = nil
	}
	return l.err
}
