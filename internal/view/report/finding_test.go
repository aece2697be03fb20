package report

import "testing"

func TestTheFindingNamesWasteOnlyIfItIsNotable(t *testing.T) {
	costing := func(name string, usd float64) Line { return Line{Name: name, Tokens: int(usd * 1000), CostUSD: &usd} }
	f := Figures{
		ByKind: lines{costing("fresh input", 8), costing("output", 2)},
		ByTool: lines{costing(userSource, 3), costing("bash", 5)},
	}
	const largest = "The largest part of the bill, 50%, was the results of bash."
	for missed, want := range map[float64]string{0.5: largest, 4: "About 40% of the bill went on cache misses (a pause). " + largest} {
		if f.CacheMisses = (lines{costing("a pause", missed)}); f.finding() != want {
			t.Errorf("got %q, want %q", f.finding(), want)
		}
	}
	if got := new(Figures).finding(); got != "" {
		t.Errorf("with no figures: %q", got)
	}
}
