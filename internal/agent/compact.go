package agent

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/runlog"
)

//go:embed prompts/summarize.txt
var summarizePrompt string

// Shares of the window. Compaction costs the whole prompt cache, so it comes
// late and frees a lot.
const (
	nearlyFull    = 0.85 // the rest is headroom for a reply or a summary
	recentShare   = 0.25
	summaryShare  = 0.10
	requestsShare = 0.15 // besides the first and the latest, which always stay
	maxRecent     = 20_000
	maxSummary    = 2_000
)

// ErrNothingToCompact says that compaction would not make the conversation shorter.
var ErrNothingToCompact = errors.New("the conversation cannot be made shorter")

func (a *Agent) compactIfNearlyFull(ctx context.Context) {
	if size := a.conversation.Tokens(); a.Window > 0 && size > share(a.Window, nearlyFull) {
		// If nothing can go, the request may fit all the same: the server decides.
		// One reply's results can overfill a small window, and then the model cannot summarise.
		_ = a.compact(ctx, a.Window, "the window is nearly full", size < a.Window)
	}
}

// recoverFromOverflow reports whether err is an overflow, and the conversation is now shorter.
func (a *Agent) recoverFromOverflow(ctx context.Context, err error) bool {
	overflow, ok := model.ErrorOfKind(err, model.Overflow)
	if !ok {
		return false
	}
	size := a.conversation.Tokens()
	a.Window = cmp.Or(overflow.Window, size)
	// A conversation that does not fit cannot be summarised by the model either.
	return a.compact(ctx, min(a.Window, size), "the window overflowed", false) == nil
}

// Compact shortens the conversation now, at the user's wish.
func (a *Agent) Compact(ctx context.Context) error {
	a.settle()
	return a.compact(ctx, a.conversation.Tokens(), "the user asked for it", true)
}

// compact replaces the older messages by the user's requests and a summary. One
// event makes the switch, so a failure leaves the old history whole.
func (a *Agent) compact(ctx context.Context, window int, reason string, askModel bool) error {
	messages := a.conversation.Messages
	cut := cutPoint(messages, min(share(window, recentShare), maxRecent))
	old, recent := messages[:cut], messages[cut:]
	requests := keptRequests(a.conversation.Requests, recent, share(window, requestsShare))

	// Anything less than a tenth would bring the next compaction at once.
	room := share(tokens(old), 0.9) - model.EstimateTokens(requests)
	if room <= 0 {
		return ErrNothingToCompact
	}
	budget := min(share(window, summaryShare), maxSummary, room/2)

	summary := ""
	if askModel && !a.summaryFails && slices.ContainsFunc(old, isReply) {
		summary = a.askForSummary(ctx, budget)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	if summary == "" {
		summary = digest(a.conversation.Summary, old, budget)
	}

	head := model.Message{Role: model.User, Text: requests}
	if summary != "" {
		head.Text += fmt.Sprintf("\n\nYou have already worked on this. Those messages were dropped; carry on from your notes, and "+
			"read files again before editing.\n<notes>\n%s\n</notes>", summary)
	}
	if head.Empty() || head.EstimateTokens() >= tokens(old) {
		return ErrNothingToCompact
	}
	// The results that stay may point back to those that go.
	if spared := a.Tools.Spared(); spared != "" && len(recent) > 0 {
		if fits := min(share(window, recentShare), room-budget); fits > 0 {
			head.Text += "\n\nThe latest results refer to this, from the dropped messages:\n" + clip(spared, fits*model.BytesPerToken)
		}
	}
	a.Tools.Forget()
	a.record(runlog.Event{Type: runlog.TypeCompaction, Compaction: &runlog.Compaction{
		Reason: reason, Replaces: cut, Messages: []model.Message{head}, Summary: summary,
	}})
	return nil
}

// askForSummary extends the conversation as it stands, so that the call is
// served from the cache. It returns "" if nothing usable comes of it.
func (a *Agent) askForSummary(ctx context.Context, budget int) string {
	req := a.request()
	req.Purpose, req.OnText, req.Final = runlog.PurposeCompaction, nil, true
	req.Messages = append(req.Messages, model.Message{Role: model.User, Text: strings.TrimSpace(summarizePrompt)})
	a.log.Waiting("summarising the conversation")

	reply, err := a.Model.Complete(ctx, req)
	summary := strings.TrimSpace(reply.Message.Text)
	if err != nil || summary == "" || len(reply.Message.Calls) > 0 || reply.Finish != model.Finished {
		a.summaryFails = ctx.Err() == nil
		return ""
	}
	return clip(summary, budget*model.BytesPerToken)
}

// cutPoint returns where the recent messages start: never between a call and
// its result. The last exchange, which the model has yet to read, may take
// twice the budget.
func cutPoint(messages []model.Message, budget int) int {
	cut, size := len(messages), 0
	for i := len(messages) - 1; i > 0; i-- {
		size += messages[i].EstimateTokens()
		if size > 2*budget || size > budget && cut < len(messages) {
			break
		}
		if messages[i].Role != model.ToolResult {
			cut = i
		}
	}
	return cut
}

// keptRequests returns the first request and the latest ones, word for word,
// without those that the recent messages still hold.
func keptRequests(requests []string, recent []model.Message, budget int) string {
	var kept []string
	for i, request := range slices.Backward(requests) {
		held := slices.ContainsFunc(recent, func(m model.Message) bool {
			return m.Role == model.User && strings.Contains(m.Text, request)
		})
		switch {
		case i == 0, i == len(requests)-1 && !held:
			kept = append(kept, request)
		case !held:
			if budget -= model.EstimateTokens(request); budget >= 0 {
				kept = append(kept, request)
			}
		}
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n\nThen the user said:\n")
}

func isReply(m model.Message) bool { return m.Role == model.Assistant }

func tokens(messages []model.Message) int { return model.Request{Messages: messages}.EstimateTokens() }

func share(n int, part float64) int { return int(float64(n) * part) }
