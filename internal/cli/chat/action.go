package chat

import (
	"fmt"
	"strings"

	"twa/internal/agent/mcp"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/text/plain"
	"twa/internal/text/script"
	"twa/internal/text/secret"
	"twa/internal/view/term"
)

// action is something that the model wants to do.
type action struct {
	title string
	text  string // a command or arguments
	diff  string

	lookup   bool     // it changes nothing
	identity string   // equal for the same action as foreseen and as done
	keys     []string // under which an approval can be remembered; none if it cannot
}

// keyMark starts the keys that are not a command's, so that no command can have them.
const keyMark = "\x00"

// label is a key as the user reads it.
func label(key string) string {
	if strings.HasPrefix(key, script.WholeScript) {
		return "exactly this command"
	}
	return strings.TrimPrefix(key, keyMark)
}

func commandAction(command shell.Command) action {
	if command.Typed {
		return action{title: "Type into the running program", text: command.Text, identity: "type " + command.Text}
	}
	analysis := script.Analyze(command.Text)
	return action{title: "Run", text: command.Text, identity: "run " + command.Text, lookup: analysis.Lookup(), keys: analysis.Keys}
}

// changeAction identifies a change by the lines that come and go, which an
// earlier edit elsewhere in the file leaves as they were shown.
func changeAction(change disk.Change) action {
	verb := "Edit"
	switch {
	case !change.After.Exists:
		verb = "Delete"
	case !change.Before.Exists:
		verb = "Create"
	}
	a := action{title: verb + " " + change.Path, diff: workspace.Diff(change), lookup: change.Empty()}
	a.identity, a.keys = a.title+changedLines(a.diff), []string{keyMark + strings.ToLower(verb) + " " + change.Path}
	return a
}

func changedLines(diff string) string {
	var changed strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			changed.WriteString(line)
		}
	}
	return changed.String()
}

func toolAction(call mcp.Call) action {
	name := fmt.Sprintf("%s of the MCP server %s", call.Tool, call.Server)
	return action{title: "Call " + name, text: string(call.Arguments), identity: name, lookup: call.ReadOnly, keys: []string{keyMark + name}}
}

// show leaves nothing out, and spells out what a terminal would hide.
func (a action) show(style term.Style, secrets *secret.Masker) []string {
	lines := []string{style.Warn("? ") + style.Bold(strings.ReplaceAll(plain.Visible(a.title), "\n", `\n`))}
	body := style.Code("bash", secrets.Mask(a.text))
	if a.diff != "" {
		body = style.Diff(secrets.Mask(a.diff))
		if strings.HasPrefix(a.diff, "--- ") && len(body) >= 2 { // the title has named the file
			body = body[2:]
		}
	}
	for _, line := range body {
		lines = append(lines, "  "+line)
	}
	return lines
}
