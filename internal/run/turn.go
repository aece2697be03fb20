package run

import (
	"context"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/brief"
	"twa/internal/runlog"
	"twa/internal/tools"
	"twa/internal/verify"
	"twa/internal/workspace/snapshot"
)

// turn is the work on one request of the user: what undo takes back and the gate judges.
type turn struct {
	*Session

	task  string
	start *snapshot.Snapshot
	gate  *verify.Gate

	state  string          // the fingerprint of the files
	states map[string]bool // all that they have had
}

func (s *Session) beginTurn(ctx context.Context, task string) (*turn, error) {
	task = s.Secrets.Mask(task)
	start, err := s.snapshots.BeginTurn(ctx, subject(task))
	if err != nil {
		return nil, fmt.Errorf("save the files for undo: %w", err)
	}
	s.notice(start.Gaps())
	s.Workspace.BeforeWrite = start.Cover
	return &turn{Session: s, task: task, start: start, states: map[string]bool{}, gate: verify.New(verify.Options{
		Shell:    s.Shell,
		Start:    start,
		Index:    s.Index,
		Task:     task,
		Commands: s.settings.Verify,
		NoDetect: !s.settings.Savings.Gate,
	})}, nil
}

// finish records how the turn ended.
func (t *turn) finish(ctx context.Context, end runlog.End) {
	if _, err := t.start.EndTurn(ctx); err != nil {
		t.notice("This turn may not be undone in full: " + err.Error())
	}
	t.end(end)
}

func (s *Session) end(end runlog.End) {
	end.Answer, end.Reason = s.Secrets.Mask(end.Answer), s.Secrets.Mask(end.Reason)
	s.log.Append(runlog.Event{Type: runlog.TypeEnd, End: &end})
}

// loop is the plain way to solve a task: one conversation, with all the tools.
func (t *turn) loop(ctx context.Context) runlog.End {
	options := t.ToolOptions()
	options.Window = t.endpoint.Info.Window
	options.Instructions = t.guidance.Entering
	options.Ran = t.gate.Observe
	options.Progressed = t.progressed
	options.Submit = func(ctx context.Context, text string) agent.Result { return t.judge(ctx, runlog.Submitted, text) }
	toolbox, err := tools.New(t.settings.Tools, options)
	if err != nil {
		return agent.Ending(ctx, err)
	}
	opening, shown, err := t.opening(ctx)
	if err != nil {
		return agent.Ending(ctx, err)
	}

	solver := agent.New(t.log, runlog.Main, agent.Options{
		Model:    t.metered(t.endpoint),
		Params:   params(t.settings.LLM),
		Tools:    toolbox,
		Window:   t.endpoint.Info.Window,
		Conclude: func(ctx context.Context, text string) agent.Result { return t.judge(ctx, runlog.Answered, text) },
	})
	solver.Open(t.Secrets.Mask(paragraphs(t.system, t.guidance.Opening())))
	for _, excerpt := range shown {
		toolbox.Shown(excerpt.Path, excerpt.Start, excerpt.End)
	}
	solver.Say(opening, t.settings.Instance(t.task))
	return solver.Run(ctx)
}

// opening is the first message: the task, and all that can be found out about it for nothing.
func (t *turn) opening(ctx context.Context) (text string, shown []brief.Excerpt, err error) {
	text = t.settings.Instance(t.task)
	switch {
	case t.settings.Savings.Tree:
		files, err := t.Workspace.Files(ctx)
		return paragraphs(brief.Tree(files.Paths), text), nil, err
	case !t.settings.Savings.Brief:
		return text, nil, nil
	}

	t.waiting("preparing the brief")
	checks, err := t.gate.Prepare(ctx)
	if err != nil {
		return "", nil, err
	}
	code, err := t.Index.Snapshot(ctx)
	if err != nil {
		return "", nil, err
	}
	b, err := brief.Write(ctx, code, brief.Input{Task: t.task, Failures: checks.Failures, TestCommand: checks.TestCommand})
	if err != nil {
		return "", nil, err
	}
	for _, excerpt := range b.Shown {
		text = paragraphs(text, t.guidance.Entering(excerpt.Path))
	}
	return t.Secrets.Mask(paragraphs(text, b.Text)), b.Shown, nil
}

// judge sends work that the model calls finished through the gate.
func (t *turn) judge(ctx context.Context, stop runlog.Stop, answer string) agent.Result {
	t.waiting("verifying")
	checked, err := t.gate.Check(ctx, answer)
	if err != nil {
		return agent.Result{Text: "Verification was interrupted.", IsError: true}
	}
	t.log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &checked.Verification})
	if checked.Verification.Verdict != runlog.Failed {
		return agent.Result{Text: "Submitted.", End: &runlog.End{Stop: stop, Answer: answer}}
	}
	result := agent.Result{Text: checked.Feedback, IsError: true}
	if checked.Final {
		result.End = &runlog.End{Stop: runlog.VerifyFailed, Answer: answer, Reason: "verification still fails"}
	}
	return result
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

// paragraphs joins the texts that are not empty with blank lines.
func paragraphs(texts ...string) string {
	var kept []string
	for _, text := range texts {
		if text = strings.TrimRight(text, "\n"); text != "" {
			kept = append(kept, text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// subject is the start of a text, short enough for a list or a commit's first line.
func subject(text string) string {
	const limit = 72
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	runes := []rune(strings.TrimSpace(line))
	if len(runes) <= limit {
		return string(runes)
	}
	cut := string(runes[:limit-1])
	if space := strings.LastIndexByte(cut, ' '); space > len(cut)/2 {
		cut = cut[:space]
	}
	return cut + "…"
}
