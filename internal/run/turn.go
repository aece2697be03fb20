package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/host/snapshot"
	"twa/internal/model"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// turn is the work on one request of the user: what undo takes back.
type turn struct {
	*Session

	task  string
	start *snapshot.Snapshot
	gate  *verify.Gate

	onlyLook bool // the opening may run no check

	state  string          // the fingerprint of the files
	states map[string]bool // all that they have had
}

func (s *Session) beginTurn(ctx context.Context, task string) (*turn, error) {
	task = s.Secrets.Mask(task)
	start, err := s.snapshots.BeginTurn(ctx, subject(task))
	if err != nil {
		return nil, fmt.Errorf("save the files for undo: %w", err)
	}
	s.turns = append(s.turns, start.ID)
	s.log.Append(runlog.Event{Type: runlog.TypeTurn, Text: start.ID})
	if s.base == nil || s.base.Gaps() != start.Gaps() {
		s.notice(start.Gaps())
	}
	s.base = cmp.Or(s.base, start)
	s.Workspace.BeforeWrite = func(name string) error { return errors.Join(start.Cover(name), s.base.Cover(name)) }
	return &turn{Session: s, task: task, start: start, states: map[string]bool{}, gate: s.newGate(task)}, nil
}

// newGate returns a gate that judges all that the run has changed.
func (s *Session) newGate(task string) *verify.Gate {
	return verify.New(verify.Options{
		Shell:    s.Shell,
		Start:    s.base,
		Index:    s.Index,
		Task:     task,
		Cache:    s.settings.Folders.Cache,
		Commands: s.settings.Verify,
		NoDetect: !s.settings.Savings.Gate,
		Waiting:  s.log.Waiting,
	})
}

// finish records how the turn ended.
func (t *turn) finish(ctx context.Context, end runlog.End) {
	if _, err := t.start.EndTurn(ctx); err != nil {
		t.notice("This turn may not be undone in full: " + err.Error())
	}
	t.end(end)
}

// resume goes on with the main conversation of an earlier process, after addition if there is one.
func (t *turn) resume(ctx context.Context, loop strategy.Method, addition string) runlog.End {
	main, err := t.enter()
	if err != nil {
		return agent.Ending(ctx, err)
	}
	messages := main.Conversation().Messages
	if len(messages) == 0 {
		return loop.Run(ctx, t.kit(nil))
	}
	t.announceUndone()
	switch last := messages[len(messages)-1]; {
	case addition != "":
		main.Say(t.Secrets.Mask(addition), t.Secrets.Mask(addition))
	case last.Role == model.Assistant && len(last.Calls) == 0:
		main.Say("The run was interrupted. Go on.", "")
	}
	return main.Run(ctx)
}

// enter returns the main thread, with its tools and its answers bound to this turn.
func (t *turn) enter() (*strategy.Thread, error) {
	main, err := t.thread()
	if err != nil {
		return nil, err
	}
	main.Toolbox.Ran = t.gate.Observe
	main.Toolbox.Progressed = t.progressed
	main.Toolbox.Submit = func(ctx context.Context, text string) agent.Result { return t.judge(ctx, runlog.Submitted, text) }
	main.Conclude = func(ctx context.Context, text string) agent.Result { return t.judge(ctx, runlog.Answered, text) }
	return main, nil
}

// opening is the first message: the task, and all that can be found out about it for nothing.
func (t *turn) opening(ctx context.Context) (_ strategy.Opening, err error) {
	text := t.settings.Instance(t.task)
	switch {
	case t.settings.Savings.Tree:
		files, err := t.Workspace.Files(ctx)
		return strategy.Opening{Text: brief.Paragraphs(brief.Tree(files.Paths), text)}, err
	case !t.settings.Savings.Brief:
		return strategy.Opening{Text: text}, nil
	}

	t.waiting("preparing the brief")
	var checks verify.Briefing
	if t.start == t.base && !t.onlyLook { // the gate takes what it finds here for the state of the base
		if checks, err = t.gate.Prepare(ctx); err != nil {
			return strategy.Opening{}, err
		}
	}
	code, err := t.Index.SnapshotWithHistory(ctx)
	if err != nil {
		return strategy.Opening{}, err
	}
	b, err := t.writeBrief(ctx, code, brief.Input{Task: t.task, Failures: checks.Failures, TestCommand: checks.TestCommand})
	if err != nil {
		return strategy.Opening{}, err
	}
	for _, excerpt := range b.Shown {
		text = brief.Paragraphs(text, t.guidance.Entering(excerpt.Path))
	}
	return strategy.Opening{Text: t.Secrets.Mask(brief.Paragraphs(text, b.Text)), Shown: b.Shown, Checks: checks}, nil
}

// judge sends work that the model calls finished through the gate.
func (t *turn) judge(ctx context.Context, stop runlog.Stop, answer string) agent.Result {
	return strategy.Judge(ctx, t.gate, t.log, stop, answer)
}

// progressed reports whether the files are in a state that is new to this turn.
// It also records any change, so that undo knows it as twa's even after a kill.
func (t *turn) progressed(ctx context.Context) bool {
	state, err := t.start.Fingerprint(ctx)
	if err != nil || state == t.state {
		return false
	}
	recorded, err := t.start.Checkpoint(ctx)
	isNew := !t.states[state] && (err != nil || len(recorded.Changes) > 0)
	t.state, t.states[state] = state, true
	return isNew
}
