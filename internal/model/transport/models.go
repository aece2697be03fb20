package transport

import (
	"context"
	"net/url"
	"strings"

	"twa/internal/model"
)

// Models gets the list that lies beside the endpoint in which address ends.
// Sign may change the headers. An answer that is no list gives no ids.
func (s *Server) Models(ctx context.Context, address *url.URL, endpoint string, sign func(*Exchange)) (ids []string, err error) {
	address.Path = strings.TrimSuffix(address.Path, endpoint) + "/models"
	e, err := s.Begin(address, model.Request{}, struct{}{})
	if err != nil {
		return nil, err
	}
	e.Body = nil
	sign(e)
	answer, err := e.whole(ctx)
	if err != nil {
		return nil, e.failure(ctx, err)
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
		return s.Models(ctx, OpenAIURL(s.BaseURL, endpoint), endpoint, func(*Exchange) {})
	}
}
