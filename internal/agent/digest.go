package agent

import (
	"fmt"
	"slices"
	"strings"

	"twa/internal/model"
)

const digestLineBytes = 160

// digest is the summary that needs no model: the start of the previous summary,
// then a line for each thing that the model said or did, as many of the latest
// as fit the budget of tokens.
func digest(previous string, messages []model.Message, budget int) string {
	room := budget * model.BytesPerToken
	previous = clip(previous, room/3)
	room -= len(previous)

	all := digestLines(messages)
	first := len(all)
	for first > 0 && room > len(all[first-1]) {
		first--
		room -= len(all[first]) + 1
	}
	lines := all[first:]
	if first > 0 {
		lines = slices.Insert(lines, 0, fmt.Sprintf("[... %d earlier actions ...]", first))
	}
	return strings.TrimSpace(previous + "\n" + strings.Join(lines, "\n"))
}

func digestLines(messages []model.Message) []string {
	var lines []string
	calls := map[string]model.Call{}
	for _, message := range messages {
		switch message.Role {
		case model.Assistant:
			if message.Text != "" {
				lines = append(lines, "You said: "+oneLine(message.Text))
			}
			for _, call := range message.Calls {
				calls[call.ID] = call
			}
		case model.ToolResult:
			line := message.Tool + " " + oneLine(string(calls[message.CallID].Args))
			if message.IsError {
				line += " failed: " + oneLine(message.Text)
			}
			lines = append(lines, line)
		}
	}
	return lines
}

func oneLine(text string) string {
	return clip(strings.Join(strings.Fields(text), " "), digestLineBytes)
}

// clip cuts text to about limit bytes, between characters.
func clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit], "") + "…"
}
