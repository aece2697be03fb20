package turn

import (
	"context"

	"twa/internal/code/index"
	"twa/internal/code/locate"
)

// Rank says where in the code a text points. Summaries and embeddings help, if the user has them.
func (t *Turn) Rank(ctx context.Context, code *index.Snapshot, text string) (*locate.Ranking, error) {
	ranker := locate.Ranker{Weights: locate.DefaultWeights(), Advisers: t.Summaries.Advisers()}
	if t.Embeddings != nil {
		ranker.Advisers = append(ranker.Advisers, t.rankByEmbeddings)
	}
	return ranker.Rank(ctx, code.Shared(), text)
}

// rankByEmbeddings never fails a run, which can do without a second ranking.
func (t *Turn) rankByEmbeddings(ctx context.Context, code *index.Snapshot, text string, files []*index.File) locate.Opinion {
	t.Log.Waiting("comparing embeddings")
	ranker := *t.Embeddings
	ranker.Summary = t.Summaries.Of
	opinion, err := ranker.Rank(ctx, code, text, files)
	if err != nil && ctx.Err() == nil {
		t.Log.Notice("Ranking without embeddings: " + err.Error())
	}
	return opinion
}
