package textcall

import (
	"strings"

	"github.com/tidwall/gjson"

	"twa/internal/base/lazy"
	"twa/internal/model"
)

var (
	argumentPair    = lazy.Regexp(`(?s)^\s*<arg_key>(\w+)</arg_key>\s*<arg_value>(.*?)</arg_value>`)
	keywordArgument = lazy.Regexp(`(?s)^\s*(\w+)\s*=\s*("(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[\w.]+)\s*(?:,|$)`)
)

// named reads the forms that begin with the tool's name: Mistral's
// bash[ARGS]{...}, GLM's bash<arg_key>..., and bash(command="ls").
func (box toolbox) named(text string, marked bool) passage {
	bracketed := strings.HasPrefix(text, "[")
	name := leadingName(strings.TrimPrefix(text, "["))
	if !box.accepts(name, marked) {
		return passage{}
	}
	rest := strings.TrimPrefix(text, "[")[len(name):]
	var p passage
	switch object := strings.TrimLeft(strings.TrimPrefix(rest, "[ARGS]"), space); {
	case strings.HasPrefix(object, "{") && (marked || looksLikeObject(object)):
		length, closed := balanced(object)
		p = passage{end: len(rest) - len(object) + length, open: !closed}
		p.calls = []model.Call{model.NewCall("", name, withEscapedControls(object[:length]))}
	case strings.HasPrefix(rest, "("):
		p = keywordCall(name, rest)
	default:
		p = pairedCall(name, rest)
	}
	if p.end == 0 {
		return p
	}
	if bracketed && strings.HasPrefix(rest[p.end:], "]") {
		p.end++
	}
	p.end += len(text) - len(rest)
	return p
}

func pairedCall(name, text string) (p passage) {
	var args []argument
	for match := argumentPair().FindStringSubmatch(text); match != nil; match = argumentPair().FindStringSubmatch(text[p.end:]) {
		args, p.end = append(args, argument{match[1], match[2]}), p.end+len(match[0])
	}
	p.open = strings.HasPrefix(strings.TrimLeft(text[p.end:], space), "<arg_key>")
	p.calls = []model.Call{newCall(name, args)}
	return p
}

// keywordCall takes only keyword arguments: with others, glob("*") is as likely to be code.
func keywordCall(name, text string) passage {
	length, closed := balanced(text)
	if !closed {
		return passage{}
	}
	var args []argument
	for rest := text[1 : length-1]; strings.TrimSpace(rest) != ""; {
		match := keywordArgument().FindStringSubmatch(rest)
		if match == nil {
			return passage{}
		}
		value, ok := unquoted(match[2])
		if !ok {
			return passage{}
		}
		args, rest = append(args, argument{match[1], value}), rest[len(match[0]):]
	}
	if len(args) == 0 {
		return passage{}
	}
	return passage{end: length, calls: []model.Call{newCall(name, args)}}
}

// unquoted reads a Python literal whose escapes JSON has too.
func unquoted(literal string) (string, bool) {
	if literal[0] != '"' && literal[0] != '\'' {
		return literal, true
	}
	inner := strings.NewReplacer(`\\`, `\\`, `\"`, `\"`, `\'`, `'`, `"`, `\"`).Replace(literal[1 : len(literal)-1])
	source := withEscapedControls(`"` + inner + `"`)
	return gjson.Parse(source).Str, gjson.Valid(source)
}
