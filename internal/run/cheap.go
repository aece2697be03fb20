package run

import (
	"context"
	"fmt"
	"slices"

	"twa/internal/model"
	"twa/internal/model/catalog"
	"twa/internal/model/connect"
	"twa/internal/run/turn"
	"twa/internal/runlog"
)

// cheapStart is what --cheap-first begins with: the provider's cheap model, or else the run's own at low effort.
func (s *session) cheapStart(ctx context.Context) (turn.Model, error) {
	if id := s.endpoint.CheapModel; id != "" {
		endpoint, err := s.connectOther(ctx, id)
		if err != nil {
			return turn.Model{}, err
		}
		return s.modelAt(endpoint), nil
	}
	hasty := s.model
	if slices.Contains([]string{"none", "minimal", "low"}, hasty.Params.Effort) {
		return hasty, SetupError{fmt.Errorf("--cheap-first: nothing is known to cost less than %s at effort %s", hasty.ID, hasty.Params.Effort)}
	}
	hasty.Params.Effort = "low"
	return hasty, nil
}

// withCheapSummaries gives a compaction to the provider's cheap model, if the
// user allows that and it costs less. If that model fails, client is asked.
func (s *session) withCheapSummaries(client model.Client, own *connect.Endpoint) model.Client {
	if !s.settings.CheapSummaries || own.CheapModel == "" {
		return client
	}
	settings := settingsFor(own.CheapModel, s.endpoint.ID, s.settings)
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		if req.Purpose != runlog.PurposeCompaction {
			return client.Complete(ctx, req)
		}
		cheap, err := Connect(ctx, settings, s.log.Waiting) // a hosted model, with nothing to close
		if err == nil && summarisesForLess(cheap.Info, own.Info, req.EstimateTokens()) {
			reply, err := s.metered(cheap).Complete(ctx, req)
			if ctx.Err() != nil || err == nil && len(reply.Message.Calls) == 0 && reply.Finish == model.Finished {
				return reply, err
			}
		}
		return client.Complete(ctx, req)
	})
}

// summarisesForLess allows for the cache, from which only the conversation's own model can read.
func summarisesForLess(cheap, own catalog.Info, tokens int) bool {
	const summaryTokens = 2000
	afresh, _ := cheap.Cost(model.Usage{CacheWrite: tokens, Output: summaryTokens})
	cached, _ := own.Cost(model.Usage{CacheRead: tokens, Output: summaryTokens})
	return afresh < cached && (cheap.Window == 0 || tokens+summaryTokens < cheap.Window)
}
