package tools

import (
	"context"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/host/workspace"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// batch runs the calls of one reply. Its rules let the model send an edit, a
// check and submit together, knowing that a failure stops what rests on it.
type batch struct {
	set        *Set
	edited     bool
	idled      bool
	editFailed bool
	leftOver   bool
	failed     map[string]bool // calls that hold back a Finish, unless they are made again and pass
}

// leftOver is the Detail of an edit that left places for the model to decide on. It must read that before it submits.
type leftOver struct{}

// idleEdit is the Detail of an edit whose old and new are the same. Beside a real edit, that slip is not worth another call.
type idleEdit struct{}

// Batch returns the function that runs the calls of the next reply, in order.
func (s *Set) Batch() func(context.Context, model.Call) agent.Result {
	s.memory.reply, s.memory.spared = s.memory.reply+1, nil
	return (&batch{set: s, failed: map[string]bool{}}).run
}

func (b *batch) run(ctx context.Context, call model.Call) agent.Result {
	tool, known := b.set.find(call.Name)
	var result agent.Result
	switch {
	case !known:
		tool.Kind = Command // it may have been meant as a check
		result = notRun("No tool is named %q. There are: %s.", call.Name, strings.Join(b.set.names(), ", "))
	case call.Broken != "":
		result = notRun("%s: %s", call.Name, call.Broken)
	case (b.editFailed || b.idled && !b.edited) && (tool.Kind == Command || tool.Kind == Finish):
		return notRun("%s was not run, because an edit failed.", call.Name)
	case len(b.failed) > 0 && tool.Kind == Finish:
		return notRun("%s was not run, because a command failed.", call.Name)
	case b.leftOver && tool.Kind == Finish:
		return notRun("%s was not run: first see to the places that were not changed, if they need it.", call.Name)
	default:
		var err error
		if result, err = tool.Run(workspace.ForModel(ctx), b.set, call.Args); err != nil {
			result = notRun("%s was not run: %v.", call.Name, err)
		} else if b.set.Workspace != nil && b.set.Changes(call.Name) {
			result.Outcome.Changed = b.set.Workspace.Progressed()
		}
	}

	b.leftOver = b.leftOver || result.Detail == leftOver{}
	key := call.Name + string(call.Args)
	switch {
	case result.Detail == idleEdit{}:
		b.idled = true
	case tool.Kind == Edit && result.IsError:
		b.editFailed = true
	case tool.Kind == Edit:
		b.edited = true
	case tool.Kind == Command && result.IsError:
		b.failed[key] = true
	default:
		delete(b.failed, key)
	}
	if result.Text = plain.Text(result.Text); b.set.Blind { // no log will mask it
		result.Text = b.set.Secrets.Mask(result.Text)
	}
	return result
}

func (s *Set) names() []string {
	names := make([]string, len(s.tools))
	for i, tool := range s.tools {
		names[i] = tool.Spec.Name
	}
	return names
}

func notRun(format string, args ...any) agent.Result {
	return agent.Result{Text: fmt.Sprintf(format, args...), IsError: true, Outcome: runlog.Outcome{NotRun: true}}
}
