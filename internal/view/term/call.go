package term

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"twa/internal/model"
	"twa/internal/runlog"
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
		return strings.TrimSpace(strings.TrimPrefix(arg("command"), "replace") + " " + arg("path"))
	case "think":
		return arg("thought")
	case "submit": // the summary has the explanation
		return ""
	default:
		var compact bytes.Buffer
		_ = json.Compact(&compact, call.Args) // they have just been parsed
		return compact.String()
	}
}

// Result previews what came of a call, in a few indented lines.
func (s Style) Result(result model.Message, outcome runlog.Outcome) []string {
	head, tail, mark := 3, 0, ""
	switch {
	case outcome.NotRun:
		mark = s.Warn("!")
	case result.IsError:
		head, tail, mark = 4, 6, s.Bad("✗")
	case result.Tool == "submit" || result.Tool == "think":
		return nil
	case result.Tool == "smart_reader":
		head = 1
	case result.Tool == "bash" || result.Tool == "bash_session":
		head, tail = 2, 3
	}
	lines := splitLines(plain.Text(result.Text))
	if len(lines) > 0 && repeatsCall(result.Tool, lines[0], outcome) {
		lines = lines[1:]
	}
	var denial []string // it names the flag that allows it, so it is neither hidden nor clipped
	if i := slices.IndexFunc(lines, isDenial); i >= 0 {
		inner := Style{Color: s.Color, Width: max(s.Width-len(indent), 0)}
		denial, lines = inner.Notice(strings.Trim(lines[i], "[]")), slices.Delete(lines, i, i+1)
	}
	if hidden := len(lines) - head - tail; hidden > 1 {
		lines = slices.Replace(lines, head, head+hidden, "… "+Plural(hidden, "more line"))
	}
	for i, line := range lines {
		if mark == "" {
			lines[i] = s.Faint(s.clip(line, len(indent)))
		} else { // a failure is there to be read, so only its mark is coloured
			lines[i], mark = mark+" "+s.clip(line, len(indent)+2), " "
		}
	}
	return indented(slices.Concat(lines, denial, s.diffPreview(outcome.Diff, len(indent))))
}

func isDenial(line string) bool {
	return strings.HasPrefix(line, "[") && strings.Contains(line, " sandbox ") && strings.Contains(line, " --")
}

// repeatsCall reports whether a result's first line only tells the model which call it answers.
func repeatsCall(tool, line string, outcome runlog.Outcome) bool {
	if outcome.Diff != "" {
		return strings.HasPrefix(line, "Edited ") && strings.Count(line, " ") == 1
	}
	return strings.HasPrefix(tool, "bash") && strings.HasPrefix(line, "$ ")
}
