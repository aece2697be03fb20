// Package strategy holds the ways to solve a task, one to a file. Each is
// composed of the same parts (roles, places, patches and the gate), and all its
// conversations share one budget and one log.
package strategy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"twa/internal/agent"
	"twa/internal/config"
	"twa/internal/run/turn"
	"twa/internal/runlog"
)

// Default names the strategy that needs no flag. It alone leaves unfinished work
// in the workspace, since it alone has a conversation that a resume can go on with.
const Default = "loop"

// solver works on a task to its end. An error ends it as agent.Ending says.
type solver func(*attempt, context.Context) (runlog.End, error)

// Method is a strategy, ready to run.
type Method struct {
	Name string
	// Steps is the step limit: the user's, or else the method's own.
	Steps int
	// Models are those that it needs besides the run's own.
	Models []string

	solve      solver
	escalate   string
	cheapFirst bool
}

// Choose returns the method that the settings ask for. Its errors are the user's to mend.
func Choose(settings config.Settings) (Method, error) {
	m := Method{Name: cmp.Or(settings.Strategy, Default), escalate: settings.Escalate, cheapFirst: settings.CheapFirst}
	var err error
	switch m.Name {
	case Default:
		m.Steps, m.solve = settings.StepLimit, (*attempt).loop
	case "pipeline":
		m.Steps, m.solve = 24, (*attempt).pipeline
	case "search":
		m.Steps, m.solve = 20, (*attempt).search
	case "explore":
		m.Steps, m.solve = 28, (*attempt).explore
	case "team":
		m.Steps = 40
		err = m.usePlan(settings.Plan)
	case "review":
		m.Steps = 30
		err = m.usePlan("")
	case "swarm":
		m.Steps, m.solve = 50, (*attempt).swarm
	default:
		err = fmt.Errorf("no strategy is named %q", m.Name)
	}
	if m.escalate != "" {
		m.Steps, m.Models = 2*m.Steps, append(m.Models, m.escalate)
	}
	if m.cheapFirst {
		m.Steps *= 2
		if !settings.Savings.Gate && len(settings.Verify) == 0 {
			err = errors.New("--cheap-first needs a verdict: leave out --no-verify, or give --verify")
		}
	}
	if settings.StepLimitGiven {
		m.Steps = settings.StepLimit
	}
	slices.Sort(m.Models)
	m.Models = slices.Compact(m.Models)
	return m, err
}

func (m *Method) usePlan(path string) error {
	plan, err := loadPlan(m.Name, path)
	for _, role := range plan.Roles {
		if role.Model != "" {
			m.Models = append(m.Models, role.Model)
		}
	}
	m.solve = follow(plan)
	return err
}

// Run works on the turn's task, and says how that ended.
func (m Method) Run(ctx context.Context, t *turn.Turn) runlog.End {
	opening, err := t.Opening(ctx)
	if err != nil {
		return agent.Ending(ctx, err)
	}
	a := &attempt{history: &history{conversations: map[string]int{}}, turn: t, model: t.Model, others: t.Others, opening: opening}
	t.Log.Listen(func(event runlog.Event) {
		if event.Type == runlog.TypeVerify {
			a.latestVerdict = event.Verification.Verdict
		}
	})
	switch {
	case m.cheapFirst:
		a.model = t.Others[Cheap]
		a.noticef("Starting on %s.", describe(a.model))
		t.Log.Append(runlog.Event{Type: runlog.TypeModel, Model: &a.model.Model})
		return m.runEscalating(ctx, a, t.Model)
	case m.escalate != "":
		return m.runEscalating(ctx, a, t.Others[m.escalate])
	}
	return m.conclude(ctx, a, a.run(ctx, m.solve))
}

func (a *attempt) run(ctx context.Context, solve solver) runlog.End {
	end, err := solve(a, ctx)
	if err != nil {
		return agent.Ending(ctx, err)
	}
	return end
}

// conclude takes back unfinished work that no resume could go on with.
func (m Method) conclude(ctx context.Context, a *attempt, end runlog.End) runlog.End {
	if end.Stop.Done() || m.Name == Default {
		return end
	}
	if err := a.rollBack(ctx); err != nil {
		a.noticef("Not all was taken back: %v", err)
	}
	return end
}

// rollBack takes the attempt's work out of the files, and keeps it for `twa undo`.
func (a *attempt) rollBack(ctx context.Context) error {
	ctx = context.WithoutCancel(ctx)
	done, err := a.turn.Tools.Workspace.Rewind(ctx, nil, true)
	if len(done.Changes) > 0 {
		var paths []string
		for _, change := range done.Changes {
			paths = append(paths, change.Path)
		}
		a.noticef("Taking back the changes to %s. To put them back: twa undo %s", some(paths), done.UndoID)
	}
	if len(done.Left) > 0 {
		a.noticeLeft(done.Left)
	}
	if a.latestVerdict == runlog.Passed {
		a.turn.Log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &runlog.Verification{
			Verdict: runlog.NotVerified, Notes: []string{"the change that passed was taken back"},
		}})
	}
	return errors.Join(err, a.refresh(ctx))
}
