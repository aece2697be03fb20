package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"

	"twa/internal/jobs/bench"
	"twa/internal/jobs/isolate"
	"twa/internal/model/retry"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
	"twa/internal/view/term"
)

// agentError is a fault of the agent or its model, which says nothing about the job.
type agentError struct{ error }

// attempt has the agent work until it hands in a change or meets a limit.
func (w *worker) attempt(ctx context.Context, run agentRun) (agentRun, error) {
	limit := cmp.Or(w.job.MaxCostUSD, w.Machine.Settings.CostLimit, math.Inf(1))
	short := 0.0
	for {
		allowed := limit - w.Result.CostUSD
		if allowed <= short {
			return run, w.fail(ctx, "another call would pass the job's cost limit of "+term.Limit(limit))
		}
		reserved, err := w.budget.reserve(allowed, short)
		if err != nil {
			return run, err
		}
		before := run.CostUSD
		end, err := w.runAgent(ctx, run, reserved)
		var collectErr error
		run, collectErr = w.collect()
		short = reserved - max(0, run.CostUSD-before)
		w.budget.release(short)

		switch err = errors.Join(err, collectErr, ctx.Err()); {
		case err != nil:
			return run, err
		case run.Unpriced && w.BudgetUSD > 0:
			w.halt(bench.UnpricedError(run.Start.Model))
		}
		switch {
		case run.handedIn > w.Site.Judged:
			return run, nil
		case end.Stop == runlog.CostLimit && reserved < allowed:
			short = max(short, 0) // the reserved sum ran out, and not the job's own limit
		case end.Stop == runlog.CostLimit:
			short = math.Inf(1)
		case slices.Contains([]runlog.Stop{runlog.StepLimit, runlog.TimeLimit, runlog.Stuck, runlog.VerifyFailed}, end.Stop):
			return run, w.fail(ctx, "the agent stopped: "+cmp.Or(end.Reason, string(end.Stop)))
		default:
			return run, agentError{errors.New(cmp.Or(end.Reason, "the agent stopped: "+string(end.Stop)))}
		}
	}
}

// runAgent starts twa, which may spend usd. It goes on with the checkout's run
// if there is one, so that the model keeps its context and its prompt cache.
func (w *worker) runAgent(ctx context.Context, run agentRun, usd float64) (end runlog.End, err error) {
	place := w.Site.Place
	job := bench.Job{Place: place, RunID: "batch", TaskID: w.job.ID, TaskFile: place.Aside("task.md"), Resume: run.Start.ID, Output: w.log}
	agent := w.Agent(w.job)
	agent.Args = slices.Concat(agent.Args, w.gateFlags())
	if !math.IsInf(usd, 1) {
		agent.Args = append(agent.Args, fmt.Sprint("--max-cost=", run.CostUSD+usd))
	}
	message := opening(w.record)
	if run.handedIn > 0 {
		message = w.Feedback
	}
	// A strategy other than the loop starts over, so it must be told again.
	if run.awaitsFeedback || run.handedIn > 0 && run.Start.Strategy != "" {
		agent.Args = append(agent.Args, "--task-file="+job.TaskFile)
	}
	if err := errors.Join(w.shareBackOff(&agent), os.WriteFile(job.TaskFile, []byte(message), 0o644)); err != nil {
		return end, err
	}

	label, spent := fmt.Sprintf("attempt %d of %d", len(w.Result.Attempts)+1, w.job.MaxIterations), w.Result.CostUSD
	w.say("%s", label)
	job.Record = func(event runlog.Event) {
		switch event.Type {
		case runlog.TypeEnd:
			end = *event.End
		case runlog.TypeSpend:
			spent += *cmp.Or(event.Spend.CostUSD, new(0.0))
		case runlog.TypeCall:
			w.Display.Working(w.job.ID, label+": "+event.Call.Name, spent)
		case runlog.TypeWait:
			w.Display.Working(w.job.ID, label+": "+event.Text, spent)
		case runlog.TypeMessage, runlog.TypeResult: // the model's turn
			w.yield()
			w.Display.Working(w.job.ID, label+": thinking", spent)
		}
	}
	if err := agent.Solve(ctx, job); err != nil {
		return end, agentError{err}
	}
	return end, nil
}

// gateFlags leave the checks to the batch, unless the agent needs them to choose
// between patches or models. The batch has the last word even then.
func (w *worker) gateFlags() []string {
	flags, settings := []string{"--no-verify"}, w.Machine.Settings
	if cmp.Or(w.job.Strategy, settings.Strategy, strategy.Default) != strategy.Default || settings.Escalate != "" {
		for _, command := range w.job.Verify {
			flags = append(flags, "--verify="+command)
		}
	}
	return flags
}

// shareBackOff lets a rate limit that one agent meets hold back all of them.
func (w *worker) shareBackOff(agent *bench.Twa) error {
	dir := cmp.Or(os.Getenv(retry.FolderVariable), filepath.Join(w.Dir, logsFolder, ".backoff"))
	agent.Env = append(slices.Clone(agent.Env), retry.FolderVariable+"="+dir)
	agent.Mounts = append(slices.Clone(agent.Mounts), isolate.Mount{Path: dir, Writable: true})
	return os.MkdirAll(dir, 0o755)
}
