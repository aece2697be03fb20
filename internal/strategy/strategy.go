// Package strategy holds the ways to solve a task, one to a file. Each is
// composed of the same parts (roles, places, patches and the gate), and all its
// conversations share one budget and one log.
package strategy

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"twa/internal/agent"
	"twa/internal/config"
	"twa/internal/runlog"
)

// Default names the strategy that needs no flag. It alone can be resumed, and
// it alone leaves unfinished work in the workspace.
const Default = "loop"

// solver works on a task to its end. An error ends it as agent.Ending says.
type solver func(*attempt, context.Context) (runlog.End, error)

// Method is a strategy, ready to run.
type Method struct {
	Name string
	// Steps is the step limit that applies if the user gives none.
	Steps int
	// Models are those that it needs besides the run's own.
	Models []string

	solve    solver
	escalate string
}

// Choose returns the method that the settings ask for. Its errors are the user's to mend.
func Choose(settings config.Settings) (Method, error) {
	m := Method{Name: cmp.Or(settings.Strategy, Default), escalate: settings.Escalate}
	var err error
	switch m.Name {
	case Default:
		m.Steps, m.solve = settings.StepLimit, (*attempt).loop
	default:
		err = fmt.Errorf("no strategy is named %q", m.Name)
	}
	if m.escalate != "" {
		m.Steps, m.Models = 2*m.Steps, append(m.Models, m.escalate)
	}
	slices.Sort(m.Models)
	m.Models = slices.Compact(m.Models)
	return m, err
}

// Run works on the kit's task, and says how that ended.
func (m Method) Run(ctx context.Context, kit Kit) runlog.End {
	opening, err := kit.Opening(ctx)
	if err != nil {
		return agent.Ending(ctx, err)
	}
	a := &attempt{Kit: kit, opening: opening}
	end, err := m.solve(a, ctx)
	if err != nil {
		return agent.Ending(ctx, err)
	}
	return end
}
