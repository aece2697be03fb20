package run

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"twa/internal/agent"
	"twa/internal/agent/meter"
	"twa/internal/config"
	"twa/internal/run/review"
	"twa/internal/runlog"
	"twa/internal/verify"
)

const (
	// reviewing is the strategy that a Review records. Its log names no task, so nobody resumes it.
	reviewing = "review of a change"
	// reviewSteps bounds each of a review's conversations, unless the user has set a limit.
	reviewSteps = 8
)

// Review has the model look for faults in changes. It writes nothing but its log.
func Review(ctx context.Context, options Options, changes verify.Changes) (review.Report, Result, error) {
	ctx, release := withinTimeLimit(ctx, options.Settings.TimeLimit)
	defer release()
	options.Settings.MCPServers, options.Settings.Embeddings = nil, config.Embeddings{}
	s, err := open(ctx, options, runlog.Start{Strategy: reviewing})
	if err != nil {
		return review.Report{}, Result{}, err
	}
	report, failure := s.review(ctx, changes)
	result, err := s.conclude(ctx, failure)
	return report, result, err
}

func (s *session) review(ctx context.Context, changes verify.Changes) (review.Report, error) {
	budget := meter.Budget{Steps: reviewSteps, CostUSD: s.settings.CostLimit}
	if s.settings.StepLimitGiven {
		budget.Steps = s.settings.StepLimit
	}
	report, end := review.Run(ctx, s.turnOptions(), changes, func() { s.meter.Renew(budget) })
	if !end.Stop.Done() {
		return report, agent.EndError(end)
	}
	return report, nil
}

// Review reviews what review.Changes finds for a revision, and tells the chat's model of the findings, so that it can be asked to fix them.
func (c *Chat) Review(ctx context.Context, revision string) (review.Report, error) {
	changes, err := review.Changes(ctx, c.Workspace.Root(), revision)
	if err != nil {
		return review.Report{}, err
	} else if len(changes.Files)+len(changes.Unread) == 0 {
		return review.Report{}, errors.New("there is no change to review; /review HEAD~ takes in the last commit")
	}
	report, err := c.review(ctx, changes)
	var lines []string
	for _, f := range report.Findings {
		lines = append(lines, fmt.Sprintf("%s:%d: %s: %s", f.File, f.Line, f.Severity, f.Message))
	}
	if len(lines) > 0 {
		c.tell("The user had the change reviewed:\n" + strings.Join(lines, "\n"))
	}
	return report, err
}
