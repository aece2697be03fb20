package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"twa/internal/jobs"
	"twa/internal/run/strategy"
	"twa/internal/runlog"
	"twa/internal/view/term"
)

// agentError is a fault of the agent or its model, which says nothing about the job.
type agentError struct{ error }

// attempt has the agent work until it hands in a change or meets a limit.
func (w *worker) attempt(ctx context.Context, run jobs.Run) (jobs.Run, error) {
	agent := w.Agent(w.job)
	agent.Args = slices.Concat(agent.Args, w.gateFlags())
	limit := agent.MaxCostUSD
	tooDear := "another call would pass the job's cost limit of " + term.Limit(limit)
	if limit > 0 {
		if w.Result.CostUSD >= limit {
			return run, w.fail(ctx, tooDear)
		}
		agent.MaxCostUSD = limit - (w.Result.CostUSD - run.CostUSD) // the job may have had earlier runs
	}
	end, err := w.runAgent(ctx, agent, run)
	run, collectErr := w.collect()
	switch err = errors.Join(err, collectErr, ctx.Err()); {
	case err != nil || run.HandedIn > w.Site.Judged:
		return run, err
	case end.Stop == runlog.CostLimit:
		return run, w.fail(ctx, tooDear)
	case slices.Contains([]runlog.Stop{runlog.StepLimit, runlog.TimeLimit, runlog.Stuck, runlog.VerifyFailed}, end.Stop):
		return run, w.fail(ctx, "the agent stopped: "+cmp.Or(end.Reason, string(end.Stop)))
	}
	return run, agentError{errors.New(cmp.Or(end.Reason, "the agent stopped: "+string(end.Stop)))}
}

func (w *worker) runAgent(ctx context.Context, agent jobs.Twa, run jobs.Run) (end runlog.End, err error) {
	message := w.opening()
	if run.HandedIn > 0 {
		message = w.Feedback
	}
	if err := os.WriteFile(w.Site.Place.Aside(jobs.TaskFile), []byte(message), 0o644); err != nil {
		return end, err
	}
	show, done := w.Screen.Follow(w.job.ID, fmt.Sprintf("attempt %d of %d", len(w.Result.Attempts)+1, w.job.MaxIterations), w.Result.CostUSD)
	defer done()
	job := jobs.Job{Site: w.Site.Site, Pool: w.pool, Shared: filepath.Join(w.Dir, logsFolder), RunID: "batch", TaskID: w.job.ID, Output: w.log}
	job.Record = func(event runlog.Event) {
		switch show(event); event.Type {
		case runlog.TypeEnd:
			end = *event.End
		case runlog.TypeMessage: // the model's turn
			w.yield()
		}
	}
	if err = agent.Solve(ctx, job); err != nil && !w.pool.IsHalt(err) {
		err = agentError{err}
	}
	return end, err
}

// gateFlags leave the checks to the batch, unless the agent needs them to choose
// between patches or models. The batch has the last word even then.
func (w *worker) gateFlags() []string {
	flags, settings := []string{"--no-verify"}, w.Machine.Settings
	if cmp.Or(w.job.Strategy, settings.Strategy, strategy.Default) != strategy.Default || settings.Escalate != "" || settings.CheapFirst {
		for _, command := range w.job.Verify {
			flags = append(flags, "--verify="+command)
		}
	}
	return flags
}
