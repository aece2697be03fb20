package strategy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/host/disk"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/run/turn"
)

// patch is a change to some files, by path.
type patch map[string]disk.Change

func (p patch) paths() []string { return slices.Sorted(maps.Keys(p)) }

// since returns what p has changed that earlier had not.
func (p patch) since(earlier patch) patch {
	step := patch{}
	for path, change := range earlier {
		step[path] = disk.Change{Path: path, Before: change.After, After: change.Before}
	}
	for path, change := range p {
		if old, ok := earlier[path]; ok {
			change.Before = old.After
		}
		step[path] = change
	}
	maps.DeleteFunc(step, func(_ string, change disk.Change) bool { return change.Empty() })
	return step
}

func (p patch) diff() string {
	var text strings.Builder
	for _, path := range p.paths() {
		text.WriteString(workspace.Diff(p[path]))
	}
	return text.String()
}

// track does some work for a model, and adds to a.changes whatever changes
// meanwhile. What the user changes at other times is thus never taken back.
func (a *attempt) track(ctx context.Context, work func()) error {
	ctx = context.WithoutCancel(ctx) // interrupted work has to be taken back too
	before, err := a.allChanges(ctx)
	if err != nil {
		return err
	}
	work()
	after, err := a.allChanges(ctx)
	if err != nil {
		return err
	}
	changes := patch{}
	maps.Copy(changes, a.changes)
	for path, change := range after.since(before) {
		if earlier, ok := changes[path]; ok {
			change.Before = earlier.Before
		}
		if changes[path] = change; change.Empty() {
			delete(changes, path)
		}
	}
	a.changes = changes
	return nil
}

// allChanges returns all that has changed since the start, whoever changed it.
func (a *attempt) allChanges(ctx context.Context) (patch, error) {
	all, _, err := a.turn.Tools.Workspace.Base().Source(ctx)
	if err != nil {
		return nil, fmt.Errorf("find what has changed: %w", err)
	}
	changes := patch{}
	for _, change := range all {
		changes[change.Path] = change
	}
	return changes, nil
}

// restore makes the files as they were when a.changes was want. Nil takes all back.
func (a *attempt) restore(ctx context.Context, want patch) (err error) {
	ctx = context.WithoutCancel(ctx)
	step := want.since(a.changes)
	for _, exists := range []bool{false, true} { // a file that goes may stand where a folder belongs
		for _, path := range step.paths() {
			if change := step[path]; change.After.Exists == exists {
				err = errors.Join(err, a.turn.Tools.Workspace.Apply(ctx, change))
			}
		}
	}
	if a.changes = want; len(step) > 0 {
		a.turn.Tools.Workspace.Checkpoint(ctx) // so that undo knows of it
	}
	return err
}

// runAndRestore does some work and takes back what it changes.
func (a *attempt) runAndRestore(ctx context.Context, work func()) error {
	before := a.changes
	return errors.Join(a.track(ctx, work), a.restore(ctx, before))
}

// tracking returns a hook that adds to a.changes what a thread's calls change.
func (a *attempt) tracking(thread *turn.Thread) func(context.Context, model.Call, agent.CallFunc) agent.Result {
	return func(ctx context.Context, call model.Call, run agent.CallFunc) (result agent.Result) {
		if !thread.Toolbox.Changes(call.Name) {
			return a.turn.Call(ctx, call, run)
		}
		if err := a.track(ctx, func() { result = a.turn.Call(ctx, call, run) }); err != nil {
			return agent.Result{Text: err.Error(), IsError: true, End: new(agent.Ending(ctx, err))}
		}
		return result
	}
}
