package acp

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"

	"twa/internal/cli/approval"
	"twa/internal/host/disk"
	"twa/internal/model"
	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// session is one chat. The editor's requests arrive on goroutines of their own.
type session struct {
	view     *view
	approver *approval.Approver

	life context.Context
	end  context.CancelFunc

	driving sync.Mutex // held by the one request that drives the chat
	chat    *run.Chat
}

// openSession starts in confirm mode, since an editor shows no prompt that says what twa may do.
func openSession(ctx, life context.Context, editor *sdk.AgentSideConnection, options run.Options) (_ *session, err error) {
	s := &session{view: newView(editor, options.Resume)}
	s.approver = approval.New(approval.Options{Mode: approval.Confirm, Ask: s.ask})
	hooks := s.approver.Hooks()
	options.Approval = hooks
	options.Approval.Change = func(ctx context.Context, change disk.Change) error {
		err := hooks.Change(ctx, change)
		if err == nil {
			s.view.edited(s.diffOf(change))
		}
		return err
	}
	options.Listener = s.view.apply
	options.Recall = func(event runlog.Event) {
		s.approver.Recall(event)
		s.view.recall(event)
	}
	if s.chat, err = run.OpenChat(ctx, options); err != nil {
		return nil, err
	}
	s.life, s.end = context.WithCancel(life)
	s.chat.RecordMode(string(s.approver.Mode()))
	if options.Resume != nil {
		s.view.begin(s.chat.Window())
	}
	return s, nil
}

func (s *session) close() error {
	s.end()
	s.driving.Lock()
	defer s.driving.Unlock()
	return s.chat.Close()
}

func (s *session) modes() *sdk.SessionModeState {
	mode := func(id approval.Mode, name, description string) sdk.SessionMode {
		return sdk.SessionMode{Id: sdk.SessionModeId(id), Name: name, Description: &description}
	}
	return &sdk.SessionModeState{CurrentModeId: sdk.SessionModeId(s.approver.Mode()), AvailableModes: []sdk.SessionMode{
		mode(approval.Confirm, "Confirm", "Ask before edits and commands"),
		mode(approval.Auto, "Auto", "Edit and run commands without asking"),
		mode(approval.Plan, "Plan", "Look and propose, change nothing"),
	}}
}

// setMode also applies to a turn that is under way.
func (s *session) setMode(name string) error {
	mode := approval.ModeNamed(name)
	if mode == "" {
		return invalid("there is no mode %q", name)
	}
	s.approver.SetMode(mode)
	s.chat.RecordMode(string(mode))
	return nil
}

func (s *session) prompt(ctx context.Context, blocks []sdk.ContentBlock) (sdk.StopReason, error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	defer context.AfterFunc(s.life, stop)()
	s.driving.Lock()
	defer s.driving.Unlock()
	if s.life.Err() != nil {
		return sdk.StopReasonCancelled, nil
	}
	s.view.begin(s.chat.Window())

	input, err := inputOf(blocks, s.chat.Workspace.Root())
	if err == nil {
		err = s.dispatch(ctx, input)
	}
	switch end := s.view.ending(); {
	case ctx.Err() != nil || end.Stop == runlog.Interrupted:
		return sdk.StopReasonCancelled, nil
	case err != nil:
		return "", errors.New(s.chat.Secrets.Mask(err.Error()))
	case end.Stop == runlog.Errored:
		return "", errors.New(end.Reason)
	case end.Stop == runlog.StepLimit || end.Stop == runlog.CostLimit || end.Stop == runlog.TimeLimit:
		return sdk.StopReasonMaxTurnRequests, nil
	}
	return sdk.StopReasonEndTurn, nil
}

func (s *session) dispatch(ctx context.Context, input run.Input) error {
	name, argument, _ := strings.Cut(input.Text, " ")
	for _, command := range s.commands() {
		if name != "/"+command.name || s.chat.CallsPrompt(input.Text) {
			continue
		} else if argument != "" && command.hint == "" {
			return errors.New(name + " takes no argument")
		}
		return command.run(ctx, strings.TrimSpace(argument))
	}
	return s.chat.Send(ctx, run.Request{
		Input:      input,
		Note:       s.approver.Note(),
		OnlyLook:   s.approver.Mode() != approval.Auto || strings.HasSuffix(input.Text, "?"),
		Inbox:      func() []string { return nil },
		Review:     func(context.Context, []model.Call) error { return nil }, // the protocol asks call by call
		OverBudget: func(context.Context) float64 { return 0 },
	})
}

// ask takes anything but a clear yes for a no.
func (s *session) ask(ctx context.Context, actions []approval.Action) error {
	var titles []string
	var content []sdk.ToolCallContent
	for _, action := range actions {
		first, _, _ := strings.Cut(s.chat.Secrets.Mask(action.Text), "\n")
		titles = append(titles, strings.TrimSpace(plain.Visible(action.Title+" "+first)))
		if action.Diff != "" {
			content = append(content, s.diffOf(action.Change))
		} else {
			content = append(content, textContent(fenced("sh", plain.Visible(s.chat.Secrets.Mask(action.Text)))))
		}
	}
	option := func(kind sdk.PermissionOptionKind, name string) sdk.PermissionOption {
		return sdk.PermissionOption{OptionId: sdk.PermissionOptionId(kind), Kind: kind, Name: name}
	}
	answer, err := s.view.editor.RequestPermission(ctx, sdk.RequestPermissionRequest{
		SessionId: s.view.id(),
		ToolCall: sdk.ToolCallUpdate{ToolCallId: s.view.currentCall(), Title: sdk.PatchSet(strings.Join(titles, "; ")),
			Content: sdk.PatchSet(content)},
		Options: []sdk.PermissionOption{
			option(sdk.PermissionOptionKindAllowOnce, "Allow"),
			option(sdk.PermissionOptionKindAllowAlways, "Always allow this"),
			option(sdk.PermissionOptionKindRejectOnce, "Reject"),
		},
	})
	if err != nil {
		return fmt.Errorf("the user could not be asked: %w", err)
	}
	if selected := answer.Outcome.Selected; selected != nil {
		switch sdk.PermissionOptionKind(selected.OptionId) {
		case sdk.PermissionOptionKindAllowAlways:
			s.approver.Remember(actions)
			return nil
		case sdk.PermissionOptionKindAllowOnce:
			return nil
		}
	}
	return approval.ErrRejected
}

func (s *session) diffOf(change disk.Change) sdk.ToolCallContent {
	var before []string // none for a new file
	if change.Before.Exists {
		before = append(before, s.chat.Secrets.Mask(change.Before.Data))
	}
	return sdk.ToolDiffContent(s.chat.Workspace.Abs(change.Path), s.chat.Secrets.Mask(change.After.Data), before...)
}
