package model

// Tier is a class of service with rates of its own. The usual one is "".
type Tier string

// The tiers.
const (
	Flex     Tier = "flex"
	Batch    Tier = "batch"
	Priority Tier = "priority"
)

// Usage counts tokens in four disjoint buckets, each of which has its own price.
type Usage struct {
	Fresh      int `json:"fresh"`
	CacheRead  int `json:"cache_read"`
	CacheWrite int `json:"cache_write"`
	Output     int `json:"output"`

	// CacheWriteHour is the part of CacheWrite that is kept for an hour, at a higher rate.
	CacheWriteHour int `json:"cache_write_hour,omitempty"`

	// Tier is the one in which a single call was served.
	Tier Tier `json:"tier,omitempty"`

	// Estimated says that the server gave no figures, so that twa guessed some of these.
	Estimated bool `json:"estimated,omitempty"`

	// ChargedUSD is what a gateway says that it billed for one call, if it says.
	ChargedUSD *float64 `json:"charged_usd,omitempty"`
}

// Input is the size of the prompt, cached or not.
func (u Usage) Input() int { return u.Fresh + u.CacheRead + u.CacheWrite }

// Zero reports whether no tokens were counted.
func (u Usage) Zero() bool { return u.Input() == 0 && u.Output == 0 }

// Plus adds up the tokens of two calls.
func (u Usage) Plus(v Usage) Usage {
	return Usage{
		Fresh:          u.Fresh + v.Fresh,
		CacheRead:      u.CacheRead + v.CacheRead,
		CacheWrite:     u.CacheWrite + v.CacheWrite,
		Output:         u.Output + v.Output,
		CacheWriteHour: u.CacheWriteHour + v.CacheWriteHour,
		Estimated:      u.Estimated || v.Estimated,
	}
}

// HitRate is the share of the input that was read from the cache.
func (u Usage) HitRate() float64 {
	if u.Input() == 0 {
		return 0
	}
	return float64(u.CacheRead) / float64(u.Input())
}

// BytesPerToken is what code and English average under o200k_base. A real
// tokenizer would cost more start-up time than all the rest of twa.
const BytesPerToken = 4

// EstimateTokens guesses how many tokens text takes.
func EstimateTokens(text string) int { return (len(text) + BytesPerToken - 1) / BytesPerToken }

// EstimateTokens guesses how many tokens the message takes, reasoning aside.
func (m Message) EstimateTokens() int {
	const framing, pixelsPerToken = 4, 750
	n := framing + EstimateTokens(m.Text)
	for _, image := range m.Images {
		n += image.Width * image.Height / pixelsPerToken
	}
	for _, call := range m.Calls {
		n += framing + (len(call.Name)+len(call.Args))/BytesPerToken
	}
	return n
}

// EstimateTokens guesses the size of the request's prompt.
func (r Request) EstimateTokens() int {
	n := EstimateTokens(r.System)
	for _, tool := range r.Tools {
		n += (len(tool.Name) + len(tool.Description) + len(tool.Schema)) / BytesPerToken
	}
	for _, message := range r.Messages {
		n += message.EstimateTokens()
	}
	return n
}
