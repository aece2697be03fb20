package fleet

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"time"

	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/converter"

	"twa/internal/jobs"
)

// budgetID is the id of the workflow that keeps a batch's budget. That of a job has two slashes.
func budgetID(name string) string { return name + "/budget" }

// Spending returns how a batch stands with its budget, or nil if it never had one.
func (f *Fleet) Spending(ctx context.Context, name string) (*Spending, error) {
	described, err := f.temporal.DescribeWorkflow(ctx, budgetID(name), "")
	if isGone(err) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	var s Spending
	memo := described.RawResponse.GetWorkflowExecutionInfo().GetMemo().GetFields()[spendingMemo]
	return &s, converter.GetDefaultDataConverter().FromPayload(memo, &s)
}

// setBudget gives a batch its limit, or takes that away. A first budget includes what finished jobs have cost.
func (f *Fleet) setBudget(ctx context.Context, s Submission, count int) error {
	l := ledger{Spending: Spending{LimitUSD: s.BudgetUSD}, Jobs: count}
	if err := f.temporal.SignalWorkflow(ctx, budgetID(s.Name), "", limitSignal, l); !isGone(err) {
		return err
	}
	if s.BudgetUSD == 0 {
		return nil
	}
	outcomes, err := f.Outcomes(ctx, s.Name, nil)
	if err != nil && !errors.Is(err, ErrUnknown) {
		return err
	}
	for _, o := range outcomes {
		if l.SpentUSD += o.CostUSD; o.Status == Running {
			return RefusedError{errors.New("--budget cannot bound the jobs that are running without one: cancel them first")}
		}
	}
	options := client.StartWorkflowOptions{ID: budgetID(s.Name), TaskQueue: s.Queue, Memo: map[string]any{spendingMemo: l.Spending}}
	_, err = f.temporal.ExecuteWorkflow(ctx, options, budgetWorkflow, l)
	return err
}

// runInBudget runs the job on one reservation after another, until it ends or no more is to be had.
func (t *try) runInBudget(ctx context.Context, name string) error {
	info := activity.GetInfo(ctx)
	me := holder{info.WorkflowExecution.ID, info.WorkflowExecution.RunID, info.Attempt}
	for short := 0.0; ; {
		g, err := t.reserve(ctx, budgetID(name), reservation{me, short})
		if isGone(err) {
			return t.run(ctx, 0)
		} else if err != nil {
			return err
		}
		before, limit := t.spent(), 0.0
		if g.Limited {
			limit = before + g.USD
		}
		err = t.run(ctx, limit)
		spent := max(0, t.spent()-before)
		releasing, cancel := context.WithTimeout(context.WithoutCancel(ctx), 10*time.Second)
		_ = t.temporal.SignalWorkflow(releasing, budgetID(name), "", releaseSignal, reservation{me, spent}) // else all stays reserved
		if cancel(); !g.Limited || !errors.Is(err, jobs.ErrBudget) {
			return err
		}
		short = max(0, g.USD-spent)
	}
}

// reserve waits for a share while a worker that is not lost holds some.
func (t *try) reserve(ctx context.Context, budget string, request reservation) (g grant, err error) {
	for askedLast := false; ; {
		update, err := t.temporal.UpdateWorkflow(ctx, client.UpdateWorkflowOptions{
			WorkflowID: budget, UpdateName: reserveUpdate, Args: []any{request}, WaitForStage: client.WorkflowUpdateStageCompleted,
		})
		if g = (grant{}); err == nil {
			err = update.Get(ctx, &g)
		}
		if err != nil || !g.Limited || g.USD > 0 {
			return g, err
		}
		held := slices.ContainsFunc(g.Holders, func(h holder) bool {
			s, err := t.state(ctx, h.Workflow, false)
			return err != nil || s.Status == Running && s.runID == h.Run && s.Try == h.Try
		})
		if len(g.Holders) == 0 || !held && askedLast {
			return g, jobs.ErrBudget
		}
		if askedLast = !held; held { // otherwise a holder may have ended just now
			select {
			case <-time.After(beat):
			case <-ctx.Done():
			}
		}
	}
}

// spent is what the job's runs on this machine have cost, as twa counts it against --budget.
func (t *try) spent() (usd float64) {
	_ = filepath.WalkDir(t.output(), func(path string, _ fs.DirEntry, _ error) error {
		if isLog, _ := filepath.Match("run*.jsonl", filepath.Base(path)); isLog {
			usd += jobs.ReadRun(path).CostUSD
		}
		return nil // a folder that is not there has no log
	})
	return usd
}
