package strategy

import (
	"context"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/run/turn"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// cheapFailures is how often the first model may fail the gate. A second try
// with the failures in hand costs less than a dearer model's first.
const cheapFailures = 2

// Cheap is the key, among a turn's other models, of the one on which --cheap-first starts.
const Cheap = "cheap"

// runEscalating gives the task to a first model, and to the dearer one only if
// that gets nothing through the gate in half the steps. The dearer one starts
// on clean files, is told what the first found, and takes every role.
func (m Method) runEscalating(ctx context.Context, cheap *attempt, dearer turn.Model) runlog.End {
	t := cheap.turn
	cheap.model.Client = &callLimit{client: cheap.model.Client, left: (m.Steps + 1) / 2}
	cheap.provisional = true
	t.Gate.Allow(cheapFailures)
	var missing []string // from the latest verdict
	t.Log.Listen(func(event runlog.Event) {
		if event.Type == runlog.TypeVerify {
			missing = event.Verification.Notes
		}
	})
	end := cheap.run(ctx, m.solve)

	dear := &attempt{history: cheap.history, turn: t, model: dearer, opening: cheap.opening, reproducer: cheap.reproducer}
	// A model that twa chose has to prove its work. One that the user chose only has to avoid failing.
	switch unproved := m.cheapFirst && end.Stop.Done() && cheap.latestVerdict != runlog.Passed; {
	case unproved:
		end.Reason = "the work is not verified"
		dear.handover = tagged("earlier-attempt", brief.Paragraphs(prompt("unproved"), strings.Join(missing, "\n"),
			clip(end.Answer, dear.codeBudget()/8), clip(cheap.changes.diff(), dear.codeBudget()/4)))
	case end.Stop != runlog.VerifyFailed && end.Stop != runlog.Stuck && (!m.cheapFirst || end.Stop != runlog.Errored):
		return m.conclude(ctx, cheap, end)
	case len(cheap.changes) > 0:
		dear.handover = dear.failedAttempt(cheap.changes, t.Gate.LatestFailure())
	}
	if err := cheap.rollBack(ctx); err != nil {
		return agent.Ending(ctx, err)
	}
	dear.noticef("Escalating to %s: %s.", describe(dear.model), end.Reason)
	t.Log.Append(runlog.Event{Type: runlog.TypeModel, Model: &dear.model.Model})
	t.Gate.Allow(verify.DefaultMaxFailures)
	return m.conclude(ctx, dear, dear.run(ctx, m.solve))
}

func describe(m turn.Model) string {
	if m.Params.Effort == "" {
		return m.ID
	}
	return m.ID + " at effort " + m.Params.Effort
}

// failedAttempt tells a model of a patch that is no longer in the files.
func (a *attempt) failedAttempt(p patch, failures string) string {
	return tagged("failed-attempt", brief.Paragraphs(prompt("failed"), clip(p.diff(), a.codeBudget()/4), failures))
}

// diff tells a model what has been changed so far.
func (a *attempt) diff() string { return tagged("diff", clip(a.changes.diff(), a.codeBudget()/2)) }
