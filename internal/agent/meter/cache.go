package meter

import (
	"time"

	"twa/internal/model"
	"twa/internal/runlog"
)

const (
	cacheLifetime = 5 * time.Minute

	// Providers cache no shorter prefix.
	minimumPrefix = 1024
)

// CacheMiss is a call that paid afresh for most of what the call before it sent.
type CacheMiss struct {
	Tokens   int // that could have been read from the cache
	Cause    string
	Expected bool // nothing is wrong, or not yet
}

// CacheWatch finds cache misses in a stream of events. Its zero value is ready.
type CacheWatch struct {
	conversations map[string]*cacheState
}

type cacheState struct {
	model     string
	sent      time.Time // a cache's lifetime counts from the start of the request
	prompt    int
	compacted bool
	everHit   bool
	coldCalls int
}

// Observe takes in an event, and reports whether it is a call that missed the cache.
func (w *CacheWatch) Observe(event runlog.Event) (CacheMiss, bool) {
	switch event.Type {
	case runlog.TypeOpen:
		delete(w.conversations, event.Conversation)
	case runlog.TypeCompaction:
		w.state(event.Conversation).compacted = true
	case runlog.TypeSpend:
		if !event.Spend.Failed && !event.Spend.Usage.Estimated && event.Spend.Purpose != runlog.PurposeEmbedding {
			return w.state(event.Conversation).observe(*event.Spend, event.Time)
		}
	}
	return CacheMiss{}, false
}

func (w *CacheWatch) state(conversation string) *cacheState {
	if w.conversations == nil {
		w.conversations = map[string]*cacheState{}
	}
	if w.conversations[conversation] == nil {
		w.conversations[conversation] = &cacheState{}
	}
	return w.conversations[conversation]
}

func (s *cacheState) observe(spend runlog.Spend, ended time.Time) (CacheMiss, bool) {
	before, usage := *s, spend.Usage
	s.model, s.prompt, s.compacted = spend.Model, usage.Input(), false
	s.sent = ended.Add(-time.Duration(spend.Seconds * float64(time.Second)))
	s.everHit = s.everHit || usage.CacheRead > 0

	reusable := min(before.prompt, usage.Input())
	if reusable < minimumPrefix || usage.CacheRead >= reusable/2 {
		return CacheMiss{}, false
	}
	miss := CacheMiss{Tokens: reusable - usage.CacheRead}
	switch {
	case before.compacted:
		miss.Cause, miss.Expected = "the conversation was compacted", true
	case before.model != spend.Model:
		miss.Cause, miss.Expected = "the model changed", true
	case s.sent.Sub(before.sent) > cacheLifetime:
		miss.Cause = "over five minutes passed between two calls, so it probably expired"
		miss.Expected = usage.Tier == model.Batch // later batches ask for a longer cache
	case s.everHit:
		miss.Cause = "the provider dropped it or routed the call elsewhere, or the start of the prompt changed"
	default:
		s.coldCalls++
		miss.Cause = "no call has read from it. The server or gateway may not cache this model, or not report it, " +
			"or need a longer prompt (some need 4,096 tokens)"
		miss.Expected = s.coldCalls == 1 // a cache may take a moment to warm
	}
	return miss, true
}

// expect guesses how the request's prompt will be billed.
func (w *CacheWatch) expect(req model.Request) model.Usage {
	state, size := w.state(req.Conversation), req.EstimateTokens()
	if state.compacted {
		return model.Usage{CacheWrite: size}
	}
	size = max(size, state.prompt)
	if !state.everHit {
		return model.Usage{Fresh: size}
	}
	return model.Usage{CacheRead: state.prompt, CacheWrite: size - state.prompt}
}
