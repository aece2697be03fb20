package strategy

import (
	"context"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// cheapFailures is how often the first model may fail the gate. A second try
// with the failures in hand costs less than a dearer model's first.
const cheapFailures = 2

// runEscalating gives the task to the run's model, and to the dearer one only
// if that gets nothing through the gate in half the steps. The dearer one starts
// on clean files, is told what failed, and takes every role.
func (m Method) runEscalating(ctx context.Context, cheap *attempt) runlog.End {
	t := cheap.turn
	cheap.model.Client = &callLimit{client: t.Model.Client, left: (m.Steps + 1) / 2}
	cheap.provisional = true
	t.Gate.Allow(cheapFailures)
	end := cheap.run(ctx, m.solve)
	if end.Stop != runlog.VerifyFailed && end.Stop != runlog.Stuck {
		return m.conclude(ctx, cheap, end)
	}

	dear := &attempt{history: cheap.history, turn: t, model: t.Others[m.escalate], opening: cheap.opening, reproducer: cheap.reproducer}
	if len(cheap.changes) > 0 {
		dear.handover = dear.failedAttempt(cheap.changes, t.Gate.LatestFailure())
	}
	if err := cheap.rollBack(ctx); err != nil {
		return agent.Ending(ctx, err)
	}
	dear.noticef("Escalating to %s: %s.", dear.model.ID, end.Reason)
	t.Log.Append(runlog.Event{Type: runlog.TypeModel, Model: &dear.model.Model})
	t.Gate.Allow(verify.DefaultMaxFailures)
	return m.conclude(ctx, dear, dear.run(ctx, m.solve))
}

// failedAttempt tells a model of a patch that is no longer in the files.
func (a *attempt) failedAttempt(p patch, failures string) string {
	return tagged("failed-attempt", brief.Paragraphs(prompt("failed"), clip(p.diff(), a.codeBudget()/4), failures))
}

// diff tells a model what has been changed so far.
func (a *attempt) diff() string { return tagged("diff", clip(a.changes.diff(), a.codeBudget()/2)) }
