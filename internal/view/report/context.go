package report

import (
	"math"
	"slices"

	"twa/internal/model"
)

// What fills a context, besides the results of each tool.
const (
	systemSource     = "(system prompt and tools)"
	userSource       = "(task and messages)"
	replySource      = "(the model's own replies)"
	embeddedSource   = "(text that was embedded)"
	keptSource       = "(kept by compaction)"
	unrecordedSource = "(not in the log: tool definitions and the like)"
)

// A text's count of tokens is believed while it is within this factor of the estimate from its length.
const plausible = 2

// context follows one conversation from its start or its last compaction, and
// charges each model call's input to what was in the prompt.
//
// It keeps sums and a few candidates, and no list of messages, so its size does
// not grow with the conversation.
type context struct {
	bill *Figures

	pending     []piece // not sent yet
	prompt      float64 // tokens of the last call
	output      int     // of the last call
	unexplained string  // the source of growth that no message accounts for
	complete    bool    // the log has the whole opening, tool definitions included

	size     float64            // tokens
	bySource map[string]float64 // the same tokens
	twice    float64            // those of them that repeat others
	seen     seenLines

	sends      int
	carried    float64 // what one token has cost that was there from the first call
	candidates []candidate
	largest    []float64 // the sizes of the largest results so far, ascending
}

// piece is one message.
type piece struct {
	source string
	tokens float64
	twice  float64 // the share of it that the context already held
	result *Result
}

// candidate is a result that may turn out to be among the dearest.
type candidate struct {
	Result
	sendsBefore int
	offset      float64 // plus carried, this is the cost of one of its tokens
}

func newContext(bill *Figures, unexplained string) *context {
	return &context{bill: bill, unexplained: unexplained, bySource: map[string]float64{}}
}

func (c *context) add(p piece) {
	// Only a run with no model call in it could let these pile up.
	const most = 4096
	if len(c.pending) < most {
		c.pending = append(c.pending, p)
	}
}

// send charges one call. A provider caches a prefix, so what was cached is the oldest part.
func (c *context) send(usage model.Usage, r rates) {
	input, old := float64(usage.Input()), c.size
	if input > 0 {
		c.measure(input - c.prompt)
		c.prompt = input
	}
	added := 0.0
	for _, p := range c.pending {
		added += p.tokens
	}
	// A prompt may shrink unannounced, as when an agent drops old results.
	scale := 1.0
	if input > 0 {
		scale = input / (old + added)
	}
	readOld := min(float64(usage.CacheRead), old*scale)
	rateOf := func(tokens, read float64) float64 {
		if tokens == 0 || input == 0 {
			return 0
		}
		return (read*r.read + (tokens*scale-read)*r.uncached(usage)) / tokens
	}
	oldRate, newRate := rateOf(old, readOld), rateOf(added, float64(usage.CacheRead)-readOld)

	for source, tokens := range c.bySource {
		charge(c.bill.ByTool.named(source), tokens*scale, tokens*oldRate)
	}
	charge(&c.bill.ReadTwice, c.twice*scale, c.twice*oldRate)
	c.carried += oldRate
	for _, p := range c.pending {
		c.admit(p, scale, newRate)
	}
	c.pending, c.output = c.pending[:0], usage.Output
	c.sends++
}

// measure fits the pending pieces to how much the prompt has grown.
func (c *context) measure(grown float64) {
	var reply *piece
	others := 0.0
	for i, p := range c.pending {
		if p.source == replySource && reply == nil {
			reply = &c.pending[i]
		} else {
			others += p.tokens
		}
	}
	if reply != nil {
		// Some providers keep a reply's reasoning in the context, and it shows in the growth.
		if output := float64(c.output); output > reply.tokens && grown-output >= others {
			reply.tokens = output
		}
		grown -= reply.tokens
	}
	factor := min(max(grown/max(others, 1), 1.0/plausible), plausible)
	if grown > 0 && others*factor > 2*grown { // the agent logged more than it sent
		factor = grown / others
	}
	if c.sends == 0 && !c.complete {
		factor = min(factor, 1)
	}
	for i := range c.pending {
		if p := &c.pending[i]; p != reply {
			p.tokens *= factor
		}
	}
	if rest := grown - others*factor; rest >= 1 {
		c.pending = append(c.pending, piece{source: c.unexplained, tokens: rest})
	}
	c.unexplained = unrecordedSource
}

// admit charges a piece's first sending, and makes it part of the context.
func (c *context) admit(p piece, scale, rate float64) {
	charge(c.bill.ByTool.named(p.source), p.tokens*scale, p.tokens*rate)
	charge(&c.bill.ReadTwice, p.tokens*p.twice*scale, p.tokens*p.twice*rate)
	c.size += p.tokens
	c.bySource[p.source] += p.tokens
	c.twice += p.tokens * p.twice

	// A result costs less than one that is both earlier and larger.
	if p.result == nil || len(c.largest) == listed && p.tokens <= c.largest[0] {
		return
	}
	at, _ := slices.BinarySearch(c.largest, p.tokens)
	c.largest = slices.Insert(c.largest, at, p.tokens)
	c.largest = c.largest[max(len(c.largest)-listed, 0):]
	p.result.Tokens = int(math.Round(p.tokens))
	c.candidates = append(c.candidates, candidate{*p.result, c.sends, rate - c.carried})
}

// close settles the results, which will not be sent again.
func (c *context) close() {
	for _, r := range c.candidates {
		r.Sent = c.sends - r.sendsBefore
		r.TokensSent, r.CostUSD = r.Tokens*r.Sent, new(float64(r.Tokens)*(c.carried+r.offset))
		c.bill.Dearest = append(c.bill.Dearest, r.Result)
	}
	c.bill.Dearest = best(c.bill.Dearest, listed, dearerResult)
}

func charge(line *Line, tokens, usd float64) {
	if line.CostUSD == nil {
		line.CostUSD = new(0.0)
	}
	line.Tokens += int(math.Round(tokens))
	*line.CostUSD += usd
}
