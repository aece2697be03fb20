package run

import (
	"context"

	"twa/internal/model"
	"twa/internal/model/connect"
	"twa/internal/model/textcall"
)

// smallWindow is the largest window, in tokens, in which replies get a default limit.
const smallWindow = 16_384

// forSmallModels adds to a client what small open models need, and costs others nothing.
func (s *session) forSmallModels(client model.Client, endpoint *connect.Endpoint) model.Client {
	if window := endpoint.Info.Window; window > 0 && window <= smallWindow {
		client = limitReplies(client, window/4)
	}
	return textcall.Wrap(client, textcall.Options{
		Always: !s.settings.LLM.NativeToolCalling || endpoint.NoTools,
		Notice: s.log.Notice,
	})
}

// limitReplies keeps a model that rambles from filling its window in one reply.
func limitReplies(client model.Client, tokens int) model.Client {
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		if req.Params.MaxOutputTokens == 0 {
			req.Params.MaxOutputTokens = tokens
		}
		return client.Complete(ctx, req)
	})
}
