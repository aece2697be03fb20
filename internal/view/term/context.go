package term

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/runlog"
	"twa/internal/text/plain"
)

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
