package strategy

import (
	"context"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/code/index"
	"twa/internal/code/locate"
	"twa/internal/host/snapshot"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/verify"
)

// Model is a model whose every call is metered against the run's one budget.
type Model struct {
	runlog.Model

	Client model.Client
	Params model.Params
	Window int
}

// Opening is what can be found out about a task for nothing.
type Opening struct {
	// Text is a first message: the task, then the brief.
	Text   string
	Shown  []brief.Excerpt
	Checks verify.Briefing
}

// Kit is all that a strategy has to work with, for one task.
type Kit struct {
	// Task is the user's words, and Issue is those words as the model gets them.
	Task, Issue string

	Log   *runlog.Log
	Model Model
	// Others are the further models that Method.Models names.
	Others map[string]Model

	// Tools holds the doors, and the hooks that every set of tools needs.
	Tools tools.Options
	Gate  *verify.Gate
	// Start is the files as the task found them.
	Start *snapshot.Snapshot

	// Main returns the conversation that a resume or a chat goes on with.
	Main func() (*Thread, error)
	// Opening may run the checks that the task is about, so the files must be as at the Start.
	Opening func(context.Context) (Opening, error)
	// Rank says where in the code a task points.
	Rank func(ctx context.Context, code *index.Snapshot, task string) (*locate.Ranking, error)
	// Instructions returns the user's AGENTS.md files, for a new conversation.
	Instructions func() *brief.Instructions
}

// Judge sends work that a model calls finished through the gate. The Result has
// an End unless the model is to try again.
func Judge(ctx context.Context, gate *verify.Gate, log *runlog.Log, stop runlog.Stop, answer string) agent.Result {
	checked, err := check(ctx, gate, log, answer)
	if err != nil {
		return agent.Result{Text: "Verification was interrupted.", IsError: true}
	}
	if checked.Verification.Verdict != runlog.Failed {
		return agent.Result{Text: "Submitted.", End: &runlog.End{Stop: stop, Answer: answer}}
	}
	result := agent.Result{Text: checked.Feedback, IsError: true}
	if checked.Final {
		result.End = new(stillFails(answer))
	}
	return result
}

func check(ctx context.Context, gate *verify.Gate, log *runlog.Log, answer string) (verify.Result, error) {
	log.Waiting("verifying")
	checked, err := gate.Check(ctx, answer)
	if err == nil {
		log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &checked.Verification})
	}
	return checked, err
}

func stillFails(answer string) runlog.End {
	return runlog.End{Stop: runlog.VerifyFailed, Answer: answer, Reason: "verification still fails"}
}

// attempt is one model's go at the task, and what its parts share.
type attempt struct {
	Kit
	*record

	opening     Opening
	provisional bool           // another attempt may follow, so even the loop keeps a ledger
	handover    string         // what an earlier attempt got wrong
	reproducer  *verify.Script // nil until a script has shown the issue

	// ledger is what the models have changed. It is replaced and never modified,
	// so an earlier value can be kept and restored.
	ledger patch
}

// record is what outlives an attempt.
type record struct {
	conversations map[string]int // how many have had each name
	latestVerdict runlog.Verdict
}

func (a *attempt) noticef(format string, args ...any) {
	a.Log.Notice(a.Tools.Secrets.Mask(fmt.Sprintf(format, args...)))
}

// tagged wraps a text for the model, unless it is empty.
func tagged(tag, text string) string {
	if text = strings.Trim(text, "\n"); text == "" {
		return ""
	}
	return "<" + tag + ">\n" + text + "\n</" + tag + ">"
}
