package term

import (
	"fmt"
	"slices"
	"strconv"

	"twa/internal/runlog"
	"twa/internal/text/plain"
)

const waitingForModel = "waiting for the model"

// events words the events that a trace and a chat show alike. Its zero value is ready.
type events struct {
	verdict *runlog.Verification // the latest
	pending bool                 // it names new failures, whose reasons are still to be shown
}

// failures lists what a verdict names.
func failures(v *runlog.Verification) (named []string) {
	if v != nil {
		for _, check := range v.Checks {
			named = append(named, check.Failures...)
		}
	}
	return named
}

// withoutFailures returns a verdict whose checks say only that they failed.
func withoutFailures(v runlog.Verification) *runlog.Verification {
	v.Checks = slices.Clone(v.Checks)
	for i := range v.Checks {
		v.Checks[i].Failures = nil
	}
	return &v
}

// lines shows each of the gate's failures once, however often it is told to the model.
func (e *events) lines(s Style, event runlog.Event) []string {
	switch named := failures(e.verdict); {
	case event.Type == runlog.TypeVerify:
		e.verdict, e.pending = event.Verification, false
		if len(named) > 0 && slices.Equal(named, failures(e.verdict)) {
			return append(s.Verification(*withoutFailures(*e.verdict)), indent+indent+s.Faint("as before"))
		}
		e.pending = e.verdict.Verdict == runlog.Failed
	case event.Type == runlog.TypeResult && event.Message.Tool == "submit" && !event.Outcome.NotRun && len(named) > 0:
		if !e.pending {
			return nil
		}
		e.pending = false
		return s.feedback(*event.Message, named)
	case event.Type == runlog.TypeCall && event.Call.Name == "report": // the findings follow
		return nil
	case event.Type == runlog.TypeTurn:
		*e = events{}
	}
	return s.event(event)
}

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

// Spend reports one model call, and the totals of the run that include it.
func (s Style) Spend(spend runlog.Spend, total runlog.Summary) string {
	label := "call " + strconv.Itoa(total.Calls)
	if spend.Purpose != "" && spend.Purpose != runlog.PurposeStep {
		label += " (" + plain.Visible(spend.Purpose) + ")"
	}
	if spend.Failed {
		label += " failed"
	}
	about, cached := "", ", "+Percent(spend.Usage.HitRate())+" cached"
	if spend.Usage.Estimated { // the server said nothing of its cache either
		about, cached = "~", ""
	}
	return s.Faint(fmt.Sprintf("%s · %s%s in%s · %s%s out · %s · total cost %s", label,
		about, Tokens(spend.Usage.Input()), cached, about, Tokens(spend.Usage.Output), Seconds(spend.Seconds), Cost(total)))
}

// Change words what changed between two replies of a past run. It is
// empty for any other event, and is not yet fit for a terminal.
func Change(event runlog.Event) string {
	switch event.Type {
	case runlog.TypeUndo:
		return "The user undid a turn."
	case runlog.TypeMode:
		return "The mode is now " + event.Text + "."
	case runlog.TypeModel:
		return "The model is now " + event.Model.ID + "."
	default:
		return ""
	}
}
