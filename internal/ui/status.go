package ui

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/plain"
	"twa/internal/runlog"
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

// cost is Cost for a place with no label.
func cost(total runlog.Summary) string {
	if total.Unpriced && total.CostUSD == 0 {
		return "cost unknown"
	}
	return Cost(total)
}

// Limit writes a cost limit in cents, unless that would change it.
func Limit(usd float64) string { return strings.TrimSuffix(Dollars(usd), "00") }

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

// Context sets out what fills the window, the largest part first.
func (s Style) Context(conversation *runlog.Conversation, window int) []string {
	parts := contextParts(conversation)
	names := slices.Sorted(maps.Keys(parts))
	slices.SortStableFunc(names, func(a, b string) int { return parts[b] - parts[a] })
	var rows [][]string
	used := conversation.Tokens()
	for _, name := range names {
		if parts[name] > 0 {
			const barWidth = 20
			bar := strings.Repeat("■", (parts[name]*barWidth+used-1)/used)
			rows = append(rows, []string{name, fmt.Sprintf("%7s", Count(parts[name])), s.Accent(bar)})
		}
	}
	rows = append(rows, []string{s.Bold("Total"), fmt.Sprintf("%7s", Count(used)), Status{Used: used, Window: window}.window()})
	return append(s.Columns(rows), s.Faint("In tokens; the parts are estimates."))
}

func contextParts(conversation *runlog.Conversation) map[string]int {
	request := conversation.Request()
	parts := map[string]int{
		"System prompt":                 model.EstimateTokens(request.System),
		"Tool schemas":                  model.Request{Tools: request.Tools}.EstimateTokens(),
		"Reasoning and wire formatting": conversation.Tokens() - request.EstimateTokens(),
	}
	for _, message := range request.Messages {
		size := message.EstimateTokens()
		switch message.Role {
		case model.Assistant:
			parts["Replies"] += size
		case model.ToolResult:
			parts["Results of "+plain.Visible(message.Tool)] += size
		case model.User:
			own := 0
			for _, text := range conversation.Requests {
				if strings.HasPrefix(message.Text, text) {
					own = max(own, model.Message{Text: text}.EstimateTokens())
				}
			}
			parts["Your messages"] += own
			parts["Brief, notices and summaries"] += size - own
		}
	}
	return parts
}
