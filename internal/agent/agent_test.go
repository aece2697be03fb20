package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"twa/internal/agent/meter"
	"twa/internal/model"
	"twa/internal/runlog"
)

// toolFunc is a Toolbox whose one function answers every call.
type toolFunc func(ctx context.Context, call model.Call) Result

func (toolFunc) Specs() []model.Tool                               { return nil }
func (toolFunc) Resolve(call model.Call) model.Call                { return call }
func (toolFunc) Remark(context.Context) string                     { return "" }
func (toolFunc) Spared() string                                    { return "" }
func (toolFunc) Forget()                                           {}
func (f toolFunc) Batch() func(context.Context, model.Call) Result { return f }

func echo(_ context.Context, call model.Call) Result { return Result{Text: string(call.Args)} }

// rig is an agent with a model that answers from a function of the request and its number.
type rig struct {
	*Agent
	requests []model.Request
	events   []runlog.Event
}

func newRig(t *testing.T, tools toolFunc, answer func(n int, req model.Request) (model.Reply, error)) *rig {
	r, log := &rig{}, &runlog.Log{}
	log.Listen(func(event runlog.Event) { r.events = append(r.events, event) })
	client := model.ClientFunc(func(_ context.Context, req model.Request) (model.Reply, error) {
		checkPairing(t, req.Messages)
		r.requests = append(r.requests, req)
		return answer(len(r.requests), req)
	})
	r.Agent = New(log, runlog.Main, Options{Model: client, Tools: tools})
	r.Open("system")
	r.Say("the task\n\nthe brief", "the task")
	return r
}

func (r *rig) count(kind runlog.Type) (n int) {
	for _, event := range r.events {
		if event.Type == kind {
			n++
		}
	}
	return n
}

func checkPairing(t *testing.T, messages []model.Message) {
	t.Helper()
	var open []model.Call
	for i, message := range messages {
		if message.Role == model.ToolResult {
			if len(open) == 0 || open[0].ID != message.CallID {
				t.Fatalf("message %d answers %q, but the open calls are %v", i, message.CallID, open)
			}
			open = open[1:]
			continue
		}
		if len(open) > 0 {
			t.Fatalf("message %d follows unanswered calls %v", i, open)
		}
		open = message.Calls
	}
	if len(open) > 0 {
		t.Fatalf("the request ends with unanswered calls %v", open)
	}
}

func says(text string) (model.Reply, error) {
	return model.Reply{Message: model.Message{Role: model.Assistant, Text: text}, Finish: model.Finished}, nil
}

func calls(step int, args ...any) (model.Reply, error) {
	reply, _ := says("")
	reply.Message.Native = &model.Native{Origin: "test", Data: json.RawMessage(`"reasoning"`)}
	for i, arg := range args {
		reply.Message.Calls = append(reply.Message.Calls, model.Call{
			ID: fmt.Sprintf("c%d_%d", step, i), Name: "tool", Args: fmt.Appendf(nil, `{"a":"%v"}`, arg),
		})
	}
	return reply, nil
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	r := newRig(t, echo, func(n int, _ model.Request) (model.Reply, error) {
		if n < 4 {
			return calls(n, n, -n)
		}
		return says("done")
	})
	if end := r.Run(t.Context(), Hooks{}); end != (runlog.End{Stop: runlog.Answered, Answer: "done"}) {
		t.Fatalf("end = %+v", end)
	}
	for i, req := range r.requests[1:] {
		before := r.requests[i].Messages
		if len(req.Messages) != len(before)+3 || !reflect.DeepEqual(req.Messages[:len(before)], before) {
			t.Errorf("request %d does not extend the one before", i+2)
		}
	}
}

func TestInterruptAnswersEveryCallAndRunsNoMore(t *testing.T) {
	ctx, interrupt := context.WithCancel(t.Context())
	ran := 0
	r := newRig(t,
		func(context.Context, model.Call) Result { ran++; interrupt(); return Result{Text: "first"} },
		func(n int, _ model.Request) (model.Reply, error) {
			if n == 1 {
				return calls(n, 1, 2, 3)
			}
			return says("done")
		})
	if end := r.Run(ctx, Hooks{}); end.Stop != runlog.Interrupted || ran != 1 {
		t.Fatalf("end = %+v after %d calls", end, ran)
	}
	r.Say("go on", "go on")
	r.Run(t.Context(), Hooks{})
	if got := r.requests[1].Messages[4].Text; ran != 1 || !strings.Contains(got, "interrupted") {
		t.Errorf("third result = %q after %d calls", got, ran)
	}
}

func TestCallsLeftOpenByACrashAreNotRunAgain(t *testing.T) {
	r := newRig(t,
		func(context.Context, model.Call) Result { t.Error("a call ran"); return Result{} },
		func(int, model.Request) (model.Reply, error) { return says("done") })
	reply, _ := calls(1, 1, 2)
	r.record(runlog.Event{Type: runlog.TypeReply, Message: &reply.Message})
	r.recordResult(reply.Message.Calls[0], Result{Text: "ran"})

	r.Run(t.Context(), Hooks{})
	if got := r.requests[0].Messages[3].Text; !strings.Contains(got, "may or may not have run") {
		t.Errorf("second result = %q", got)
	}
}

func TestRepeating(t *testing.T) {
	failing := func(context.Context, model.Call) Result { return Result{Text: "no", IsError: true} }
	tick := 0
	for name, test := range map[string]struct {
		tool    toolFunc
		arg     func(step int) any
		stuckAt int // 0: never
	}{
		"the same call and result":    {echo, func(int) any { return 1 }, 4},
		"two calls in turn":           {failing, func(n int) any { return n % 2 }, 7},
		"similar calls on many files": {failing, func(n int) any { return n }, 0},
		"a call between new lookups":  {echo, func(n int) any { return n * (n % 2) }, 0},
		"results that differ in timing alone": {
			func(context.Context, model.Call) Result {
				tick++
				return Result{Text: fmt.Sprintf("1 failed in 0.%02ds", tick), IsError: true}
			},
			func(int) any { return 1 }, 4,
		},
		"results that differ in where things were kept": {
			func(context.Context, model.Call) Result {
				tick++
				return Result{Text: fmt.Sprintf("09:00:01.%[1]d pid %[1]d wrote /tmp/x%[1]d/a\n[whole output: /my home/%[1]d.txt]", tick)}
			},
			func(int) any { return 1 }, 4,
		},
		"a failure in varying words": {
			func(context.Context, model.Call) Result {
				tick++
				return Result{Text: fmt.Sprint("no such row ", tick), IsError: true}
			},
			func(int) any { return 1 }, 6,
		},
		"the same call changing files": {
			func(context.Context, model.Call) Result {
				return Result{Text: "ok", Outcome: runlog.Outcome{Changed: true}}
			},
			func(int) any { return 1 }, 0,
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, test.tool, func(n int, _ model.Request) (model.Reply, error) {
				if n > 30 {
					return says("done")
				}
				return calls(n, test.arg(n))
			})
			end := r.Run(t.Context(), Hooks{})
			last := r.requests[len(r.requests)-1].Messages
			warned := strings.HasSuffix(last[len(last)-1].Text, repeatWarning)
			if test.stuckAt == 0 {
				if end.Stop != runlog.Answered || warned {
					t.Errorf("end = %+v, warned = %v", end, warned)
				}
			} else if end.Stop != runlog.Stuck || len(r.requests) != test.stuckAt || !warned {
				t.Errorf("end = %+v after %d steps, warned = %v", end, len(r.requests), warned)
			}
		})
	}
}

func TestAnAnswerThatIsSentBack(t *testing.T) {
	r := newRig(t, echo, func(n int, _ model.Request) (model.Reply, error) {
		reply, _ := says(fmt.Sprint("answer ", n))
		if n == 1 {
			reply.Finish = model.CutOff
		}
		return reply, nil
	})
	judge := func(_ context.Context, proposed runlog.End) Result {
		if proposed.Answer == "answer 2" {
			return Result{Text: "a test fails", IsError: true}
		}
		return Result{End: &proposed}
	}
	end := r.Run(t.Context(), Hooks{Judge: judge})
	messages := r.requests[2].Messages
	if end.Answer != "answer 3" || !strings.Contains(messages[2].Text, "cut off") || messages[4].Text != "a test fails" {
		t.Errorf("end = %+v, messages = %+v", end, messages)
	}
}

func TestEndings(t *testing.T) {
	limit := &meter.LimitError{Stop: runlog.TimeLimit, Reason: "too late"}
	late, expire := context.WithCancelCause(t.Context())
	expire(limit)
	if end := Ending(late, errors.New("read failed")); end.Stop != runlog.TimeLimit {
		t.Errorf("after the time limit: %+v", end)
	}
	r := newRig(t, echo, func(int, model.Request) (model.Reply, error) {
		reply, _ := calls(1, 1)
		reply.Finish = model.Refused
		return reply, nil
	})
	if end := r.Run(t.Context(), Hooks{}); end.Stop != runlog.Errored || r.count(runlog.TypeCall) != 0 {
		t.Errorf("after a refusal: %+v", end)
	}
}

func TestRejectedReasoningIsDroppedOnce(t *testing.T) {
	r := newRig(t, echo, func(n int, _ model.Request) (model.Reply, error) {
		if n == 3 {
			return says("done")
		}
		reply, _ := calls(n, n)
		reply.DroppedReasoning = n == 2
		return reply, nil
	})
	r.Run(t.Context(), Hooks{})
	if messages := r.requests[2].Messages; messages[1].Native != nil || messages[3].Native == nil {
		t.Errorf("old reasoning %v, new reasoning %v", messages[1].Native, messages[3].Native)
	}
}
