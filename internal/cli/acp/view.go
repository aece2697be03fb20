package acp

import (
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
	"github.com/tidwall/gjson"

	"twa/internal/run"
	"twa/internal/runlog"
	"twa/internal/view/term"
)

// view derives all that the editor shows from the run's events. It is safe for concurrent use.
type view struct {
	editor *sdk.AgentSideConnection

	mu           sync.Mutex
	session      sdk.SessionId
	total        runlog.Summary
	conversation runlog.Conversation
	window       int
	end          runlog.End // of the current prompt

	begun    bool     // the editor knows the session
	notices  []string // from before that
	streamed bool     // the coming reply has been shown

	calls   int // so far; the number is the id, since a model's own may repeat
	running bool
	edits   []sdk.ToolCallContent // of the running call
}

func newView(editor *sdk.AgentSideConnection, past *run.Past) *view {
	v := &view{editor: editor, conversation: runlog.Conversation{Name: runlog.Main}}
	if past != nil {
		v.session = sdk.SessionId(past.ID)
	}
	return v
}

func (v *view) locked(do func()) {
	v.mu.Lock()
	defer v.mu.Unlock()
	do()
}

func (v *view) id() (id sdk.SessionId) {
	v.locked(func() { id = v.session })
	return id
}

func (v *view) ending() (end runlog.End) {
	v.locked(func() { end = v.end })
	return end
}

func (v *view) send(update sdk.SessionUpdate) { v.locked(func() { v.update(update) }) }

func (v *view) say(text string) { v.locked(func() { v.paragraph(text) }) }

func (v *view) edited(diff sdk.ToolCallContent) { v.locked(func() { v.edits = append(v.edits, diff) }) }

// update ignores failure, since an editor that leaves ends the server anyway.
func (v *view) update(update sdk.SessionUpdate) {
	_ = v.editor.SessionUpdate(context.Background(), sdk.SessionNotification{SessionId: v.session, Update: update})
}

func (v *view) paragraph(text string) {
	if strings.TrimSpace(text) != "" {
		v.update(sdk.UpdateAgentMessageText("\n\n" + text + "\n\n"))
	}
}

// begin starts the answer to a request of the editor's.
func (v *view) begin(window int) {
	v.mu.Lock()
	defer v.mu.Unlock()
	for _, notice := range v.notices {
		v.paragraph(notice)
	}
	v.window, v.end, v.notices, v.begun = window, runlog.End{}, nil, true
	if v.total.Calls > 0 {
		v.usage()
	}
}

// currentCall names what a question of approval belongs to. The gate's commands may belong to no call of the model's.
func (v *view) currentCall() sdk.ToolCallId {
	v.mu.Lock()
	defer v.mu.Unlock()
	if !v.running {
		v.startCall("Check the change", sdk.WithStartKind(sdk.ToolKindExecute))
	}
	return v.callID()
}

func (v *view) callID() sdk.ToolCallId { return sdk.ToolCallId(fmt.Sprint("call-", v.calls)) }

func (v *view) startCall(title string, options ...sdk.ToolCallStartOpt) {
	v.endCall(sdk.ToolCallStatusCompleted)
	v.calls, v.running, v.edits = v.calls+1, true, nil
	v.update(sdk.StartToolCall(v.callID(), title, append(options, sdk.WithStartStatus(sdk.ToolCallStatusInProgress))...))
}

func (v *view) endCall(status sdk.ToolCallStatus, options ...sdk.ToolCallUpdateOpt) {
	if v.running {
		v.running = false
		v.update(sdk.UpdateToolCall(v.callID(), append(options, sdk.WithUpdateStatus(status))...))
	}
}

// recall shows an event from before a resume.
func (v *view) recall(event runlog.Event) {
	if event.Type == runlog.TypeMessage && event.Text != "" {
		v.send(sdk.UpdateUserMessageText(event.Text))
		for _, image := range event.Message.Images {
			v.send(sdk.UpdateUserMessage(sdk.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MediaType)))
		}
	}
	if event.Type != runlog.TypeNotice {
		v.apply(event)
	}
}

// apply is the run's listener.
func (v *view) apply(event runlog.Event) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.total.Apply(event)
	v.conversation.Apply(event)
	switch event.Type {
	case runlog.TypeStart:
		v.session = cmp.Or(v.session, sdk.SessionId(event.Start.ID))
	case runlog.TypeNotice:
		v.notice("> " + strings.ReplaceAll(event.Text, "\n", "\n> "))
	case runlog.TypeDelta:
		v.streamed = true
		v.update(sdk.UpdateAgentMessageText(event.Text))
	case runlog.TypeReply:
		if !v.streamed && event.Message.Text != "" {
			v.update(sdk.UpdateAgentMessageText(event.Message.Text))
		}
		v.streamed = false
	case runlog.TypeSpend:
		if v.streamed = v.streamed && !event.Spend.Failed; v.begun {
			v.usage()
		}
	case runlog.TypeCall:
		v.call(event)
	case runlog.TypeResult:
		v.result(event)
	case runlog.TypeVerify:
		v.paragraph(fenced("", strings.Join(term.Style{}.Verification(*event.Verification), "\n")))
	case runlog.TypeEnd:
		v.finish(*event.End)
	}
}

func (v *view) notice(text string) {
	if v.begun {
		v.paragraph(text)
	} else {
		v.notices = append(v.notices, text)
	}
}

// usage leaves the cost out if a model has no known price.
func (v *view) usage() {
	usage := &sdk.SessionUsageUpdate{Size: int64(v.window)}
	if v.conversation.Open != nil {
		usage.Used = int64(v.conversation.Tokens())
	}
	if !v.total.Unpriced {
		usage.Cost = &sdk.Cost{Amount: v.total.CostUSD, Currency: "USD"}
	}
	v.update(sdk.SessionUpdate{UsageUpdate: usage})
}

var toolKinds = map[string]sdk.ToolKind{
	"smart_reader": sdk.ToolKindRead, "smart_editor": sdk.ToolKindEdit, "think": sdk.ToolKindThink,
	"grep": sdk.ToolKindSearch, "glob": sdk.ToolKindSearch, "bash": sdk.ToolKindExecute, "bash_session": sdk.ToolKindExecute,
}

func (v *view) call(event runlog.Event) {
	kind := cmp.Or(toolKinds[event.Call.Name], sdk.ToolKindOther)
	options := []sdk.ToolCallStartOpt{sdk.WithStartKind(kind), sdk.WithStartRawInput(event.Call.Args)}
	path, _, _ := strings.Cut(gjson.GetBytes(event.Call.Args, "path").Str, ":")
	if path != "" && (kind == sdk.ToolKindRead || kind == sdk.ToolKindEdit) {
		if !filepath.IsAbs(path) {
			path = filepath.Join(v.total.Start.Workspace, path)
		}
		options = append(options, sdk.WithStartLocations([]sdk.ToolCallLocation{{Path: path}}))
	}
	v.startCall(strings.TrimPrefix(term.Style{}.Call(*event.Call), "● "), options...)
}

// result shows an edit as the whole texts, from which the editor draws its own diff. The log keeps only a patch.
func (v *view) result(event runlog.Event) {
	status, content := sdk.ToolCallStatusCompleted, v.edits
	if event.Message.IsError {
		status, content = sdk.ToolCallStatusFailed, nil
	}
	if len(content) == 0 {
		content = append(content, textContent(fenced("", event.Message.Text)))
		if event.Outcome.Diff != "" {
			content = append(content, textContent(fenced("diff", event.Outcome.Diff)))
		}
	}
	v.endCall(status, sdk.WithUpdateContent(content))
}

func (v *view) finish(end runlog.End) {
	v.endCall(sdk.ToolCallStatusCompleted)
	v.end, v.streamed = end, false
	switch {
	case end.Stop == runlog.Submitted:
		v.paragraph(end.Answer)
	case end.Reason != "" && end.Stop != runlog.Errored: // an error is the request's answer
		v.paragraph("> Stopped: " + end.Reason + ".")
	}
}

func textContent(text string) sdk.ToolCallContent { return sdk.ToolContent(sdk.TextBlock(text)) }

// fenced keeps text from being read as Markdown, whatever it holds.
func fenced(language, text string) string {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += fence
	}
	return fence + language + "\n" + strings.TrimRight(text, "\n") + "\n" + fence
}
