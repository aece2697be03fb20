package retry

import (
	"context"
	"fmt"
	"sync"

	"twa/internal/model"
)

// No window is smaller, and an estimate of a shorter prompt says little.
const smallestWindow = 2048

// watchTruncation warns once if a server counts far fewer tokens than it was
// sent: Ollama drops what does not fit, and answers as if all were well.
func watchTruncation(client model.Client, notice func(string)) model.Client {
	var once sync.Once
	return model.ClientFunc(func(ctx context.Context, req model.Request) (model.Reply, error) {
		reply, err := client.Complete(ctx, req)
		sent, counted := req.EstimateTokens(), reply.Usage.Input()
		if err == nil && !reply.Usage.Estimated && sent > smallestWindow && counted < sent*3/5 {
			once.Do(func() {
				notice(fmt.Sprintf("The server counted %d tokens in a prompt of about %d, so it probably truncated the prompt. "+
					"Raise its context window: OLLAMA_CONTEXT_LENGTH for Ollama, --ctx-size for llama-server.", counted, sent))
			})
		}
		return reply, err
	})
}
