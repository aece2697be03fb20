package transport

import (
	"context"
	"fmt"

	"github.com/tidwall/gjson"

	"twa/internal/model"
)

// Embed asks an OpenAI-compatible server for the vector of each message's text.
func (s *Server) Embed(ctx context.Context, req model.Request) ([][]float32, model.Reply, error) {
	var texts []string
	for _, message := range req.Messages {
		texts = append(texts, message.Text)
	}
	e, err := s.Begin(OpenAIURL(s.BaseURL, "/embeddings"), req, map[string]any{"model": s.Model, "input": texts})
	if err != nil {
		return nil, model.Reply{}, err
	}
	answer, err := e.JSON(ctx)
	var vectors [][]float32
	if err == nil {
		vectors, err = e.vectorsIn(answer, len(texts))
	}
	reply, err := e.Conclude(ctx, model.Reply{Usage: OpenAIUsage(answer.Get("usage")), Finish: model.Finished}, err)
	return vectors, reply, err
}

// vectorsIn goes by each item's index, since they need not come in order.
func (e *Exchange) vectorsIn(answer gjson.Result, count int) ([][]float32, error) {
	vectors := make([][]float32, count)
	for i, item := range answer.Get("data").Array() {
		if index := item.Get("index"); index.Exists() {
			i = int(index.Int())
		}
		if numbers := item.Get("embedding"); i >= 0 && i < count && vectors[i] == nil && numbers.Get("0").Type == gjson.Number {
			for _, number := range numbers.Array() {
				vectors[i] = append(vectors[i], float32(number.Float()))
			}
		}
	}
	for i, vector := range vectors {
		if len(vector) == 0 {
			return nil, e.fail(model.Permanent, 0, fmt.Sprintf("the answer has no vector for text %d of %d; is this an embedding model?", i+1, count))
		}
	}
	return vectors, nil
}
