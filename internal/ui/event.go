package ui

import (
	"twa/internal/plain"
	"twa/internal/runlog"
)

const waitingForModel = "waiting for the model"

// event returns the lines of an event that a trace and a chat show alike.
func (s Style) event(event runlog.Event) []string {
	switch event.Type {
	case runlog.TypeCall:
		return []string{s.Call(*event.Call)}
	case runlog.TypeResult:
		return s.Result(*event.Message, *event.Outcome)
	case runlog.TypeVerify:
		return s.Verification(*event.Verification)
	case runlog.TypeCompaction:
		return s.Notice("Compacted the conversation: " + event.Compaction.Reason + ".")
	case runlog.TypeNotice:
		return s.Notice(event.Text)
	}
	return nil
}

// waitingAfter says what a run waits for after an event, given what it waited for before.
func waitingAfter(event runlog.Event, before string) string {
	switch event.Type {
	case runlog.TypeMessage, runlog.TypeResult, runlog.TypeDelta:
		return waitingForModel
	case runlog.TypeCall:
		return "running"
	case runlog.TypeWait:
		return firstLine(plain.Text(event.Text))
	case runlog.TypeEnd:
		return ""
	}
	return before
}
