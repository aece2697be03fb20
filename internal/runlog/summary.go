package runlog

import (
	"time"

	"twa/internal/model"
)

// Summary is the running total of a log. Its Apply is a Listener.
type Summary struct {
	Start        Start
	End          End
	Verification *Verification // the latest; nil if the gate has not run
	Grade        *Grade        // nil unless a benchmark made the run

	Began, Latest time.Time
	paused        time.Duration // between an exit and a resume

	Calls      int // model calls that were paid for
	Usage      model.Usage
	CostUSD    float64 // of the calls that have a price
	Unpriced   bool    // some call has none
	ToolCalls  int
	ToolErrors int // calls that ran and failed
}

// Apply adds one event to the totals.
func (s *Summary) Apply(event Event) {
	if event.Type == TypeGrade { // it may come days later, and is no part of the run's time
		s.Grade = event.Grade
		return
	}
	if event.Type == TypeUndo { // so may this
		return
	}
	if s.Began.IsZero() {
		s.Began = event.Time
	} else if event.Type == TypeStart {
		s.paused += event.Time.Sub(s.Latest)
	}
	s.Latest = event.Time
	switch event.Type {
	case TypeStart:
		if s.Start = *event.Start; !s.Start.Chat { // a chat that is only looked at stands as it did
			s.End = End{}
		}
	case TypeModel:
		s.Start.Model, s.Start.BaseURL = event.Model.ID, event.Model.BaseURL
	case TypeTurn:
		s.End, s.Verification = End{}, nil
	case TypeSpend:
		s.Calls++
		s.Usage = s.Usage.Plus(event.Spend.Usage)
		if event.Spend.CostUSD == nil {
			s.Unpriced = true
		} else {
			s.CostUSD += *event.Spend.CostUSD
		}
	case TypeResult:
		s.ToolCalls++
		if event.Message.IsError && !event.Outcome.NotRun {
			s.ToolErrors++
		}
	case TypeVerify:
		s.Verification = event.Verification
	case TypeEnd:
		s.End = *event.End
	}
}

// Cost is the whole bill in dollars, or nil if part of it is unknown.
func (s Summary) Cost() *float64 {
	if s.Unpriced {
		return nil
	}
	return &s.CostUSD
}

// Verdict is the gate's last word on the run.
func (s Summary) Verdict() Verdict {
	if s.Verification == nil {
		return NotVerified
	}
	return s.Verification.Verdict
}

// Duration is the time from the first event to the latest, while twa was running.
func (s Summary) Duration() time.Duration { return s.Latest.Sub(s.Began) - s.paused }
