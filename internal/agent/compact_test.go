package agent

import (
	"context"
	"errors"
	"strings"
	"testing"

	"twa/internal/model"
	"twa/internal/runlog"
)

func longResult(_ context.Context, call model.Call) Result {
	return Result{Text: string(call.Args) + strings.Repeat(" word", 300)}
}

// longRun drives an agent through steps in a server's window, which the agent is told only if known.
func longRun(t *testing.T, steps, window int, known bool, summarize func() (model.Reply, error)) *rig {
	step := 0
	r := newRig(t, longResult, func(_ int, req model.Request) (model.Reply, error) {
		if !strings.HasPrefix(req.Messages[0].Text, "the task") {
			t.Fatalf("the task is lost: %q", req.Messages[0].Text)
		}
		switch {
		case req.EstimateTokens() > window:
			return model.Reply{}, &model.Error{Kind: model.Overflow, Message: "too long"}
		case req.Purpose == runlog.PurposeCompaction:
			return summarize()
		case step == steps:
			return says("done")
		}
		step++
		return calls(step, step, -step)
	})
	if known {
		r.Window = window
	}
	if end := r.Run(t.Context(), Hooks{}); end.Stop != runlog.Answered {
		t.Fatalf("end = %+v at step %d", end, step)
	}
	return r
}

func TestCompactionUsesTheModelsSummary(t *testing.T) {
	r := longRun(t, 500, 32_000, true, func() (model.Reply, error) { return says("my notes") })

	compactions := r.count(runlog.TypeCompaction)
	if compactions < 10 || compactions > 25 || len(r.requests) != 501+compactions {
		t.Errorf("%d compactions in %d requests", compactions, len(r.requests))
	}
	for i, req := range r.requests {
		if req.Final != (req.Purpose == runlog.PurposeCompaction) {
			t.Errorf("request %d, for %s: Final is %v", i, req.Purpose, req.Final)
		}
		if req.Purpose != runlog.PurposeCompaction {
			continue
		}
		if req.EstimateTokens() < 27_000 {
			t.Errorf("compacted early, at %d tokens", req.EstimateTokens())
		}
		after := r.requests[i+1].Messages
		if !strings.Contains(after[0].Text, "my notes") || len(after) < 4 || after[1].Native != nil {
			t.Fatalf("after compaction: %+v", after[:2])
		}
	}
}

func TestCompactionWithoutASummary(t *testing.T) {
	for name, summarize := range map[string]func() (model.Reply, error){
		"an error": func() (model.Reply, error) { return model.Reply{}, errors.New("down") },
		"no words": func() (model.Reply, error) { return says(" ") },
		"a call":   func() (model.Reply, error) { return calls(0, 0) },
	} {
		t.Run(name, func(t *testing.T) {
			r := longRun(t, 200, 8_000, true, summarize)
			if len(r.requests) != 202 {
				t.Errorf("%d requests: a summary that failed once should not be paid for again", len(r.requests))
			}
			if head := r.Conversation().Messages[0]; !strings.Contains(head.Text, `tool {"a":"-19`) || head.EstimateTokens() > 900 {
				t.Errorf("notes = %s", head.Text)
			}
		})
	}
}

func TestAnOverflowTeachesTheWindow(t *testing.T) {
	r := longRun(t, 100, 8_000, false, func() (model.Reply, error) { return says("my notes") })
	overflows := 0
	for _, req := range r.requests {
		if req.EstimateTokens() > 8_000 {
			overflows++
		}
	}
	if overflows == 0 || overflows > 2 {
		t.Errorf("%d overflows", overflows)
	}
}

func TestATaskThatCannotFitStopsAndKeepsItsHistory(t *testing.T) {
	r := newRig(t, echo, func(int, model.Request) (model.Reply, error) {
		return model.Reply{}, &model.Error{Kind: model.Overflow, Message: "too long", Window: 100}
	})
	task := strings.Repeat("long ", 1000)
	r.Open("system")
	r.Say(task+strings.Repeat("brief ", 1000), task)

	end := r.Run(t.Context(), Hooks{})
	if end.Stop != runlog.Errored || !strings.Contains(end.Reason, "too long") || len(r.requests) != 2 {
		t.Fatalf("end = %+v after %d requests", end, len(r.requests))
	}
	if got := r.Conversation().Messages; len(got) != 1 || got[0].Text != task {
		t.Errorf("the second request should be the task without its brief, not %d messages", len(got))
	}
}

func TestKeptRequests(t *testing.T) {
	requests := []string{"first", strings.Repeat("x", 400), "third", "recent", "latest"}
	recent := []model.Message{{Role: model.User, Text: "recent, with an attachment"}}
	got := strings.ReplaceAll(keptRequests(requests, recent, 10), "\n\nThen the user said:\n", "|")
	if got != "first|third|latest" {
		t.Errorf("kept %q", got)
	}
}
