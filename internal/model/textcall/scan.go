package textcall

import (
	"bytes"
	"slices"
	"strings"

	"twa/internal/base/rawjson"
	"twa/internal/model"
)

const fence = "```"

// passage is a stretch of a reply that holds calls and nothing else.
type passage struct {
	start, end int
	calls      []model.Call

	fenced  bool
	open    bool // its last call has no closing delimiter
	listing bool // fenced shell code, which is as often advice for the reader
}

// A form reads the calls with which text begins. It returns their length in end, or 0 if there are none.
type form func(text string) passage

// envelopes stand around calls in some models' formats. Any may be missing.
var envelopes = []string{
	"<tool_call>", "</tool_call>", "<tool_calls>", "</tool_calls>", "<function_call>", "</function_call>",
	"<function_calls>", "</function_calls>", "<tools>", "</tools>", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call|>",
}

// scan finds the calls in a reply. It passes over reasoning, quotations, inline
// code, and fenced code that is not made of calls.
// It also returns the reply without any results that the model made up, and
// without what it went on to do with them.
func (box toolbox) scan(text string) (found []passage, genuine string) {
	edits := box.edits(text)
	for at := model.AfterReasoning(text); at < len(text); {
		rest := text[at:]
		lineStart := startsLine(text, at)
		var p passage
		skip := 1
		switch {
		case edits[at].end > 0:
			p = edits[at]
		case lineStart && strings.HasPrefix(rest, fence):
			p, skip = box.fenced(rest)
		case lineStart && rest[0] == '>':
			skip = len(firstLine(rest))
		case lineStart && strings.HasPrefix(rest, resultTag) && len(found) > 0:
			return found, text[:at]
		case rest[0] == '`':
			skip = inlineCode(rest)
		case lineStart || strings.IndexByte("<[{", rest[0]) >= 0:
			p = box.calls(rest)
		}
		// In the middle of a sentence, a lone opening tag is being talked about.
		if p.end > 0 && (lineStart || !p.open) {
			skip = p.end
			p.start, p.end = at, at+p.end
			found = append(found, p)
		}
		at += skip
	}
	return found, text
}

// calls reads the calls, in any form, with which text begins.
func (box toolbox) calls(text string) (all passage) {
	if strings.TrimSpace(text[:min(len(text), 1)]) == "" {
		return all
	}
	for {
		rest, marked := skipEnvelopes(text[all.end:])
		p := box.call(rest, marked)
		if p.end == 0 {
			break
		}
		all.calls, all.open = append(all.calls, p.calls...), p.open
		all.end = len(text) - len(rest) + p.end
	}
	if all.end > 0 {
		rest, _ := skipEnvelopes(text[all.end:])
		all.end = len(strings.TrimRight(text[:len(text)-len(rest)], space))
	}
	return all
}

// call tries each form. After an opening envelope, which marks it, a call may
// name any tool: the toolbox knows aliases, and answers a wrong name best.
func (box toolbox) call(text string, marked bool) passage {
	for _, read := range []form{box.block, box.function, func(text string) passage { return box.object(text, marked) }} {
		if p := read(text); p.end > 0 {
			return p
		}
	}
	return box.named(text, marked)
}

const space = " \t\r\n"

// skipEnvelopes also skips white space, and reports whether the last envelope was an opening one.
func skipEnvelopes(text string) (rest string, opened bool) {
	for {
		text = strings.TrimLeft(text, space)
		i := slices.IndexFunc(envelopes, func(envelope string) bool { return strings.HasPrefix(text, envelope) })
		if i < 0 {
			return text, opened
		}
		text, opened = text[len(envelopes[i]):], envelopes[i][1] != '/'
	}
}

// fenced reads a fenced block, and returns its length whether or not it holds calls.
func (box toolbox) fenced(text string) (passage, int) {
	opening := firstLine(text)
	marker := opening[:len(opening)-len(strings.TrimLeft(opening, "`"))]
	body := strings.TrimLeft(text[len(opening):], space)
	if p := box.calls(body); p.end > 0 {
		if rest := strings.TrimLeft(body[p.end:], space); rest == "" || strings.HasPrefix(rest, marker) {
			p.fenced, p.end = true, len(text)-len(strings.TrimPrefix(rest, marker))
			return p, p.end
		}
	}
	code, length := text[len(opening):], len(text)
	at := len(opening)
	for line := range strings.Lines(code) {
		if strings.TrimSpace(line) == marker {
			code, length = text[len(opening):at], at+len(line)
			break
		}
		at += len(line)
	}
	p := box.labelled(strings.TrimSpace(opening[len(marker):]), code)
	if len(p.calls) > 0 {
		p.fenced, p.open, p.end = true, at == len(text), length
	}
	return p, length
}

// startsLine reports whether only a little indentation comes before a place in its line.
func startsLine(text string, at int) bool {
	const deepest = 16
	from := max(0, at-deepest)
	before := strings.TrimRight(text[from:at], " \t")
	return before == "" && from == 0 || strings.HasSuffix(before, "\n")
}

// firstLine includes the line's ending.
func firstLine(text string) string {
	if end := strings.IndexByte(text, '\n'); end >= 0 {
		return text[:end+1]
	}
	return text
}

// inlineCode returns the length of the code span with which text begins, or of its lone backticks.
func inlineCode(text string) int {
	n := len(text) - len(strings.TrimLeft(text, "`"))
	paragraph, _, _ := strings.Cut(text[n:], "\n\n")
	if end := strings.Index(paragraph, text[:n]); end >= 0 {
		return n + end + n
	}
	return n
}

// leadingName returns the identifier with which text begins.
func leadingName(text string) string {
	rest := strings.TrimLeftFunc(text, func(r rune) bool {
		return r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' || '0' <= r && r <= '9'
	})
	return text[:len(text)-len(rest)]
}

// argument is a parameter's value as text. The tools convert what is a number or an object.
type argument struct{ name, value string }

// newCall keeps the arguments in the order in which they were written.
func newCall(name string, args []argument) model.Call {
	var object bytes.Buffer
	encoder := rawjson.NewEncoder(&object)
	for i, arg := range args {
		if slices.ContainsFunc(args[:i], func(earlier argument) bool { return earlier.name == arg.name }) {
			return brokenCall(name, arg.name+" is given twice; write one call for each")
		}
		object.WriteByte(',')
		_ = encoder.Encode(arg.name) // a string and a buffer cannot fail
		object.WriteByte(':')
		_ = encoder.Encode(arg.value)
	}
	return model.NewCall("", name, "{"+strings.TrimPrefix(object.String(), ",")+"}")
}

func brokenCall(name, reason string) model.Call {
	call := model.NewCall("", name, "")
	call.Broken = reason
	return call
}
