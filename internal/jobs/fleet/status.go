package fleet

import (
	"context"
	"errors"

	"go.temporal.io/api/enums/v1"
	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/sdk/temporal"

	"twa/internal/jobs"
	"twa/internal/jobs/batch"
)

// Status sums up a job. Besides those below, it may be one of twa batch's.
type Status = batch.Status

// The statuses that twa batch lacks, and those that the fleet acts on.
const (
	Queued     Status = "queued"
	Running    Status = "running"
	Cancelled  Status = "cancelled"
	Missing    Status = "missing"  // it was never started, or Temporal no longer keeps it
	Measured   Status = "measured" // a benchmark's task has its results, whatever they are
	Failed            = batch.Failed
	Errored           = batch.Errored
	Unfinished        = batch.Unfinished // the budget stopped it
)

// Outcome is how a job stands.
type Outcome struct {
	ID     string `json:"id"`
	Status Status `json:"status"`
	Reason string `json:"reason,omitempty"`
	Worker string `json:"worker,omitempty"`
	Try    int32  `json:"try,omitempty"`
	jobs.Bill
}

// state is a job's report, and the run of its workflow that gave it.
type state struct {
	report
	runID string
}

// Outcomes returns how each job of a batch stands. With ended, it waits for them
// all, and tells it of each from several goroutines.
func (f *Fleet) Outcomes(ctx context.Context, name string, ended func(Outcome)) ([]Outcome, error) {
	l, err := f.loadList(ctx, name)
	if err != nil {
		return nil, err
	}
	outcomes := make([]Outcome, len(l.Jobs))
	return outcomes, inParallel(ctx, len(l.Jobs), func(ctx context.Context, i int) error {
		s, err := f.state(ctx, l.workflowID(l.Jobs[i]), ended != nil)
		s.ID = l.Jobs[i].ID
		if outcomes[i] = s.Outcome; err == nil && ended != nil {
			ended(s.Outcome)
		}
		return err
	})
}

func (f *Fleet) state(ctx context.Context, workflowID string, wait bool) (s state, err error) {
	described, err := f.temporal.DescribeWorkflow(ctx, workflowID, "")
	if isGone(err) {
		s.Status, s.Reason = Missing, "never started, or older than the namespace's retention"
		return s, nil
	} else if err != nil {
		return s, err
	}
	info := described.RawResponse.GetWorkflowExecutionInfo()
	s.runID = info.GetExecution().GetRunId()
	if info.GetStatus() == enums.WORKFLOW_EXECUTION_STATUS_RUNNING && !wait {
		s.Outcome = underWay(described.RawResponse.GetPendingActivities())
		return s, nil
	}
	err = f.temporal.GetWorkflow(ctx, workflowID, s.runID).Get(ctx, &s.report)
	if !errors.As(err, new(*temporal.WorkflowExecutionError)) {
		return s, err
	}
	failure, failed := errors.AsType[*temporal.ApplicationError](err)
	switch {
	case errors.As(err, new(*temporal.TerminatedError)) || temporal.IsCanceledError(err):
		s.Status = Cancelled
	case temporal.IsTimeoutError(err):
		s.Status, s.Reason = Errored, "its worker fell silent, and no try is left"
	case !failed:
		s.Status, s.Reason = Errored, err.Error()
	case failure.Details(&s.report) != nil:
		s.Status, s.Reason = Errored, failure.Message()
	}
	return s, nil
}

func underWay(activities []*workflow.PendingActivityInfo) Outcome {
	o := Outcome{Status: Queued}
	for _, activity := range activities {
		o.Try = activity.GetAttempt()
		if failure := activity.GetLastFailure(); failure != nil {
			o.Reason = "after: " + failure.GetMessage()
		}
		if activity.GetState() == enums.PENDING_ACTIVITY_STATE_STARTED {
			o.Status, o.Worker = Running, activity.GetLastWorkerIdentity()
		}
	}
	return o
}
