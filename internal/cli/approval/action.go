package approval

import (
	"fmt"
	"strings"

	"twa/internal/agent/mcp"
	"twa/internal/host/disk"
	"twa/internal/host/shell"
	"twa/internal/host/workspace"
	"twa/internal/text/script"
)

// Action is something that the model wants to do. Secrets in it are not masked.
type Action struct {
	Title string
	Text  string // a command or arguments

	// Change and Diff belong to an edit.
	Change disk.Change
	Diff   string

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

// OfCommand describes running a command.
func OfCommand(command shell.Command) Action {
	if command.Typed {
		return Action{Title: "Type into the running program", Text: command.Text, identity: "type " + command.Text}
	}
	analysis := script.Analyze(command.Text)
	return Action{Title: "Run", Text: command.Text, identity: "run " + command.Text, lookup: analysis.Lookup(), keys: analysis.Keys}
}

// OfChange describes a change to a file. It is identified by the lines that come
// and go, which an earlier edit elsewhere in the file leaves as they were shown.
func OfChange(change disk.Change) Action {
	verb := "Edit"
	switch {
	case !change.After.Exists:
		verb = "Delete"
	case !change.Before.Exists:
		verb = "Create"
	}
	a := Action{Title: verb + " " + change.Path, Change: change, Diff: workspace.Diff(change), lookup: change.Empty()}
	a.identity, a.keys = a.Title+ChangedLines(a.Diff), []string{keyMark + strings.ToLower(verb) + " " + change.Path}
	return a
}

// ChangedLines returns the lines of a diff that add or remove something.
func ChangedLines(diff string) string {
	var changed strings.Builder
	for line := range strings.Lines(diff) {
		if line[0] == '+' || line[0] == '-' {
			changed.WriteString(line)
		}
	}
	return changed.String()
}

func ofTool(call mcp.Call) Action {
	name := fmt.Sprintf("%s of the MCP server %s", call.Tool, call.Server)
	return Action{Title: "Call " + name, Text: string(call.Arguments), identity: name, lookup: call.ReadOnly, keys: []string{keyMark + name}}
}
