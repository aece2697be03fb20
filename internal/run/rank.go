package run

import (
	"context"

	"twa/internal/agent/brief"
	"twa/internal/code/index"
	"twa/internal/code/locate"
)

// rank is the ranker of a run, advised by summaries and embeddings if the user has them.
func (s *Session) rank(ctx context.Context, snapshot *index.Snapshot, task string) (*locate.Ranking, error) {
	ranker := locate.Ranker{Weights: locate.DefaultWeights(), Advisers: s.Summaries.Advisers()}
	if s.embeddings != nil {
		ranker.Advisers = append(ranker.Advisers, s.adviseByEmbeddings)
	}
	return ranker.Rank(ctx, snapshot, task)
}

// writeBrief composes a brief from the run's own ranking.
func (s *Session) writeBrief(ctx context.Context, snapshot *index.Snapshot, in brief.Input) (brief.Brief, error) {
	ranking, err := s.rank(ctx, snapshot, in.Task+"\n\n"+in.Failures)
	if err != nil {
		return brief.Brief{}, err
	}
	in.Window, in.Summary = s.endpoint.Info.Window, s.Summaries.Of
	return brief.Compose(snapshot, ranking, in), nil
}
