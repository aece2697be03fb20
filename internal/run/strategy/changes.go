package strategy

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/agent"
	"twa/internal/base/lists"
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

// refresh brings a.changes up to date with the turn's journal.
func (a *attempt) refresh(ctx context.Context) error {
	own, _, err := a.turn.Start.Source(context.WithoutCancel(ctx)) // interrupted work has to be taken back too
	if err != nil {
		return fmt.Errorf("find what has changed: %w", err)
	}
	a.changes = patch{}
	for _, change := range own {
		a.changes[change.Path] = change
	}
	return nil
}

// restore makes twa's change what it was when a.changes was want. Nil takes all
// back. A file that may be the user's save stays, and is twa's no longer.
func (a *attempt) restore(ctx context.Context, want patch) error {
	ctx = context.WithoutCancel(ctx)
	files := a.turn.Tools.Workspace
	done, err := files.Rewind(ctx, want, false)
	if len(done.Doubtful) > 0 {
		a.noticef("Took back what a command did to %s. To put it back: twa undo %s", some(done.Doubtful), done.UndoID)
	}
	if len(done.Left) > 0 {
		a.noticeLeft(done.Left)
		err = errors.Join(err, files.Disown(ctx, done.Left))
	}
	return errors.Join(err, a.refresh(ctx))
}

func (a *attempt) noticeLeft(paths []string) {
	a.noticef("Left alone, since you may have saved it while a command ran: %s.", some(paths))
}

func some(paths []string) string { return lists.Some(paths, ", ", 10) }

// runAndRestore runs a model's script, and takes back what that changes.
func (a *attempt) runAndRestore(ctx context.Context, run func(context.Context)) error {
	before := a.changes
	run(workspace.ForModel(ctx))
	return a.restore(ctx, before)
}

// tracking returns a hook that keeps a.changes up to date with a thread's calls.
func (a *attempt) tracking(thread *turn.Thread) func(context.Context, model.Call, agent.CallFunc) agent.Result {
	return func(ctx context.Context, call model.Call, run agent.CallFunc) agent.Result {
		result := a.turn.Call(ctx, call, run)
		if !thread.Toolbox.Changes(call.Name) {
			return result
		}
		if err := a.refresh(ctx); err != nil {
			return agent.Result{Text: err.Error(), IsError: true, End: new(agent.Ending(ctx, err))}
		}
		return result
	}
}
