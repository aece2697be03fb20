package strategy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/tools"
	"twa/internal/host/workspace"
	"twa/internal/model"
)

// patch is a change to some files, by path.
type patch map[string]workspace.Change

func (p patch) paths() []string { return slices.Sorted(maps.Keys(p)) }

// since returns what p has changed that earlier had not.
func (p patch) since(earlier patch) patch {
	step := patch{}
	for path, change := range earlier {
		step[path] = workspace.Change{Path: path, Before: change.After, After: change.Before}
	}
	for path, change := range p {
		if old, ok := earlier[path]; ok {
			change.Before = old.After
		}
		step[path] = change
	}
	maps.DeleteFunc(step, func(_ string, change workspace.Change) bool { return change.Empty() })
	return step
}

func (p patch) diff() string {
	var text strings.Builder
	for _, path := range p.paths() {
		text.WriteString(p[path].Diff())
	}
	return text.String()
}

// claim does some work for a model, and enters in the ledger whatever changes
// meanwhile. What the user changes at other times is thus never taken back.
func (a *attempt) claim(ctx context.Context, work func()) error {
	ctx = context.WithoutCancel(ctx) // interrupted work has to be taken back too
	before, err := a.survey(ctx)
	if err != nil {
		return err
	}
	work()
	after, err := a.survey(ctx)
	if err != nil {
		return err
	}
	ledger := patch{}
	maps.Copy(ledger, a.ledger)
	for path, change := range after.since(before) {
		if earlier, ok := ledger[path]; ok {
			change.Before = earlier.Before
		}
		if ledger[path] = change; change.Empty() {
			delete(ledger, path)
		}
	}
	a.ledger = ledger
	return nil
}

// survey returns all that has changed since the start, whoever changed it.
func (a *attempt) survey(ctx context.Context) (patch, error) {
	deltas, _, err := a.Start.Source(ctx)
	if err != nil {
		return nil, fmt.Errorf("find what has changed: %w", err)
	}
	changes := patch{}
	for _, delta := range deltas {
		changes[delta.Path] = workspace.Change(delta)
	}
	return changes, nil
}

// restore makes the files as they were when the ledger was want. Nil takes all back.
func (a *attempt) restore(ctx context.Context, want patch) (err error) {
	ctx = context.WithoutCancel(ctx)
	step := want.since(a.ledger)
	for _, exists := range []bool{false, true} { // a file that goes may stand where a folder belongs
		for _, path := range step.paths() {
			if change := step[path]; change.After.Exists == exists {
				err = errors.Join(err, a.Tools.Workspace.Apply(ctx, change))
			}
		}
	}
	if a.ledger = want; len(step) > 0 {
		a.Tools.Progressed(ctx) // keeps the record for undo in step
	}
	return err
}

// aside does some work and takes back what it changes.
func (a *attempt) aside(ctx context.Context, work func()) error {
	before := a.ledger
	return errors.Join(a.claim(ctx, work), a.restore(ctx, before))
}

// claiming is a set of tools whose changes go into the ledger.
type claiming struct {
	*tools.Set

	attempt *attempt
}

func (c claiming) Batch() func(context.Context, model.Call) agent.Result {
	run := c.Set.Batch()
	return func(ctx context.Context, call model.Call) (result agent.Result) {
		if !c.Changes(call.Name) {
			return run(ctx, call)
		}
		if err := c.attempt.claim(ctx, func() { result = run(ctx, call) }); err != nil {
			return agent.Result{Text: err.Error(), IsError: true, End: new(agent.Ending(ctx, err))}
		}
		return result
	}
}
