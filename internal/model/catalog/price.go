package catalog

import (
	"strings"

	"twa/internal/model"
)

// Price is in US dollars per million tokens.
type Price struct {
	Input, CacheWrite, CacheRead, Output float64
	Long                                 Tier
}

// Tier multiplies the rates of a whole call whose prompt is Above so many tokens.
type Tier struct {
	Above         int // 0 if there is no such tier
	Input, Output float64
}

// Cost prices one call; ok is false if the price is unknown.
func (i Info) Cost(usage model.Usage) (usd float64, ok bool) {
	p := i.Price
	if p == nil {
		return 0, false
	}
	input := float64(usage.Fresh)*p.Input + float64(usage.CacheWrite)*p.CacheWrite + float64(usage.CacheRead)*p.CacheRead
	output := float64(usage.Output) * p.Output
	if p.Long.Above > 0 && usage.Input() > p.Long.Above {
		input, output = input*p.Long.Input, output*p.Long.Output
	}
	return (input + output) / 1e6, true
}

// UserPrice is an entry of the user's pricing.yaml. A nil rate was left out.
type UserPrice struct {
	Input, Output         float64
	CacheWrite, CacheRead *float64
}

// FindUserPrice tries the full id, then the id without its first segment.
func FindUserPrice(prices map[string]UserPrice, id string) (UserPrice, bool) {
	if price, ok := prices[id]; ok {
		return price, true
	}
	_, rest, _ := strings.Cut(id, "/")
	price, ok := prices[rest]
	return price, ok
}

// Over returns the user's price in full. An omitted cache rate stands to the
// input rate as it does in the listed price, or equals it if there is none.
func (u UserPrice) Over(listed *Price) *Price {
	price := &Price{Input: u.Input, CacheWrite: u.Input, CacheRead: u.Input, Output: u.Output}
	if listed != nil && listed.Input > 0 {
		price.CacheWrite *= listed.CacheWrite / listed.Input
		price.CacheRead *= listed.CacheRead / listed.Input
	}
	if u.CacheWrite != nil {
		price.CacheWrite = *u.CacheWrite
	}
	if u.CacheRead != nil {
		price.CacheRead = *u.CacheRead
	}
	return price
}
