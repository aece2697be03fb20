package meter

import (
	"cmp"
	"fmt"
	"strconv"

	"twa/internal/model"
	"twa/internal/runlog"
)

const (
	// A reply cut shorter than this would be paid for and of no use.
	shortestUsefulReply = 128
	assumedMaxOutput    = 8192
)

func longestReply(req model.Request, tariff Tariff) int {
	return cmp.Or(req.Params.MaxOutputTokens, tariff.MaxOutput, assumedMaxOutput)
}

// expect guesses how the request's prompt will be billed. A batch may write its cache for an hour.
func (m *Meter) expect(req model.Request, tariff Tariff) model.Usage {
	usage := m.cache.expect(req)
	if usage.Tier = tariff.Tier; usage.Tier == model.Batch {
		usage.CacheWriteHour = usage.CacheWrite
	}
	return usage
}

// highestCost is 0 if the price is unknown.
func (m *Meter) highestCost(req model.Request, tariff Tariff) float64 {
	usage := m.expect(req, tariff)
	usage.Output = longestReply(req, tariff)
	usd, _ := tariff.Cost(usage)
	return usd
}

// afford refuses a call that the rest of the budget cannot pay for, and
// otherwise caps the reply at what it can.
func (m *Meter) afford(req *model.Request, tariff Tariff) error {
	left := m.budget.CostUSD - m.spentUSD
	prompt := m.expect(*req, tariff)
	promptUSD, priced := tariff.Cost(prompt)
	prompt.Output = shortestUsefulReply
	leastUSD, _ := tariff.Cost(prompt)

	if left <= 0 || leastUSD > left {
		return &LimitError{runlog.CostLimit, fmt.Sprintf(
			"another call would pass the cost limit of $%s (--max-cost); spent $%.4f",
			strconv.FormatFloat(m.budget.CostUSD, 'f', -1, 64), m.spentUSD)}
	}
	if !priced {
		return fmt.Errorf("the cost limit cannot be enforced: %s has no known price", tariff.Model)
	}
	if leastUSD > promptUSD {
		affordable := shortestUsefulReply * (left - promptUSD) / (leastUSD - promptUSD)
		if affordable < float64(longestReply(*req, tariff)) {
			req.Params.MaxOutputTokens = int(affordable)
		}
	}
	return nil
}
