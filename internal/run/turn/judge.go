package turn

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/brief"
	"twa/internal/agent/tools"
	"twa/internal/base/lists"
	"twa/internal/host/snapshot"
	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/plain"
	"twa/internal/verify"
)

// NewGate returns a gate that judges all that the run has changed, or all from o.Since on. The workspace must have a base.
func NewGate(o Options) *verify.Gate {
	return verify.New(verify.Options{
		Shell:    o.Tools.Shell,
		Changes:  verify.Since(cmp.Or(o.Since, o.Tools.Workspace.Base())),
		Budget:   o.Settings.TestBudget,
		Index:    o.Tools.Index,
		Task:     o.Task,
		MendAll:  o.MendAll,
		Cache:    o.Settings.Folders.Cache,
		Commands: o.Settings.Verify,
		NoDetect: !o.Settings.Savings.Gate,
		Waiting:  o.Log.Waiting,
	})
}

// Hooks are those of a conversation that works on the task with no user at hand.
func (t *Turn) Hooks() agent.Hooks { return agent.Hooks{Call: t.Call, Judge: t.Judge} }

// Call runs a call of the model's, and tells the gate of a command that it ran, or what it submitted.
func (t *Turn) Call(ctx context.Context, call model.Call, run agent.CallFunc) agent.Result {
	var earlier []snapshot.Change
	if strings.HasPrefix(call.Name, "bash") {
		earlier = t.changesSoFar(ctx)
	}
	result := run(ctx, call)
	t.idle = t.idle && result.End != nil
	if ran, ok := result.Detail.(tools.Ran); ok {
		result.Outcome.Diff = t.diffSince(ctx, earlier)
		t.Gate.Observe(ctx, ran.Command, ran.Result)
	} else if result.End != nil {
		t.Gate.Declare(result.End.Refactor)
	}
	return result
}

// Judge sends work that a model calls finished through the gate. The Result has
// an End unless the model is to try again.
func (t *Turn) Judge(ctx context.Context, proposed runlog.End) agent.Result {
	fixed := t.tidy(ctx)
	checked, err := t.Check(ctx)
	if err != nil {
		return agent.Result{Text: "Verification was interrupted.", IsError: true}
	}
	if checked.Verification.Verdict != runlog.Failed {
		return agent.Result{Text: "Submitted.", End: &proposed}
	}
	result := agent.Result{Text: brief.Paragraphs(fixed, plain.Text(checked.Feedback)), IsError: true}
	// Where every check has to pass, to insist cannot help, and the model has had its reminder.
	if checked.Final || t.MendAll && t.idle {
		result.End = new(StillFails(proposed.Answer))
	}
	t.idle = true
	return result
}

// tidy applies the project's formatters and safe lint fixes to what has changed.
// It returns what it has told the user of that, if anything.
func (t *Turn) tidy(ctx context.Context) (notice string) {
	fixes := t.Gate.Fix(ctx)
	var files []string
	for _, change := range fixes.Changes {
		if t.Tools.Workspace.Apply(ctx, change) == nil { // the user may refuse, or have just saved the file
			files = append(files, change.Path)
		}
	}
	if len(files) > 0 {
		notice = fmt.Sprintf("%s changed %s.", strings.Join(fixes.By, " and "), lists.Some(files, ", ", 10))
	}
	t.Log.Notice(notice)
	return notice
}

// Check runs the gate on the files as they are, and logs its verdict.
func (t *Turn) Check(ctx context.Context) (verify.Result, error) {
	t.Log.Waiting("verifying")
	checked, err := t.Gate.Check(ctx)
	if err == nil {
		t.Log.Append(runlog.Event{Type: runlog.TypeVerify, Verification: &checked.Verification})
	}
	return checked, err
}

// StillFails is the end of a turn whose work did not get through the gate.
func StillFails(answer string) runlog.End {
	return runlog.End{Stop: runlog.VerifyFailed, Answer: answer, Reason: "verification still fails"}
}
