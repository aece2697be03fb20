package term

import (
	"strings"

	"twa/internal/runlog"
	"twa/internal/text/plain"
)

// Status is where a chat stands.
type Status struct {
	Total     runlog.Summary
	CostLimit float64 // 0 if there is none
	Used      int     // tokens that the next request holds
	Window    int     // 0 if unknown
}

// Status fits the model, the cost, the cache's hit rate and the window's use on
// one line. The model's name gives way first.
func (s Style) Status(status Status) string {
	bill := cost(status.Total)
	if status.CostLimit > 0 {
		bill += " of " + Limit(status.CostLimit)
	}
	figures := " · " + bill + " · " + Percent(status.Total.Usage.HitRate()) + " cached · " + status.window()
	name := plain.Visible(status.Total.Start.Model)
	if s.Width > 0 && Width(name+figures) >= s.Width {
		name = name[strings.LastIndexByte(name, '/')+1:]
	}
	if s.Width > 0 && Width(name+figures) >= s.Width {
		figures = strings.TrimSuffix(figures, " window")
	}
	return s.Faint(s.clip(name, Width(figures)+1) + figures)
}

func (status Status) window() string {
	if status.Window == 0 {
		return Tokens(status.Used) + " in context"
	}
	return Percent(float64(status.Used)/float64(status.Window)) + " of " + strings.Replace(Tokens(status.Window), ".0", "", 1) + " window"
}

// Bill sets out what a chat has cost.
func (s Style) Bill(status Status) []string {
	total := status.Total
	rows := [][]string{
		{"LLM calls", Count(total.Calls)},
		{"Input tokens", Count(total.Usage.Input()) + estimated(total.Usage)},
		{"Output tokens", Count(total.Usage.Output) + estimated(total.Usage)},
		{"Cache", cacheFigures(total)},
		{"Cost", s.Bold(Cost(total)) + priceHint(total)},
	}
	if status.CostLimit > 0 {
		rows = append(rows, []string{"Limit", Limit(status.CostLimit)})
	}
	for _, row := range rows {
		row[0] = s.Faint(row[0])
	}
	return s.Columns(rows)
}
