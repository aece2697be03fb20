package term

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"twa/internal/model"
	"twa/internal/text/plain"
)

// Call says on one line what a tool call does.
func (s Style) Call(call model.Call) string {
	name := s.clip(firstLine(plain.Visible(call.Name)), 2)
	lines := splitLines(plain.Visible(subject(call)))
	if len(lines) == 0 {
		return "● " + s.Bold(name)
	}
	more := ""
	if len(lines) > 1 {
		more = " (+" + Plural(len(lines)-1, "line") + ")"
	}
	used := Width("● " + name + " " + more)
	return "● " + s.Bold(name) + " " + s.clip(lines[0], used) + s.Faint(more)
}

// subject picks the arguments that tell what a call is about.
func subject(call model.Call) string {
	var args map[string]any
	if json.Unmarshal(call.Args, &args) != nil || len(args) == 0 {
		return ""
	}
	arg := func(name string) string {
		if value := args[name]; value != nil && value != 0.0 {
			return fmt.Sprint(value)
		}
		return ""
	}
	switch call.Name {
	case "bash", "bash_session":
		return arg("command")
	case "glob", "grep":
		if path := arg("path"); path != "" && path != "." {
			return arg("pattern") + " in " + path
		}
		return arg("pattern")
	case "smart_reader":
		if first, last := arg("start_line"), arg("end_line"); first+last != "" {
			return arg("path") + ":" + cmp.Or(first, "1") + "-" + last
		}
		return arg("path")
	case "smart_editor":
		if arg("command") == "replace" {
			return arg("path")
		}
		return strings.TrimSpace(arg("command") + " " + arg("path"))
	case "think":
		return arg("thought")
	case "submit", "report": // the summary has the explanation, or the findings
		return ""
	default:
		var compact bytes.Buffer
		_ = json.Compact(&compact, call.Args) // they have just been parsed
		return compact.String()
	}
}
