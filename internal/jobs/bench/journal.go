package bench

import (
	"errors"
	"sync"
	"time"

	"twa/internal/runlog"
)

// journal is an attempt's run log, across all the processes that worked on it.
type journal struct {
	mu        sync.Mutex
	lines     *LineFile
	summary   runlog.Summary
	worked    time.Duration // without the pauses between processes
	toolCalls int
	peeks     []string
	audit     audit
	err       error
}

func openJournal(path string, audit audit) (*journal, error) {
	lines, err := OpenLines(path)
	if err != nil {
		return nil, err
	}
	j := &journal{lines: lines, audit: audit}
	for event, err := range runlog.ReadFile(path) {
		if err != nil {
			return nil, errors.Join(err, lines.Close())
		}
		j.apply(event)
	}
	return j, nil
}

func (j *journal) apply(event runlog.Event) {
	if event.Type != runlog.TypeStart && event.Type != runlog.TypeGrade && !j.summary.Latest.IsZero() {
		j.worked += event.Time.Sub(j.summary.Latest)
	}
	if event.Type == runlog.TypeCall {
		j.toolCalls++
		if peek, ok := j.audit.peek(*event.Call); ok {
			j.peeks = append(j.peeks, peek)
		}
	}
	j.summary.Apply(event)
}

// record stores an event, unless it is one of those that only a screen wants.
func (j *journal) record(event runlog.Event) {
	if event.Type == runlog.TypeDelta || event.Type == runlog.TypeWait {
		return
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	j.apply(event)
	if err := j.lines.Append(event); j.err == nil {
		j.err = err
	}
}

// grade tells reports and exports what the hidden tests found, which may not be what the agent's own checks did.
func (j *journal) grade(status Status) error {
	var grade runlog.Grade
	if status == Pass || status == Fail {
		grade.Resolved = new(status == Pass)
	}
	j.record(runlog.Event{Type: runlog.TypeGrade, Time: time.Now(), Grade: &grade})
	return j.err
}

// ended reports whether the agent has had its chance.
func (j *journal) ended() bool {
	end := j.summary.End
	return end.Unable || end.Stop != "" && end.Stop != runlog.Interrupted && end.Stop != runlog.Errored
}
