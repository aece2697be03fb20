package catalog

import (
	"maps"
	"strings"
	"time"

	"twa/internal/model"
)

// Rates are in US dollars per million tokens.
type Rates struct {
	Input      float64 `json:"in"`
	CacheWrite float64 `json:"write"`
	CacheRead  float64 `json:"read"`
	Output     float64 `json:"out"`
}

// Price is a model's usual rates, and the cases in which others apply.
type Price struct {
	Rates
	Tiers   map[model.Tier]Rates `json:"tiers,omitempty"`
	Long    LongPrompt           `json:"long,omitzero"`
	OffPeak OffPeak              `json:"off_peak,omitzero"`
	Next    Change               `json:"next,omitzero"`
}

// Factors multiply the rates of the input, cached or not, and of the output.
type Factors struct {
	Input  float64 `json:"in"`
	Output float64 `json:"out"`
}

// LongPrompt applies to the whole of a call whose prompt is Above so many tokens.
type LongPrompt struct {
	Above int `json:"above"` // 0 if the size makes no difference
	Factors
}

// OffPeak applies in certain hours of the week.
type OffPeak struct {
	Hours [7]uint32 `json:"hours"` // a bit for each hour in UTC, by time.Weekday
	Factors
}

// Change is one that the provider has announced.
type Change struct {
	From string `json:"from"` // a date
	Factors
}

func (r Rates) times(f Factors) Rates {
	return Rates{r.Input * f.Input, r.CacheWrite * f.Input, r.CacheRead * f.Input, r.Output * f.Output}
}

// Times returns the price with every rate multiplied.
func (p Price) Times(f Factors) *Price {
	p.Rates, p.Tiers = p.times(f), maps.Clone(p.Tiers)
	for tier, rates := range p.Tiers {
		p.Tiers[tier] = rates.times(f)
	}
	return &p
}

// On returns the price that is listed on a day.
func (p Price) On(day time.Time) *Price {
	if next := p.Next; next.From != "" && day.UTC().Format(time.DateOnly) >= next.From {
		p.Next = Change{}
		return p.Times(next.Factors)
	}
	return &p
}

// At returns the rates of a call at a given time.
func (p Price) At(usage model.Usage, at time.Time) Rates {
	p, at = *p.On(at), at.UTC()
	rates, listed := p.Tiers[usage.Tier]
	if !listed {
		if rates = p.Rates; usage.Tier == model.Flex || usage.Tier == model.Batch {
			rates = rates.times(Factors{0.5, 0.5})
		}
	}
	if p.Long.Above > 0 && usage.Input() > p.Long.Above {
		rates = rates.times(p.Long.Factors)
	}
	if p.OffPeak.Hours[at.Weekday()]&(1<<at.Hour()) != 0 {
		rates = rates.times(p.OffPeak.Factors)
	}
	return rates
}

// Cost prices one call that is made now; ok is false if the price is unknown.
func (i Info) Cost(usage model.Usage) (usd float64, ok bool) {
	if i.Price == nil {
		return 0, false
	}
	const hourlyWrite = 2 // times the input rate, for every Claude
	r := i.Price.At(usage, time.Now())
	writes := float64(usage.CacheWrite-usage.CacheWriteHour)*r.CacheWrite + float64(usage.CacheWriteHour)*r.Input*hourlyWrite
	return (float64(usage.Fresh)*r.Input + writes + float64(usage.CacheRead)*r.CacheRead + float64(usage.Output)*r.Output) / 1e6, true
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
	price := &Price{Rates: Rates{Input: u.Input, CacheWrite: u.Input, CacheRead: u.Input, Output: u.Output}}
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
