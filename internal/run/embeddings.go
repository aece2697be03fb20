package run

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"twa/internal/agent/meter"
	"twa/internal/code/embedding"
	"twa/internal/code/memo"
	"twa/internal/config"
	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/runlog"
	"twa/internal/text/secret"
)

// OpenEmbeddings returns the ranker that the settings name, or nil, and sends
// nothing. Its calls pass the meter. It takes neither the address nor the key of
// the model that does the work.
func OpenEmbeddings(ctx context.Context, settings config.Settings, m *meter.Meter) (*embedding.Ranker, error) {
	chosen := settings.Embeddings
	if chosen.Model == "" {
		return nil, nil
	}
	if strings.HasPrefix(chosen.Model, "local/") {
		return nil, SetupError{fmt.Errorf("embeddings: twa does not start %s; run it under `llama-server --embeddings`, "+
			"and give that base_url with the model openai/NAME", chosen.Model)}
	}
	endpoint, err := Connect(ctx, config.Settings{
		Model: chosen.Model, BaseURL: chosen.BaseURL, APIKey: chosen.APIKey,
		Getenv: settings.Getenv, Prices: settings.Prices, Timeouts: settings.Timeouts,
		Folders: settings.Folders, CostLimit: settings.CostLimit,
	}, nil)
	if err != nil {
		// The cause is not wrapped, or a chat would take a missing key for that of its own model.
		return nil, SetupError{fmt.Errorf("embeddings: %s", err.Error())}
	}
	return &embedding.Ranker{
		Model:     endpoint.ID,
		Embed:     meteredEmbedder(endpoint, m),
		Store:     memo.In(settings.Folders.Cache, "embeddings"),
		MaxTokens: cmp.Or(chosen.MaxInputTokens, config.DefaultEmbeddingTokens),
		Mask:      secret.New(settings.Secrets...).Mask,
	}, nil
}

func meteredEmbedder(endpoint *connect.Endpoint, m *meter.Meter) func(context.Context, []string) ([][]float32, error) {
	return func(ctx context.Context, texts []string) (vectors [][]float32, err error) {
		req := model.Request{Conversation: runlog.PurposeEmbedding, Purpose: runlog.PurposeEmbedding}
		for _, text := range texts {
			req.Messages = append(req.Messages, model.Message{Role: model.User, Text: text})
		}
		embed := model.ClientFunc(func(ctx context.Context, req model.Request) (reply model.Reply, err error) {
			vectors, reply, err = endpoint.Server.Embed(ctx, req)
			return reply, err
		})
		_, err = m.Wrap(embed, meter.Tariff{Model: endpoint.ID, Cost: endpoint.Info.Cost}).Complete(ctx, req)
		return vectors, err
	}
}
