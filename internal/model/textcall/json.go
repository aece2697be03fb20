package textcall

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
	"twa/internal/model"
)

const unreadableJSON = "not run: the call is not valid JSON; send it again"

var (
	jsonOpening = lazy.Regexp(`^(\[\s*)?\{\s*["']\w+["']\s*:`)
	jsonName    = lazy.Regexp(`["'](?:name|tool|tool_name|function|action)["']\s*:\s*["']([\w.-]+)["']`)
)

func looksLikeObject(text string) bool {
	return strings.HasPrefix(text, "{") && (text == "{}" || jsonOpening().MatchString(text))
}

// object reads {"name": "bash", "arguments": {...}} and its variants, or a list of them.
func (box toolbox) object(text string, marked bool) passage {
	if !jsonOpening().MatchString(text) {
		return passage{}
	}
	length, closed := balanced(text)
	p := passage{end: length, open: !closed}
	source := withEscapedControls(text[:length])
	if !gjson.Valid(source) {
		match := jsonName().FindStringSubmatch(source)
		if match == nil || !box.accepts(match[1], marked) {
			return passage{}
		}
		p.calls = []model.Call{brokenCall(match[1], unreadableJSON)}
		return p
	}
	list := gjson.Parse(source)
	if inner := list.Get("tool_calls"); inner.IsArray() {
		list = inner
	}
	for _, item := range list.Array() {
		call, ok := box.fromObject(item, marked)
		if !ok {
			return passage{}
		}
		p.calls = append(p.calls, call)
	}
	if len(p.calls) == 0 {
		return passage{}
	}
	return p
}

func (box toolbox) accepts(name string, marked bool) bool {
	_, known := box.find(name)
	return known || marked && name != ""
}

func (box toolbox) fromObject(item gjson.Result, marked bool) (model.Call, bool) {
	if inner := item.Get("function"); inner.IsObject() {
		item = inner
	}
	name := cmp.Or(item.Get("name").Str, item.Get("tool").Str, item.Get("tool_name").Str, item.Get("function").Str, item.Get("action").Str)
	if !box.accepts(name, marked) {
		return model.Call{}, false
	}
	for _, key := range []string{"arguments", "parameters", "args", "input", "action_input"} {
		// A tool's own description has parameters too, but they are a schema.
		if args := item.Get(key); args.Exists() {
			return model.NewCall("", name, args.String()), !args.Get("properties").IsObject()
		}
	}
	s, _ := box.find(name)
	var args []argument
	for _, arg := range members(item) {
		if _, known := s.notes[arg.name]; known {
			args = append(args, arg)
		}
	}
	return newCall(name, args), marked || len(args) > 0
}

func members(object gjson.Result) (args []argument) {
	for name, value := range object.ForEach {
		args = append(args, argument{name.Str, value.String()})
	}
	return args
}

// balanced returns the length of the bracketed value with which text begins.
// One that never closes ends at the next envelope or fence.
func balanced(text string) (length int, closed bool) {
	depth, quote := 0, byte(0)
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case quote != 0 && c == '\\':
			i++
		case quote != 0:
			if c == quote {
				quote = 0
			}
		case c == '"' || c == '\'':
			quote = c
		case c == '<' || c == '`':
			return i, false
		case c == '{' || c == '[' || c == '(':
			depth++
		case c == '}' || c == ']' || c == ')':
			if depth--; depth == 0 {
				return i + 1, true
			}
		}
	}
	return len(text), false
}

// withEscapedControls mends raw line breaks and tabs in strings, the one slip in
// JSON whose meaning is certain.
func withEscapedControls(source string) string {
	var mended strings.Builder
	inString, escaped := false, false
	for _, c := range []byte(source) {
		if inString && c < ' ' && !escaped {
			fmt.Fprintf(&mended, `\u%04x`, c)
			continue
		}
		mended.WriteByte(c)
		inString = inString != (c == '"' && !escaped)
		escaped = c == '\\' && !escaped
	}
	return mended.String()
}
