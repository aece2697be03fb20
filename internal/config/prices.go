package config

func (s *Settings) readPrices() error {
	return s.readOptional("pricing.yaml", eachEntry(func(n node) error {
		var price Price
		var input, output *float64
		err := fields{
			"input":       optional(&input, amount),
			"output":      optional(&output, amount),
			"cache_write": optional(&price.CacheWrite, amount),
			"cache_read":  optional(&price.CacheRead, amount),
		}.strict(n)
		if err != nil {
			return err
		}
		if input == nil || output == nil {
			return n.errorf(`a price needs both "input" and "output", in dollars per million tokens`)
		}
		price.Input, price.Output = *input, *output
		if s.Prices == nil {
			s.Prices = map[string]Price{}
		}
		s.Prices[n.key] = price
		return nil
	}))
}
