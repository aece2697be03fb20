package transport

import (
	"context"
	"strings"

	"twa/internal/model"
)

// Models gets, in place of the exchange, the list that lies beside the endpoint
// in which its address ends. An answer that is no list gives no ids.
func (e *Exchange) Models(ctx context.Context, endpoint string) (ids []string, err error) {
	address := *e.url
	address.Path = strings.TrimSuffix(address.Path, endpoint) + "/models"
	answer, err := e.Beside(&address, nil).JSON(ctx)
	if err != nil {
		return nil, err
	}
	if !answer.IsArray() { // Together AI sends the bare list
		answer = answer.Get("data")
	}
	for _, id := range answer.Get("#.id").Array() {
		ids = append(ids, id.String())
	}
	return ids, nil
}

// OpenAIModels returns Models for a server whose calls go to an endpoint of OpenAI's.
func (s *Server) OpenAIModels(endpoint string) func(context.Context) ([]string, error) {
	return func(ctx context.Context) ([]string, error) {
		e, err := s.Begin(OpenAIURL(s.BaseURL, endpoint), model.Request{}, struct{}{})
		if err != nil {
			return nil, err
		}
		return e.Models(ctx, endpoint)
	}
}
