// Package agent is the loop: ask the model, run its calls, append the results.
// It knows no provider, tool, strategy or screen.
package agent

import (
	"context"
	"errors"
	"time"

	"twa/internal/agent/meter"
	"twa/internal/model"
	"twa/internal/runlog"
)

// Options are the parts that a loop is made of.
type Options struct {
	Model  model.Client
	Params model.Params
	Tools  Toolbox

	// Window is the model's context in tokens; 0 until an overflow tells.
	Window int
}

// Hooks let the caller of Run take part in the loop. Each is optional.
type Hooks struct {
	// Inbox returns what the user has said since the last model call.
	Inbox func() []string

	// Review sees a reply's calls before any runs. Its error answers them all.
	Review func(ctx context.Context, calls []model.Call) error

	// Call wraps each call of a tool, which it carries out with run.
	Call func(ctx context.Context, call model.Call, run CallFunc) Result

	// Judge decides on work that the model calls finished, by a tool or by a reply
	// with no call. A Result with no End goes back to the model. Without Judge
	// the run ends as proposed.
	Judge func(ctx context.Context, proposed runlog.End) Result
}

// run carries out one call, and has the work judged if the call submits it.
func (h Hooks) run(ctx context.Context, call model.Call, run CallFunc) (result Result) {
	if h.Call != nil {
		result = h.Call(ctx, call, run)
	} else {
		result = run(ctx, call)
	}
	if h.Judge != nil && result.End != nil && result.End.Stop.Done() {
		return h.Judge(ctx, *result.End)
	}
	return result
}

// Agent holds one conversation. One goroutine drives it.
type Agent struct {
	Options

	log          *runlog.Log
	conversation *runlog.Conversation
	summaryFails bool // the model was asked for a summary once, in vain
}

// New returns an agent whose conversation is derived from log's events under name.
func New(log *runlog.Log, name string, options Options) *Agent {
	a := &Agent{Options: options, log: log, conversation: &runlog.Conversation{Name: name}}
	log.Listen(a.conversation.Apply)
	return a
}

// Recall takes in the events from before a resume.
func (a *Agent) Recall(past []runlog.Event) {
	for _, event := range past {
		a.conversation.Apply(event)
	}
}

// Conversation is what the model has been told so far. Callers only read it.
func (a *Agent) Conversation() *runlog.Conversation { return a.conversation }

// Open begins the conversation afresh.
func (a *Agent) Open(system string) {
	a.Tools.Forget()
	a.record(runlog.Event{Type: runlog.TypeOpen, Open: &runlog.Open{System: system, Tools: a.Tools.Specs()}})
}

// Say adds a message in the user's role. Request is the part of it that the user
// wrote, if any, which compaction keeps word for word.
func (a *Agent) Say(text, request string, images ...model.Image) {
	a.settle()
	a.record(runlog.Event{Type: runlog.TypeMessage, Message: &model.Message{Role: model.User, Text: text, Images: images}, Text: request})
}

// Run works until the model is done or something stops it. It leaves every call
// with a result, so the conversation can always go on.
func (a *Agent) Run(ctx context.Context, hooks Hooks) runlog.End {
	a.settle()
	var repeats repeatGuard
	for {
		reply, err := a.ask(ctx, hooks)
		if err != nil {
			return Ending(ctx, err)
		}
		var end *runlog.End
		if len(reply.Message.Calls) > 0 {
			end = a.runCalls(ctx, hooks, reply.Message.Calls, &repeats)
		} else {
			end = a.judgeAnswer(ctx, hooks, reply, &repeats)
		}
		if end != nil {
			return *end
		}
	}
}

// Ending names the way in which err ends a run.
func Ending(ctx context.Context, err error) runlog.End {
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if limit, ok := errors.AsType[*meter.LimitError](err); ok {
		return runlog.End{Stop: limit.Stop, Reason: limit.Reason}
	}
	if ctx.Err() != nil {
		return runlog.End{Stop: runlog.Interrupted}
	}
	if ended, ok := errors.AsType[EndError](err); ok {
		return runlog.End{Stop: ended.Stop, Reason: err.Error(), Unable: ended.Unable}
	}
	_, overflowed := model.ErrorOfKind(err, model.Overflow)
	unable := overflowed || errors.Is(err, model.ErrRefused) || errors.Is(err, model.ErrSilent)
	return runlog.End{Stop: runlog.Errored, Reason: err.Error(), Unable: unable}
}

// EndError makes the ending of one conversation that of the run.
type EndError runlog.End

func (e EndError) Error() string { return e.Reason }

// ask gets the next reply into the conversation, making room for it if need be.
func (a *Agent) ask(ctx context.Context, hooks Hooks) (model.Reply, error) {
	if err := ctx.Err(); err != nil {
		return model.Reply{}, err
	}
	if hooks.Inbox != nil {
		for _, text := range hooks.Inbox() {
			a.Say(text, text)
		}
	}
	a.compactIfNearlyFull(ctx)

	reply, err := a.Model.Complete(ctx, a.request())
	for a.recoverFromOverflow(ctx, err) {
		reply, err = a.Model.Complete(ctx, a.request())
	}
	switch {
	case err != nil:
		return reply, err
	case reply.Finish == model.Refused:
		return reply, model.ErrRefused
	case reply.DroppedReasoning:
		compaction := runlog.Compaction{Reason: "the provider rejected earlier reasoning"}
		a.record(runlog.Event{Type: runlog.TypeCompaction, Compaction: &compaction})
	}
	a.record(runlog.Event{Type: runlog.TypeReply, Message: &reply.Message})
	return reply, nil
}

func (a *Agent) request() model.Request {
	req := a.conversation.Request()
	req.Params, req.Purpose = a.Params, runlog.PurposeStep
	req.OnText = func(text string) { a.record(runlog.Event{Type: runlog.TypeDelta, Text: text}) }
	return req
}

func (a *Agent) runCalls(ctx context.Context, hooks Hooks, calls []model.Call, repeats *repeatGuard) (end *runlog.End) {
	run := a.Tools.Batch()
	var rejected error
	if hooks.Review != nil {
		rejected = hooks.Review(ctx, calls)
	}
	for i, call := range calls {
		call = a.Tools.Resolve(call)
		a.record(runlog.Event{Type: runlog.TypeCall, Call: &call})

		began := time.Now()
		var result Result
		switch {
		case ctx.Err() != nil:
			result = notRun("Not run: interrupted.")
		case end != nil:
			result = notRun("Not run: the run had ended.")
		case rejected != nil:
			result = notRun("Not run: " + rejected.Error())
		default:
			result = hooks.run(ctx, call, run)
			end = result.End
		}
		result.Outcome.Seconds = time.Since(began).Seconds()

		repeats.note(call, result)
		if i == len(calls)-1 && end == nil {
			if remark := a.Tools.Remark(ctx); remark != "" {
				result.Text += "\n\n" + remark
			}
			end = repeats.judge(&result)
		}
		a.recordResult(call, result)
	}
	return end
}

func (a *Agent) judgeAnswer(ctx context.Context, hooks Hooks, reply model.Reply, repeats *repeatGuard) *runlog.End {
	result := Result{End: &runlog.End{Stop: runlog.Answered, Answer: reply.Message.Text}}
	switch {
	case reply.Finish == model.CutOff:
		result = Result{Text: "Your reply was cut off by the output limit. Go on, more briefly.", IsError: true}
	case hooks.Judge != nil:
		result = hooks.Judge(ctx, *result.End)
	}
	if result.End != nil {
		return result.End
	}
	repeats.note(model.Call{}, result)
	end := repeats.judge(&result)
	a.Say(result.Text, "")
	return end
}

// settle answers the calls that a crash left open. They are not run again: they
// may have had their effect.
func (a *Agent) settle() {
	for _, call := range a.conversation.Unanswered() {
		a.recordResult(call, notRun("Interrupted: this call may or may not have run."))
	}
}

func notRun(text string) Result {
	return Result{Text: text, IsError: true, Outcome: runlog.Outcome{NotRun: true}}
}

func (a *Agent) recordResult(call model.Call, result Result) {
	a.record(runlog.Event{
		Type: runlog.TypeResult,
		Message: &model.Message{
			Role: model.ToolResult, CallID: call.ID, Tool: call.Name, Text: result.Text, Images: result.Images, IsError: result.IsError,
		},
		Outcome: &result.Outcome,
	})
}

func (a *Agent) record(event runlog.Event) {
	event.Conversation = a.conversation.Name
	a.log.Append(event)
}
