package report

import (
	"math"
	"strings"

	"twa/internal/model"
	"twa/internal/model/catalog"
)

// Prices finds list prices: the user's own, else the catalogue's.
type Prices struct {
	User    map[string]catalog.UserPrice
	Catalog catalog.Catalog

	found map[string]*catalog.Price
}

// rates are in dollars a token.
type rates struct{ fresh, read, write, output float64 }

// written is what a token cost that a call wrote to the cache. To keep it for an hour costs twice the fresh rate.
func (r rates) written(usage model.Usage) float64 {
	if usage.CacheWriteHour == 0 {
		return r.write
	}
	return r.write + (2*r.fresh-r.write)*float64(usage.CacheWriteHour)/float64(max(usage.CacheWrite, usage.CacheWriteHour))
}

// uncached is what a token that missed the cache cost in a call.
func (r rates) uncached(usage model.Usage) float64 {
	if usage.Fresh+usage.CacheWrite == 0 {
		return r.fresh
	}
	return (float64(usage.Fresh)*r.fresh + float64(usage.CacheWrite)*r.written(usage)) / float64(usage.Fresh+usage.CacheWrite)
}

func (r rates) cost(usage model.Usage) float64 {
	return float64(usage.Fresh)*r.fresh + float64(usage.CacheRead)*r.read +
		float64(usage.CacheWrite)*r.written(usage) + float64(usage.Output)*r.output
}

// fitted keeps the ratios of the rates, and makes usage come to what it is known to have cost.
func (r rates) fitted(usage model.Usage, usd *float64) rates {
	if usd == nil || r.cost(usage) == 0 {
		return r
	}
	scale := *usd / r.cost(usage)
	return rates{r.fresh * scale, r.read * scale, r.write * scale, r.output * scale}
}

// rates are those of a call whose prompt has so many tokens. A model that is
// not known gets typical ones, which serve only to divide a recorded cost.
func (p *Prices) rates(id string, prompt int) (r rates, known bool) {
	price, asked := p.found[id]
	if !asked {
		if price = p.lookup(id); p.found == nil {
			p.found = map[string]*catalog.Price{}
		}
		p.found[strings.Clone(id)] = price
	}
	if price == nil {
		return rates{fresh: 3e-6, read: 0.3e-6, write: 3.75e-6, output: 15e-6}, false
	}
	in, out := 1e-6, 1e-6
	if price.Long.Above > 0 && prompt > price.Long.Above {
		in, out = in*price.Long.Input, out*price.Long.Output
	}
	return rates{price.Input * in, price.CacheRead * in, price.CacheWrite * in, price.Output * out}, true
}

// lookup drops the routes that agents put before a model's name, one by one.
func (p *Prices) lookup(id string) *catalog.Price {
	var listed *catalog.Price
	for name := id; listed == nil && name != ""; _, name, _ = strings.Cut(name, "/") {
		listed = p.Catalog.Lookup("", name, true).Price
	}
	if own, ok := catalog.FindUserPrice(p.User, id); ok {
		return own.Over(listed)
	}
	return listed
}

func value(usd *float64) float64 {
	if usd == nil {
		return 0
	}
	return *usd
}

// plus adds what is known.
func plus(a, b *float64) *float64 {
	if a == nil && b == nil {
		return nil
	}
	return new(rounded(value(a) + value(b)))
}

// rounded removes the noise of floating point, and no amount that was recorded.
func rounded(usd float64) float64 { return math.Round(usd*1e12) / 1e12 }
