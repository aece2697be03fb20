// Package textcall serves models that cannot call tools reliably. Its wrapper
// recovers calls that a model prints as text, and can replace native calls
// altogether by a protocol of plain blocks. Either way its caller sees ordinary
// calls, so the log, approval and the tools know no difference.
package textcall

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"

	"twa/internal/model"
)

// A call's id says how it was made, so a resumed conversation keeps its protocol.
const (
	writtenID = "text_"  // in the text protocol
	leakedID  = "leak_"  // as text, where a native call was due
	doubtID   = "doubt_" // not at all: it carries the question whether one was meant
)

// Options tune the wrapper.
type Options struct {
	// Always uses the text protocol from the first request, without waiting for evidence.
	Always bool

	// Notice is told why the wrapper changed to the text protocol.
	Notice func(text string)
}

// Wrap returns a client that understands calls written as text. Requests
// without tools pass unchanged. It belongs outside the meter and the retries.
func Wrap(client model.Client, options Options) model.Client {
	w := &wrapper{client: client, notice: options.Notice}
	w.inText.Store(options.Always)
	return w
}

type wrapper struct {
	client model.Client
	notice func(string)
	inText atomic.Bool
}

func (w *wrapper) Complete(ctx context.Context, req model.Request) (model.Reply, error) {
	if len(req.Tools) == 0 {
		return w.client.Complete(ctx, req)
	}
	if reason := evidenceIn(req.Messages); reason != "" {
		w.changeToText(reason)
	}
	if w.inText.Load() {
		return w.askInText(ctx, req)
	}
	reply, err := w.client.Complete(ctx, req)
	switch {
	case refusesTools(err):
		w.changeToText("The server refuses tools")
		return w.askInText(ctx, req)
	case err != nil || len(reply.Message.Calls) > 0:
		return reply, err
	}
	reply = reader{req: req}.interpret(reply)
	if len(reply.Message.Calls) == 0 && ignoredTools(req, reply) {
		w.changeToText("The server seems to ignore tools")
		return w.askInText(ctx, req)
	}
	return reply, nil
}

func (w *wrapper) changeToText(reason string) {
	if !w.inText.Swap(true) && w.notice != nil {
		w.notice(reason + ", so calls are now written as text. Set native_tool_calling: false to start that way.")
	}
}

func (w *wrapper) askInText(ctx context.Context, req model.Request) (model.Reply, error) {
	sent := asText(req)
	stream := proseStream{show: req.OnText}
	if req.OnText != nil {
		sent.OnText = stream.write
	}
	reply, err := w.client.Complete(ctx, sent)
	if err != nil {
		return reply, err
	}
	if len(reply.Message.Calls) == 0 { // a server may parse calls though it was sent no tools
		reply = reader{req: req, inText: true}.interpret(reply)
	}
	stream.finish(reply.Message.Text)
	return reply, nil
}

// number gives calls ids that no call in the history has.
func number(calls []model.Call, prefix string, history []model.Message) {
	last := 0
	for _, message := range history {
		for _, call := range message.Calls {
			var n int
			if _, err := fmt.Sscanf(call.ID, prefix+"%d", &n); err == nil {
				last = max(last, n)
			}
		}
	}
	for i := range calls {
		calls[i].ID = fmt.Sprint(prefix, last+1+i)
	}
}

// madeAs reports whether a message has a call whose id starts with prefix.
func madeAs(message model.Message, prefix string) bool {
	return slices.ContainsFunc(message.Calls, func(call model.Call) bool { return strings.HasPrefix(call.ID, prefix) })
}
